"""An index of some texts, which finds the rows that contain a word, a beginning or a phrase."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.words import pattern

Ints = NDArray[np.int64]

# It sorts after every other character, and so bounds the words that begin alike.
LAST_CHARACTER = chr(0x10FFFF)


class _Runs(NamedTuple):
    """All runs of some number of words."""

    keys: Ints
    """For each distinct run, in sorted order: the run without its last word, times the number of
    words, plus that last word. Shape (n_runs,)."""
    starting_at: Ints
    """The run that starts at each place of the sequence. Shape (n_places,)."""


class Phrases:
    """A word is known by its place in the sorted `words`. Word 0 is the end of a text.

    The runs of each number of words are sorted too, so those that begin alike stand together, and
    every term is one range of runs.
    """

    def __init__(self, texts: Sequence[str | None]) -> None:
        """The texts are `spaced`, or None for a gap."""
        # A spaced text ends in a space, so its last word is the empty one.
        words_of_each = [(text or " ").split(" ")[1:] for text in texts]
        codes, words = pd.factorize(np.array(list(chain.from_iterable(words_of_each)), object))
        order = np.argsort(words)
        self.words: list[str] = words[order].tolist()
        self.sequence: Ints = np.argsort(order)[codes]
        """All the texts' words, one text after another. Shape (n_places,)."""
        self._row_at: Ints = np.arange(len(texts)).repeat(list(map(len, words_of_each)))
        self._n_rows = len(texts)
        self._runs_by_length = [_Runs(np.arange(len(self.words)), self.sequence)]

    def recurring(self, length: int, times: int) -> Ints:
        """Return the runs of so many words that occur at least so many times."""
        words_ahead = [np.roll(self.sequence, -ahead) for ahead in range(length)]
        is_within_a_text = np.all(words_ahead, axis=0)
        counts = np.bincount(self._runs(length).starting_at[is_within_a_text])
        return np.flatnonzero(counts >= times)

    def spelt(self, length: int, runs: Ints) -> list[str]:
        """Write out some runs of so many words."""
        shorter_runs, last = np.divmod(self._runs(length).keys[runs], max(1, len(self.words)))
        last_words = [self.words[word] for word in last.tolist()]
        if length == 1:
            return last_words
        first_words = self.spelt(length - 1, shorter_runs)
        return [" ".join(pair) for pair in zip(first_words, last_words, strict=True)]

    def covers(self, terms: Sequence[str]) -> sparse.csc_array:
        """Mark where a text contains a term. Shape (n_rows, n_terms)."""
        ranges = np.array([self._range_of(term) for term in terms], np.int64).reshape(-1, 3)
        return self.covers_of(*ranges.T)

    def covers_of(self, lengths: Ints, starts: Ints, stops: Ints) -> sparse.csc_array:
        """The same for terms that are each a range of the runs of some length."""
        n_terms = len(lengths)
        covers = sparse.csc_array((self._n_rows, n_terms), dtype=bool)
        for length in np.unique(lengths).tolist():
            keys, starting_at = self._runs(length)
            runs_in_rows = _marks(self._row_at, starting_at, (self._n_rows, len(keys)))
            # One entry for each run of each term that has this length.
            n_runs = np.where(lengths == length, stops - starts, 0)
            term = np.arange(n_terms).repeat(n_runs)
            first_entry = n_runs.cumsum() - n_runs
            run = starts[term] + np.arange(len(term)) - first_entry[term]
            covers += runs_in_rows @ _marks(run, term, (len(keys), n_terms))
        covers.sort_indices()
        return covers

    def _runs(self, length: int) -> _Runs:
        known = self._runs_by_length
        while len(known) < length:
            next_word = np.roll(self.sequence, -len(known))
            keys = known[-1].starting_at * len(self.words) + next_word
            known.append(_Runs(*np.unique(keys, return_inverse=True)))
        return known[length - 1]

    def _range_of(self, term: str) -> tuple[int, int, int]:
        """Return a term's number of words, and the start and the stop of its runs."""
        sought = pattern(term)
        words = sought.split()
        start = stop = 0
        for length, word in enumerate(words, 1):
            is_a_beginning = length == len(words) and not sought.endswith(" ")
            bounds = word, word + (LAST_CHARACTER if is_a_beginning else " ")
            keys = [start * len(self.words) + bisect_left(self.words, bound) for bound in bounds]
            start, stop = self._runs(length).keys.searchsorted(keys).tolist()
            if start == stop:
                break
        return max(1, len(words)), start, stop


def _marks(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csc_array:
    return sparse.csc_array((np.ones(len(rows), bool), (rows, columns)), shape)
