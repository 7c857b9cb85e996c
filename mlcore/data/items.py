"""The items that a cell lists, be they labels or a feature's answers.

The Python export copies `items_of` and what it calls, so they use the standard library alone.
"""

import json
import re
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress

from mlcore.data.formats.raw_table import spell, tidy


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


def spelt_lists(words: Sequence[str]) -> list[set[str]]:
    """Each word's items. A column has one separator, so the others may be part of a name."""
    bracketed = all(is_bracketed(word) or not word for word in words)
    separator = next((mark for mark in ";|," if any(mark in word for word in words)), "\n")
    lists = (bracketed_items(word) if bracketed else word.split(separator) for word in words)
    return [{tidy(item) for item in items} - {""} for items in lists]


def items_of(cell: object, known: Container[str]) -> set[str]:
    """Read one cell by itself. One of the `known` items is never split, whatever it holds."""
    if not isinstance(cell, str) and hasattr(cell, "__iter__"):
        items = [spell(item) for item in cell if item is not None]
    elif (word := tidy(spell(cell))) in known:
        items = [word]
    elif is_bracketed(word):
        items = bracketed_items(word)
    else:
        items = word.split(next((mark for mark in ";|," if mark in word), "\n"))
    return {tidy(item) for item in items} - {""}


def is_bracketed(word: str) -> bool:
    return word[:1] + word[-1:] in ("[]", "()", "{}") or word == "set()"


def bracketed_items(word: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(word), list):
            return [spell(i).encode(errors="replace").decode() for i in items if i is not None]
    item = r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^,;\s][^,;]*)"""
    found = [] if word == "set()" else re.findall(item, word[1:-1])
    return [re.sub(r"""\\([\\'"])""", r"\1", "".join(groups)) for groups in found]
