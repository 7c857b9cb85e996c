"""The words of a text, and what a rule may look for among them.

The Python export copies `spaced` and what it calls, so they use the standard library alone.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from mlcore.support.checking_in import with_check_ins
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


def all_spaced(texts: Iterable[str]) -> list[str]:
    """Return each text `spaced`, several times as fast: what stands between blanks recurs."""

    @cache
    def words_of(piece: str) -> str:
        return spaced(piece).removesuffix(" ")

    return ["".join(map(words_of, text.split())) + " " for text in with_check_ins(texts)]


def pattern(term: str) -> str:
    """Return what a spaced text holds if it contains a term.

    A first * is any start of a word, and a final * any end. With both, a term may stand anywhere.
    """
    sought = spaced(term)
    if term.startswith("*"):
        sought = sought.removeprefix(" ")
    return sought.removesuffix(" ") if term.endswith("*") else sought


def matches(text: str, terms: Iterable[str]) -> list[tuple[int, int]]:
    """Return the start and the stop of each stretch of a text that the terms cover, in order.

    Words are covered whole, except by a term that may stand anywhere inside them.
    """
    spans = list(_spans(text))
    words = [spaced(text[start:stop]) for start, stop in spans]
    marked: set[int] = set()
    for wanted in filter(str.strip, map(pattern, terms)):
        length = len(wanted.split())
        # A pattern that starts or ends with a space is never found here. Nor is one that the text
        # spells in another way, as with ß for ss, and then too the whole words are marked.
        exactly = re.compile(re.escape(wanted), re.IGNORECASE)
        for first in range(len(words) - length + 1):
            if wanted in spaced("".join(words[first : first + length])):
                whole = spans[first][0], spans[first + length - 1][1]
                parts = [found.span() for found in exactly.finditer(text, *whole)]
                for start, stop in parts or [whole]:
                    marked.update(range(start, stop))
    starts = sorted(place for place in marked if place - 1 not in marked)
    stops = sorted(place + 1 for place in marked if place + 1 not in marked)
    return list(zip(starts, stops, strict=True))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for place, character in enumerate(f"{text} "):
        if character == " " or parted(character) != character:
            if start < place:
                yield start, place
            if parted(character) != " ":
                yield place, place + 1
            start = place + 1
