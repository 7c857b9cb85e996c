"""The words of a text, and what a rule may look for among them.

The Python export copies `spaced` and what it calls, so they use the standard library alone.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby

from mlcore.support.normal_forms import normalize


@cache
def parted(character: str) -> str:
    """Letters, digits and accents make words. An emoji, a currency sign, ? or ! is one alone."""
    kind = unicodedata.category(character)
    if kind[0] in "LMN" and character not in "\ufe0e\ufe0f":  # Those two only style an emoji.
        return character
    return f" {character} " if kind in ("So", "Sc") or character in "?!" else " "


def spaced(text: str) -> str:
    """Return a text's words, in one case, each between spaces."""
    apart = "".join(map(parted, normalize("NFC", text)))
    return " ".join(["", *normalize("NFC", apart.casefold()).split(), ""])


def pattern(term: str) -> str:
    """Return what a spaced text holds if it contains a term. A final * is any end of a word."""
    return spaced(term).removesuffix(" ") if term.endswith("*") else spaced(term)


def matches(text: str, terms: Iterable[str]) -> list[tuple[int, int]]:
    """Return where in a text the terms are, as whole words, in order and without overlaps."""
    spans = list(_spans(text))
    words, marked = [spaced(text[start:stop]) for start, stop in spans], set[int]()
    for wanted in filter(str.strip, map(pattern, terms)):
        length = len(wanted.split())
        for first in range(len(words) - length + 1):
            if spaced("".join(words[first : first + length])).startswith(wanted):
                marked.update(range(spans[first][0], spans[first + length - 1][1]))
    runs = groupby(enumerate(sorted(marked)), lambda own: own[1] - own[0])
    return [(own[0][1], own[-1][1] + 1) for own in (list(run) for _, run in runs)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for place, character in enumerate(f"{text} "):
        if character == " " or parted(character) != character:
            if start < place:
                yield start, place
            if parted(character) != " ":
                yield place, place + 1
            start = place + 1
