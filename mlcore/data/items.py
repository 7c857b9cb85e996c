"""The items that one cell lists, be they labels or a feature's answers.

The Python export copies `items_of` and what it calls, so they use the standard library alone.
"""

import ast
import json
import re
from collections.abc import Container, Iterable
from contextlib import suppress

from mlcore.data.spelling import spell, tidy


class Items(tuple[str, ...]):
    """A cell's items. As a string it is the cell as written, which a model may take whole."""

    written: str

    def __str__(self) -> str:
        return self.written

    @classmethod
    def from_json(cls, word: str) -> "Items":
        written, *items = json.loads(word)
        (cell := cls(items)).written = written
        return cell


def as_json(written: str, items: Iterable[str]) -> str:
    return json.dumps([written, *sorted(items)])


def items_of(cell: object, known: Container[str]) -> set[str]:
    """Read one cell by itself. One of the `known` items is never split, whatever it holds."""
    if not isinstance(cell, str) and hasattr(cell, "__iter__"):
        items = names_in(cell)
    elif (word := tidy(spell(cell))) in known:
        items = [word]
    elif is_bracketed(word):
        items = bracketed_items(word)
    else:
        items = split_items(word, next((mark for mark in ";|," if mark in word), "\n"), known)
    return {tidy(item) for item in items} - {""}


def split_items(word: str, separator: str, known: Container[str]) -> list[str]:
    """Split at a separator, but not inside round brackets, or at a known item's own commas."""
    pieces = word.split(separator)
    if "(" in word:
        pieces = re.findall(rf"(?s)((?:\([^()]*\)|.)*?)(?:{re.escape(separator)}|\Z)", word)
    items, start = [], 0
    while separator == "," and known and start < len(pieces):
        ends = range(min(start + 12, len(pieces)), start + 1, -1)
        end = next((n for n in ends if tidy(separator.join(pieces[start:n])) in known), start + 1)
        items.append(separator.join(pieces[start:end]))
        start = end
    return items or pieces


def is_bracketed(word: str) -> bool:
    is_tags = word[:1] == "<" and re.fullmatch(r"(?:<[^<>]+>[\s,;]*)+", word)
    is_from_r = word.startswith('c("') and word.endswith('")')
    is_empty = word in ("set()", "character(0)")
    return word[:1] + word[-1:] in ("[]", "()", "{}") or is_from_r or is_empty or bool(is_tags)


def bracketed_items(word: str) -> list[str]:
    if word.startswith("<"):
        return re.findall("<([^<>]+)>", word)
    with suppress(ValueError, RecursionError):
        return names_in(json.loads(word))
    if re.search(r"\{\s*'[^']*'\s*:", word):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            if not word.isascii():
                # Python normalises the names in what it parses, which takes quadratic time on
                # stacked accents. A literal has no names, and this raises if the word has such.
                ast.literal_eval(word.encode("ascii", errors="replace").decode())
            return names_in(ast.literal_eval(word))
    if re.fullmatch(r"\[\s*\d+\.?(?:\s+\d+\.?)*\s*\]", word):  # NumPy prints [ 3 11].
        return re.findall(r"\d+", word)
    item = r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^,;\s][^,;]*)"""
    found = (
        [] if word in ("set()", "character(0)") else re.findall(item, word.removeprefix("c")[1:-1])
    )
    return [re.sub(r"""\\([\\'"])""", r"\1", "".join(groups)) for groups in found]


def names_in(value: object) -> list[str]:
    """An object stands for its name, or its first text or list, or else its keys that are on."""
    if isinstance(value, dict):
        naming_keys = "name", "label", "tag", "labels", "choices"
        names = [value[key] for key in value if str(key).lower() in naming_keys]
        names += [member for member in value.values() if isinstance(member, (str, list))]
        return names_in(names[0] if names else [key for key in value if value[key]])
    if not isinstance(value, (str, bytes)) and hasattr(value, "__iter__"):
        return [name for item in value for name in names_in(item)]
    return [] if value is None else [spell(value).encode(errors="replace").decode()]
