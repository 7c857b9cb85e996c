"""ARFF's quoting, and the declarations above its data."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from mlcore.data.formats.sparse_lines import NumberedLine
from mlcore.data.formats.text import TextFile
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts
from mlcore.support.messages import quoted

_QUOTED_OR_COMMENT = re.compile(
    r"""(?=['"%])(?:%.*|(?<![^\s,{])(?:'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|(['"])))"""
)
_ESCAPE = re.compile(r"""\\([\\'"tnr%])""")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r"}
_ATTRIBUTE = re.compile(r"@attribute\s+([^\s{]+)\s*(.*)", re.IGNORECASE)
_LABEL_COUNT = re.compile(r"(?<![^\s:])-[Cc]\s*(-?\d{1,9})\b")
_WORD = re.compile(r"[^,\s]+", re.ASCII)
_WEIGHT = re.compile(r"(?<=\S)\s*\{\s*[\d.eE+-]+\s*\}$")
_EMPTY = "%"


class Attribute(NamedTuple):
    name: str
    type: str
    """numeric, nominal, string or date"""
    values: tuple[str, ...] = ()
    """A nominal attribute's values, or a date's format."""


def plain_lines(file: TextFile) -> Iterator[NumberedLine]:
    """The lines that say something, without comments or quotes.

    What was quoted is percent-encoded, so it can be split like any other word. A `%` cannot
    otherwise occur, as it starts a comment. `decode` restores the word.
    """

    def encode(match: re.Match[str]) -> str:
        if match[3]:
            message = f"{file.name}, line {number}: a quote is opened and never closed."
            raise DataError(message, line=number)
        if match.lastindex is None:
            return ""
        word = _ESCAPE.sub(lambda e: _ESCAPED.get(e[1], e[1]), match[match.lastindex])
        return (quote(word, safe="+") or _EMPTY) + " "

    for number, line in enumerate(file.lines(), 1):
        marked = "'" in line or '"' in line or "%" in line
        if plain := (_QUOTED_OR_COMMENT.sub(encode, line) if marked else line).strip():
            yield number, plain


def decode(word: str) -> str:
    return word if "%" not in word else "" if word == _EMPTY else unquote(word)


def read_header(name: str, lines: Iterator[NumberedLine]) -> tuple[list[Attribute], int | None]:
    """Read up to `@data`. Return the attributes, and MEKA's count of labels if there is one."""
    attributes: list[Attribute] = []
    types: dict[str, tuple[str, tuple[str, ...]]] = {}
    label_count = None
    for number, line in lines:
        if match := _ATTRIBUTE.match(line):
            column, declared = decode(match[1]), match[2]
            if declared not in types:
                where = f"{name}, line {number}: attribute {quoted(column)}"
                types[declared] = _type(where, _WEIGHT.sub("", _whole(declared, lines)))
            attributes.append(Attribute(column, *types[declared]))
            if "}" not in declared and declared.startswith("{"):
                del types[declared]
            if len(attributes) % 1000 == 0:
                check_counts(name, columns=len(attributes))
        elif line.lower().startswith("@relation"):
            option = _LABEL_COUNT.search(decode(line))
            label_count = int(option[1]) or None if option else None
        elif line.lower() == "@data" and attributes:
            column, n_uses = Counter(attribute.name for attribute in attributes).most_common(1)[0]
            if n_uses > 1:
                message = f"{name}: two columns are named {quoted(column)}. Rename one of them."
                raise DataError(message, column=column)
            return attributes, label_count
        else:
            raise DataError(
                f"{name}, line {number}: expected @attribute NAME TYPE"
                f"{' or @data' if attributes else ''}, but found {quoted(decode(line))}.",
                line=number,
            )
    raise DataError(f"{name} has no @data line, and so no rows. Is the file complete?")


def _whole(declared: str, lines: Iterator[NumberedLine]) -> str:
    """A list of values may run over several lines."""
    parts = [declared]
    while declared.startswith("{") and "}" not in parts[-1]:
        if (line := next(lines, (0, "@"))[1]).startswith("@"):
            break
        parts.append(line)
    return " ".join(parts)


def _type(where: str, declared: str) -> tuple[str, tuple[str, ...]]:
    if declared.startswith("{"):
        if not declared.endswith("}"):
            raise DataError(f"{where} must end its list of values with }}.")
        return "nominal", tuple(dict.fromkeys(map(decode, _WORD.findall(declared[1:-1]))))
    keyword, *rest = declared.split() or [""]
    keyword = keyword.lower()
    if keyword in ("numeric", "real", "integer"):
        return "numeric", ()
    if keyword in ("string", "date"):
        return keyword, (decode(" ".join(rest)),) if rest else ()
    if keyword == "relational":
        raise DataError(f"{where} is relational, which is not supported. Flatten it into columns.")
    raise DataError(
        f"{where} has the type {quoted(decode(declared))}. Use numeric, string, date or a list "
        "such as {a,b}, and put quotes around a name that has spaces."
    )
