"""How well each row's scores put its true labels before its false ones."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlcore.metrics.cells import BLOCK_CELLS, scored_cells
from mlcore.support.arrays import Flags, Floats, Ints


class LabelRanking:
    """Where each true label stands in its row. `Y` and `scores` have shape (n_rows, n_labels).

    Each measure returns a value for each row.
    """

    def __init__(self, Y: ArrayLike, scores: ArrayLike, weights: Any = None) -> None:
        truth, scores, known, self.weights = scored_cells(Y, scores, weights)
        self.n_rows, n_labels = truth.shape
        self._n_true = truth.sum(axis=1)
        if known is None:
            self._n_false = n_labels - self._n_true
        else:
            self._n_false = known.sum(axis=1) - self._n_true
            # Below every known label, an unknown one changes nothing.
            scores = np.where(known, np.nan_to_num(scores.astype(float)), -np.inf)

        # The other arrays have a value for each true label of each row, row by row.
        self._row = np.repeat(np.arange(self.n_rows), self._n_true)
        step = max(BLOCK_CELLS // n_labels, 1)
        blocks = [slice(first, first + step) for first in range(0, max(self.n_rows, 1), step)]
        standings = np.hstack([_standings(truth[rows], scores[rows]) for rows in blocks])
        self._above, self._tied, self._true_above, self._true_tied = standings

    def precision_at(self, k: int) -> Floats:
        """Labels that are tied across the k-th place share the places that are left."""
        share_in_top = np.clip((k - self._above) / self._tied, 0, 1)
        return self._sum_by_row(share_in_top) / k

    def coverage(self) -> Ints:
        deepest = np.zeros(self.n_rows, int)
        np.maximum.at(deepest, self._row, self._above + self._tied - 1)
        return deepest

    def loss(self) -> Floats:
        false_above = self._above - self._true_above
        false_tied = self._tied - self._true_tied
        n_pairs = self._n_true * self._n_false
        return self._sum_by_row(false_above + false_tied / 2) / np.maximum(n_pairs, 1)

    def average_precision(self) -> Floats:
        """A row with no true label scores 1."""
        precisions = (self._true_above + self._true_tied) / (self._above + self._tied)
        means = self._sum_by_row(precisions) / np.maximum(self._n_true, 1)
        return np.where(self._n_true, means, 1.0)

    def _sum_by_row(self, values: Floats) -> Floats:
        return np.bincount(self._row, values, self.n_rows)


def _standings(truth: Flags, scores: Floats) -> Ints:
    """For each true label, count the labels of its row that score higher, and the same.

    The result has shape (4, n_true): those two counts among all labels, and then among the true
    ones. A label is tied with itself.
    """
    # Complex numbers sort by their real part first, so (row, -score) searches all rows at once.
    keys = np.empty(truth.shape, complex)
    keys.real = np.arange(len(truth))[:, None]
    keys.imag = -scores.astype(float)
    true_keys = np.sort(keys[truth])
    keys.imag = np.sort(keys.imag, axis=1)
    among_all = _above_and_tied(true_keys, among=keys.ravel())
    among_true = _above_and_tied(true_keys, among=true_keys)
    return np.array([*among_all, *among_true])


def _above_and_tied(keys: NDArray, among: NDArray) -> tuple[Ints, Ints]:
    """Count the sorted keys of the same row that come before each key, and that equal it."""
    row_starts = keys.copy()
    row_starts.imag = -np.inf
    first_tied = among.searchsorted(keys)
    after_tied = among.searchsorted(keys, side="right")
    return first_tied - among.searchsorted(row_starts), after_tied - first_tied
