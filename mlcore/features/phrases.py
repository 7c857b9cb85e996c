"""An index of some texts' words, in which every term is one stretch of places."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.words import pattern

Ints = NDArray[np.int64]
LAST_CHARACTER = chr(0x10FFFF)


class Phrases:
    """A word is known by its place in the sorted `words`. Word 0 is the end of a text.

    The phrases of each length are sorted too, so those that begin alike stand together.
    """

    def __init__(self, texts: Sequence[str | None]) -> None:
        """The texts are `spaced`, or None."""
        split = [(text or " ").split(" ")[1:] for text in texts]
        found, words = pd.factorize(np.array(list(chain.from_iterable(split)), object))
        order = np.argsort(words)
        self.words: list[str] = words[order].tolist()
        self.sequence: Ints = np.argsort(order)[found]
        """All the texts' words, one text after another."""
        self.row: Ints = np.arange(len(texts)).repeat([len(own) for own in split])
        self._n_rows = len(texts)
        self._levels = [(np.arange(len(self.words)), self.sequence)]

    def of_length(self, length: int) -> tuple[Ints, Ints]:
        """Return the phrases' keys, and which phrase starts at each place of the sequence.

        A key is made of the phrase that is one word shorter, and the last word.
        """
        while len(self._levels) < length:
            last = np.roll(self.sequence, -len(self._levels))
            keys = self._levels[-1][1] * len(self.words) + last
            self._levels.append(np.unique(keys, return_inverse=True))
        return self._levels[length - 1]

    def recurring(self, length: int, times: int) -> Ints:
        """Return the phrases of a length that occur so many times, within texts."""
        phrase = self.of_length(length)[1]
        within = np.all([np.roll(self.sequence, -place) for place in range(length)], axis=0)
        return np.flatnonzero(np.bincount(phrase[within]) >= times)

    def spelt(self, length: int, phrases: Ints) -> list[str]:
        heads, last = np.divmod(self.of_length(length)[0][phrases], max(1, len(self.words)))
        words = [self.words[word] for word in last.tolist()]
        if length == 1:
            return words
        return [" ".join(pair) for pair in zip(self.spelt(length - 1, heads), words, strict=True)]

    def covers(self, terms: Sequence[str]) -> sparse.csc_array:
        """Return rows x terms: 1 where a text contains a term."""
        stretches = np.array([self._stretch(term) for term in terms], np.int64).reshape(-1, 3)
        return self.covers_of(*stretches.T)

    def covers_of(self, lengths: Ints, starts: Ints, stops: Ints) -> sparse.csc_array:
        """The same for terms that are each a stretch of the phrases of some length."""
        covers = sparse.csc_array((self._n_rows, len(lengths)), dtype=bool)
        for length in np.unique(lengths).tolist():
            keys, phrase = self.of_length(length)
            found = _marks(self.row, phrase, (self._n_rows, len(keys)))
            counts = (stops - starts) * (lengths == length)
            term = np.arange(len(lengths)).repeat(counts)
            members = np.arange(len(term)) + (starts - counts.cumsum() + counts)[term]
            covers += found @ _marks(members, term, (len(keys), len(lengths)))
        covers.sort_indices()
        return covers

    def _stretch(self, term: str) -> tuple[int, int, int]:
        sought = pattern(term)
        words, start, stop = sought.split(), 0, 0
        for length, word in enumerate(words, 1):
            is_open = length == len(words) and not sought.endswith(" ")
            ends = word, word + (LAST_CHARACTER if is_open else " ")
            keys = [start * len(self.words) + bisect_left(self.words, end) for end in ends]
            start, stop = self.of_length(length)[0].searchsorted(keys).tolist()
            if start == stop:
                break
        return max(1, len(words)), start, stop


def _marks(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csc_array:
    return sparse.csc_array((np.ones(len(rows), bool), (rows, columns)), shape)
