"""SQL that splits a text as `data/words.py` does, and a list as `data/items.py` does."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from itertools import groupby

from mlcore.data.columns import Column
from mlcore.data.items import is_bracketed, split_items
from mlcore.data.words import parted
from mlcore.rules.codegen.sql.dialects import Searching
from mlcore.support.normal_forms import normalize

_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))
_UNSEEN = "\u200b\ufeff"
_JSON_ITEM = r'"(?:[^"\\\t\n\r]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"|0|-?[1-9][0-9]*|null'
_QUOTED_ITEM = r"""'[^'\\]*'|"[^"\\]*["]"""
_TAGS = r"^(?:<[^<>]+>[{blanks},;]*)+$"
_BRACKETED = (
    r"^(?:\[(?:.|\n)*\]|\((?:.|\n)*\)|\{(?:.|\n)*\}"
    r'|c\("(?:(?:.|\n)*")?\)|set\(\)|character\(0\))$'
)


def spaced_words(text: str, patterns: Iterable[str], database: Searching) -> str:
    """The text's words, each between spaces. Only letters that the patterns need change case."""
    letters, alone, folds = _alphabet()
    text = database.composed.format(f"COALESCE({text}, '')")
    for pattern, new in (
        (f"([{_ranges(alone, database)}])", r" \1 "),
        (f"[^{_ranges(letters, database)}]+", " "),
    ):
        text = (
            f"regexp_replace(' ' || {text} || ' ',\n"
            f"  {database.string(pattern)},\n  {database.string(new)}, 'g')"
        )
    needed = set(normalize("NFD", "".join(patterns)))
    # A term may start in the middle of what a letter folds to, such as at the i of the ligature ﬁ.
    folds = {
        old: new
        for old, new in folds.items()
        if any(needed >= set(normalize("NFD", letter)) for letter in new)
    }
    simple = {old: new for old, new in folds.items() if len(new) == 1}
    olds, news = (database.string("".join(own)) for own in (simple, simple.values()))
    text = f"translate({text}, {olds}, {news})"
    for old in sorted(folds.keys() - simple.keys()):
        text = f"replace({text}, {database.string(old)}, {database.string(folds[old])})"
    return database.composed.format(text)


def listed_items(cell: str, column: Column, database: Searching) -> str:
    """The cell's items as an array, which may hold ''. A rare spelling stops the query."""

    def found(pattern: str) -> str:
        return database.all_matches.format(text="word", pattern=database.string(pattern))

    def is_list_of(item: str) -> str:
        return database.matches("word", rf"^\[ *(?:(?:{item})(?: *, *(?:{item}))*)? *\]$")

    def split(mark: str, first: str = "") -> str:
        return found(rf"({first}(?:\([^()]*\)|[^{mark}])*)(?:[{mark}]|$)")

    blanks, unseen = (_ranges(map(ord, own), database) for own in (_BLANKS, _UNSEEN))
    whole = [item for item in column.categories if is_bracketed(item) or re.search("[;|,\n]", item)]
    with_commas = [n for n in whole if split_items(n, ",", ()) != split_items(n, ",", {n}) == [n]]
    spelt = "|".join(_literally(n, database) for n in sorted(with_commas, key=len, reverse=True))
    uncut = spelt and f"[{unseen}]*[{blanks}]*(?:{spelt})[{blanks}]*[{unseen}]*|"
    unquoted = "substr(item, 2, length(item) - 2)"
    advice = "Store it as an array, or as a; b."
    stop = database.stop(f"rulescope cannot split this list in {column.name}. {advice}", "word")
    cases = {
        f"word IN ({', '.join(map(database.string, ['', *whole]))})": "ARRAY[word]",
        is_list_of(_JSON_ITEM): database.from_json.format("word"),
        is_list_of(_QUOTED_ITEM): database.each.format(
            body=unquoted, items=found(f"({_QUOTED_ITEM})")
        ),
        database.matches("word", _TAGS.format(blanks=blanks)): found("<([^<>]+)>"),
        database.matches("word", _BRACKETED): f"ARRAY[{database.text(stop)}]",
        "strpos(word, ';') > 0": split(";"),
        "strpos(word, '|') > 0": split("|"),
        "strpos(word, ',') > 0": split(",", uncut),
    }
    whens = "".join(f"  WHEN {test}\n    THEN {items}\n" for test, items in cases.items())
    lines = split(r"\n")
    items = database.each.format(
        body=_tidy("item", database), items=f"CASE\n{whens}  ELSE {lines} END"
    )
    word = _tidy(database.text(database.as_json.format(cell)), database)
    return database.bind.format(body=items, value=word)


def _tidy(text: str, database: Searching) -> str:
    blanks, unseen = (_ranges(map(ord, own), database) for own in (_BLANKS, _UNSEEN))
    ends = database.string(f"^[{unseen}]*[{blanks}]*|[{blanks}]*[{unseen}]*$")
    text = database.composed.format(f"COALESCE({text}, '')")
    return f"regexp_replace(replace({text}, chr(160), ' '), {ends}, '', 'g')"


def _literally(text: str, database: Searching) -> str:
    return re.sub("[^a-zA-Z0-9 ,]", lambda own: database.escape.format(ord(own[0])), text)


def _ranges(codes: Iterable[int], database: Searching) -> str:
    """Spell ascending characters for the square brackets of a regular expression."""
    runs = (list(run) for _, run in groupby(enumerate(codes), lambda own: own[1] - own[0]))
    ends = (dict.fromkeys((run[0][1], run[-1][1])) for run in runs)
    return "".join("-".join(map(database.escape.format, own)) for own in ends)


@cache
def _alphabet() -> tuple[list[int], list[int], dict[str, str]]:
    """The characters of words, those that are a word alone, and what case folding changes.

    They are spelt out because a database has another version of Unicode, or only its locale.
    """
    letters, alone, folds = [], [], {}
    for code in range(sys.maxunicode + 1):
        if (own := parted.__wrapped__(character := chr(code))) != " ":
            letters.append(code)
            if own != character:
                alone.append(code)
            if character.casefold() != character:
                folds[character] = character.casefold()
    return letters, alone, folds
