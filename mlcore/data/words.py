"""The words of a text, and what a rule may look for among them.

The Python export copies `spaced` and what it calls, so they use the standard library alone.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from mlcore.support.checking_in import check_in
from mlcore.support.normal_forms import normalize

# About a tenth of a second's work, for texts of sixty words.
_TEXTS_AT_ONCE = 10_000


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


def all_spaced(texts: Sequence[str]) -> list[str]:
    """Return each text `spaced`, many times as fast: what stands between blanks recurs."""

    @cache
    def words_of(piece: str) -> str:
        return spaced(piece).removesuffix(" ")

    results = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        check_in()
        replaced = _with_pieces_replaced(texts[start : start + _TEXTS_AT_ONCE], words_of)
        results += [text + " " for text in replaced]
    return results


def _with_pieces_replaced(texts: Sequence[str], replace: Callable[[str], str]) -> list[str]:
    """Cut each text at its blanks, and join what `replace` makes of the pieces.

    Arrow makes an object only for each distinct piece, and lets other threads run meanwhile.
    """
    # As bytes, since Arrow refuses a string with half a surrogate pair.
    as_bytes = pa.array([text.encode(errors="surrogatepass") for text in texts], pa.large_binary())
    pieces_of_each = pc.split_pattern(as_bytes, " ")
    pieces = pieces_of_each.flatten().dictionary_encode()

    distinct = (piece.decode(errors="surrogatepass") for piece in pieces.dictionary.to_pylist())
    replacements = pa.array(map(replace, distinct), pa.large_string())

    new_pieces = replacements.take(pieces.indices)
    new_pieces_of_each = pa.ListArray.from_arrays(pieces_of_each.offsets, new_pieces)
    return pc.binary_join(new_pieces_of_each, pa.scalar("", pa.large_string())).to_pylist()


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
