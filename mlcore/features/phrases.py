"""An index of some texts, which finds the rows that contain a term."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mlcore.data.words import pattern
from mlcore.support.arrays import Ints
from mlcore.support.checking_in import check_in, with_check_ins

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
    a word, a beginning or a phrase is one range of runs.
    """

    def __init__(self, texts: Sequence[str | None]) -> None:
        """The texts are `spaced`, or None for a gap."""
        # A spaced text ends in a space, so its last word is the empty one. Arrow makes no object
        # for each word, and lets other threads run meanwhile.
        from_first_word = pa.array([(text or " ")[1:] for text in texts], pa.large_string())
        words_of_each = pc.split_pattern(from_first_word, " ")
        encoded = words_of_each.flatten().dictionary_encode()
        codes, words = encoded.indices.to_numpy(), np.array(encoded.dictionary.to_pylist(), object)
        order = np.argsort(words)
        self.words: list[str] = words[order].tolist()
        self.sequence: Ints = np.argsort(order)[codes]
        """All the texts' words, one text after another. Shape (n_places,)."""
        self._row_at: Ints = words_of_each.value_parent_indices().to_numpy()
        self.texts = texts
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
        # A term that starts with * is no range of runs. It gets an empty one, and is added after.
        ranges = [(1, 0, 0) if term.startswith("*") else self._range_of(term) for term in terms]
        covers = self.covers_of(*np.array(ranges, np.int64).reshape(-1, 3).T)
        starred = {place: pattern(term) for place, term in enumerate(terms) if term.startswith("*")}
        if starred:
            covers += _marks(*_search(self.texts, starred), covers.shape)
            covers.sort_indices()
        return covers

    def covers_of(self, lengths: Ints, starts: Ints, stops: Ints) -> sparse.csc_array:
        """The same for terms that are each a range of the runs of some length."""
        n_terms = len(lengths)
        covers = sparse.csc_array((len(self.texts), n_terms), dtype=bool)
        for length in np.unique(lengths).tolist():
            check_in()
            keys, starting_at = self._runs(length)
            runs_in_rows = _marks(self._row_at, starting_at, (len(self.texts), len(keys)))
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


def _search(texts: Sequence[str | None], patterns: dict[int, str]) -> tuple[Ints, Ints]:
    """Return the row and the pattern's number, for each text that holds one of the patterns."""
    # Every start of a pattern is a key, so that a match is given up as soon as it leaves them all.
    ending_at: dict[str, list[int]] = {}
    for number, sought in patterns.items():
        for length in range(1, len(sought) + 1):
            ending_at.setdefault(sought[:length], [])
        ending_at[sought].append(number)
    first_characters = "".join(key for key in ending_at if len(key) == 1)
    may_start = re.compile(f"[{re.escape(first_characters)}]")
    found_in_each = []
    for text in (text or "" for text in with_check_ins(texts)):
        found: set[int] = set()
        for first in may_start.finditer(text):
            start, stop = first.span()
            while stop <= len(text) and (part := text[start:stop]) in ending_at:
                found.update(ending_at[part])
                stop += 1
        found_in_each.append(np.fromiter(found, np.int64))
    rows = np.arange(len(texts)).repeat(list(map(len, found_in_each)))
    return rows, np.concatenate([np.empty(0, np.int64), *found_in_each])


def _marks(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csc_array:
    return sparse.csc_array((np.ones(len(rows), bool), (rows, columns)), shape)
