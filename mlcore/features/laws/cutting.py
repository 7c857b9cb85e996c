"""How much of a label a few exact cuts explain, as the `doubt` that they leave."""

import numpy as np

from mlcore.kernels.bitsets import Flags, Floats, Ints
from mlcore.kernels.compiling import inlined, kernel

CUT_PRICE = 2.0
"""The doubt that a tree is charged for each cut."""


class Cutter:
    """Grows small trees for one label, on columns that are given as a columns x rows array."""

    def __init__(self, on: Flags) -> None:
        counts = np.arange(len(on) + 1.0)
        self._on, self._n_log_n = on, counts * np.log(counts.clip(1))

    def doubts(self, values: Floats, n_cuts: int, n_shared: int = 0) -> Floats:
        """Return the doubt that a tree leaves for each column, with the first `n_shared` to help.

        The shared columns have no tree of their own.
        """
        doubts = np.empty(len(values) - n_shared)
        order = np.argsort(values, axis=1)
        _grow(values, order, self._on, self._n_log_n, n_cuts, n_shared, doubts)
        return doubts


@inlined
def _doubt(hits: int, rows: int, n_log_n: Floats) -> float:
    return n_log_n[np.uint64(rows)] - n_log_n[np.uint64(hits)] - n_log_n[np.uint64(rows - hits)]


@kernel
def _grow(
    values: Floats,
    order: Ints,
    on: Flags,
    n_log_n: Floats,
    n_cuts: int,
    n_shared: int,
    doubts: Floats,
) -> None:
    """Always make the cut that gains most. A cut parts a leaf's lowest values from all the rest."""
    leaves = np.empty(len(on), np.uint8)
    rows, hits = np.empty(n_cuts + 1, np.int64), np.empty(n_cuts + 1, np.int64)
    rows_below, hits_below = np.empty(n_cuts, np.int64), np.empty(n_cuts, np.int64)
    last, before = np.empty(n_cuts, np.float64), np.empty(n_cuts, np.float64)
    for tree in range(len(doubts)):
        rows[0], hits[0] = len(on), 0
        for i in range(len(on)):
            leaves[i] = 0
            hits[0] += on[i]
        doubts[tree] = _doubt(hits[0], rows[0], n_log_n)
        for new in range(1, n_cuts + 1):
            best, best_column, best_leaf, best_value = CUT_PRICE, -1, 0, 0.0
            for shared in range(n_shared + 1):
                column = shared if shared < n_shared else n_shared + tree
                for leaf in range(new):
                    rows_below[leaf], hits_below[leaf], last[leaf] = 0, 0, np.inf
                    before[leaf] = _doubt(hits[leaf], rows[leaf], n_log_n)
                for i in range(len(on)):
                    row = np.uint64(order[column, i])
                    value, leaf = values[column, row], leaves[row]
                    n, h = rows_below[leaf], hits_below[leaf]
                    # A gap is sorted last, and can be parted from the values but not from others.
                    if last[leaf] < value or (np.isnan(value) and last[leaf] < np.inf):
                        above = _doubt(hits[leaf] - h, rows[leaf] - n, n_log_n)
                        gain = before[leaf] - _doubt(h, n, n_log_n) - above
                        if gain > best:
                            best, best_column, best_leaf = gain, column, leaf
                            best_value = last[leaf]
                    rows_below[leaf], hits_below[leaf], last[leaf] = n + 1, h + on[row], value
            if best_column < 0:
                break
            doubts[tree] -= best - CUT_PRICE
            rows[new], hits[new] = 0, 0
            for i in range(len(on)):
                if leaves[i] == best_leaf and values[best_column, i] <= best_value:
                    leaves[i] = new
                    rows[new] += 1
                    hits[new] += on[i]
            rows[best_leaf] -= rows[new]
            hits[best_leaf] -= hits[new]
