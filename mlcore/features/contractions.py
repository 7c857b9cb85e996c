"""Spelling terms as the texts do. An apostrophe parts words, but nobody would write `don t`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from mlcore.data.words import spaced

_JOINED = re.compile(r"\b(\w++)['’](?=(\w+))")
_NEARLY_ALWAYS = 0.8


class Contractions:
    def __init__(self, texts: Iterable[str], uses: dict[str, int]) -> None:
        """`uses` counts each word in the texts."""
        self._pairs, before, after = set[tuple[str, ...]](), Counter[str](), Counter[str]()
        for pair, times in Counter(_JOINED.findall("\n".join(texts))).items():
            if len(words := spaced(" ".join(pair)).split()) == 2:
                self._pairs.add(tuple(words))
                before[words[0]] += times
                after[words[1]] += times
        self._heads, self._tails = (
            {word for word, times in own.items() if times >= _NEARLY_ALWAYS * uses.get(word, 0)}
            for own in (before, after)
        )
        # In French the short part comes first, and the long one is a word in its own right.
        self._tails = {word for word in self._tails if len(word) <= 2}

    def cuts_a_word(self, term: str) -> bool:
        """Whether a term is like `don` or `t know`. A lone `'t` serves for every negation."""
        first, *rest = words = term.split()
        return words[-1] in self._heads or (bool(rest) and first in self._tails)

    def spelt(self, term: str) -> str:
        words = term.split()
        marks = ["'" if pair in self._pairs else " " for pair in pairwise(words)]
        return "".join(map(str.__add__, ["'" * (words[0] in self._tails), *marks], words))
