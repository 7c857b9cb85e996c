"""Finding the rows that are copies of others, and so no new evidence.

Equal rows need not be copies. Where a table has a few yes-or-no columns, many people give the same
answers. So equal rows are *surely* copies only in a table whose rows would never be equal by
chance: one with a text, or one in which half of the columns are enough to tell the other rows
apart. They are *likely* copies where far more of them are equal than chance explains.

The learner skips only sure copies, since a row that is skipped is lost. A split keeps the likely
ones together too, since that costs little, and parting them flatters every score.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import EncodedFeatures, encode_features
from mlcore.data.statistics import distinct_sets
from mlcore.support.remembering import remembered

# A table with fewer distinct rows lists kinds of case, and how often each occurs is its evidence.
LEAST_DISTINCT_ROWS = 25
# With fewer than this it still may, so equal rows need more signs of being copies.
MANY_DISTINCT_ROWS = 50
# The share of the distinct rows that half of the columns must tell apart.
NEARLY_ALL = 0.98
# Likely copies are this many times as common as they would be if the two halves of the columns were
# independent. Columns that merely go together reach 4 in the zoo sample, and 6 in UCI's Adult.
TIMES_CHANCE = 10
# If a distinct row occurs more often than this on average, the table may list kinds of case, such
# as a city and its postcode. Its equal rows are then copies only if they share their labels: they
# may differ in them only SELDOM times as often as any two rows do.
FEW_TIMES, SELDOM = 5, 0.1
# Stands for a gap in a row's fingerprint. No table is likely to hold this number.
_GAP = -np.pi


def originals_of(table: EncodedFeatures, labels: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return for each row the first that it is a sure copy of, or else itself. Shape (n_rows,).

    `labels` has a row for each of the table's. Rows with the same features are copies only if they
    all have the same labels too. Otherwise they were observed apart.
    """
    rows, equal = np.arange(len(labels)), _EqualRows(table, labels)
    if not equal.are_surely_copies():
        return rows
    agrees = np.bincount(equal.group[equal.distinct]) == 1
    return np.where(agrees[equal.group], equal.first, rows)


@remembered  # A text column takes a while to encode, and every seed of every split asks again.
def first_copies(data: Dataset) -> NDArray[np.intp]:
    """Return for each row the first that a split must keep it with, or itself. Shape (n_rows,).

    Only the features count, so copies may differ in an id that was left out. They may differ in
    their labels too: two people who tag one text mostly agree, and one's answer gives away the
    other's. The data must not be changed afterwards.
    """
    copies, rows = np.arange(len(data.Y)), np.flatnonzero(data.annotated)
    if len(rows) and data.X.shape[1]:
        Y = data.Y.to_numpy()[rows]
        labels = np.hstack([Y == 1, pd.notna(Y)])
        equal = _EqualRows(encode_features(data.X).rows(rows), labels)
        if equal.are_surely_copies() or equal.are_likely_copies():
            copies[rows] = np.where(equal.is_commonplace(), rows, rows[equal.first])
    return copies


class _EqualRows:
    """A table's groups of rows with the same features. Arrays have shape (n_rows,) unless noted."""

    def __init__(self, table: EncodedFeatures, labels: NDArray[np.bool_]) -> None:
        self.table = table
        self.text_places = [n for n, column in enumerate(table.columns) if column.kind == "text"]
        fingerprints = _fingerprints(table.matrix)
        self.halves = [pd.factorize(half)[0] for half in fingerprints.T]
        """For each half of the columns, a number that the rows which are equal in it share."""
        self.group, _ = pd.factorize(fingerprints.sum(axis=1))
        _, self.first_of_group = np.unique(self.group, return_index=True)
        """Shape (n_groups,)."""
        self.first = self.first_of_group[self.group]
        _, self.label_set, _ = distinct_sets(labels)
        self.whole_row, _ = pd.factorize(self.group * len(labels) + self.label_set)
        """A number that the rows with the same features and the same labels share."""
        _, self.distinct = np.unique(self.whole_row, return_index=True)
        """The first row with each such number."""

    def are_surely_copies(self) -> bool:
        n_groups = len(self.first_of_group)
        if not LEAST_DISTINCT_ROWS <= n_groups < len(self.group):
            return False
        if self.text_places:
            return n_groups >= MANY_DISTINCT_ROWS or self._share_their_labels()
        if n_groups < MANY_DISTINCT_ROWS or not self._repeats_a_whole_row():
            return False
        told_apart = [len(np.unique(half[self.distinct])) for half in self.halves]
        return min(told_apart) > 1 and max(told_apart) >= NEARLY_ALL * len(self.distinct)

    def are_likely_copies(self) -> bool:
        n_groups = len(self.first_of_group)
        if n_groups < LEAST_DISTINCT_ROWS or not self._repeats_a_whole_row():
            return False
        by_chance = np.prod([_share_of_equal_pairs(half) for half in self.halves])
        if _share_of_equal_pairs(self.group) < TIMES_CHANCE * by_chance:
            return False
        return len(self.group) <= FEW_TIMES * n_groups or self._share_their_labels()

    def is_commonplace(self) -> NDArray[np.bool_]:
        """Mark the rows that are equal by chance even in a table of copies.

        These are blank rows, and those such as a survey's with no comment and the usual answers.
        Other rows have each of their halves too, and often enough to explain how many they are.
        """
        n_rows, matrix = len(self.group), self.table.matrix
        n_equal = np.bincount(self.group)[self.group]
        n_even, n_odd = (np.bincount(half)[half] for half in self.halves)
        are_halves_shared = np.minimum(n_even, n_odd) > n_equal
        n_expected = n_even * n_odd / n_rows
        is_usual = are_halves_shared & (n_expected >= np.maximum(2, n_equal / TIMES_CHANCE))
        for place in self.text_places:
            is_usual &= np.isnan(self.table.values(place))
        n_gaps = np.bincount(matrix.indices[np.isnan(matrix.data)], minlength=n_rows)
        return is_usual | (n_gaps == matrix.shape[1])

    def _repeats_a_whole_row(self) -> bool:
        return len(self.distinct) < len(self.group)

    def _share_their_labels(self) -> bool:
        agreeing = _share_of_equal_pairs(self.whole_row) / _share_of_equal_pairs(self.group)
        return 1 - agreeing <= SELDOM * (1 - _share_of_equal_pairs(self.label_set))


def _share_of_equal_pairs(numbers: NDArray[np.intp]) -> float:
    """Return the chance that two different rows, drawn at random, have the same number."""
    counts = np.bincount(numbers)
    return float((counts * (counts - 1)).sum() / (len(numbers) * (len(numbers) - 1)))


def _fingerprints(matrix: sparse.csc_array) -> NDArray[np.float64]:
    """Return random sums of each row's even columns, and of its odd ones. Shape (n_rows, 2)."""
    n_columns = matrix.shape[1]
    factors = np.zeros((n_columns, 2))
    columns = np.arange(n_columns)
    factors[columns, columns % 2] = np.random.default_rng(0).uniform(1, 2, n_columns)
    values = np.where(np.isnan(matrix.data), _GAP, matrix.data)
    return sparse.csc_array((values, matrix.indices, matrix.indptr), matrix.shape) @ factors
