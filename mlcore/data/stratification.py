"""Dealing rows into parts, so that each part has its share of every label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from mlcore.support.errors import DataError

# A label is rare if the smaller part is due fewer than this many of its rows. From here on, the
# nearest whole number is off by about a tenth at most.
_FEW_ROWS = 4
# Rounding to the nearest is off by up to half a row for each label. With more labels than this,
# those errors can add up to over `_FEW_ROWS`.
_FEW_LABELS = 2 * _FEW_ROWS


def stratify(Y: ArrayLike, shares: Sequence[float], seed: int) -> NDArray[np.intp]:
    """Give each row a part's number, so that each part has its share of every label.

    This is the iterative stratification of Sechidis, Tsoumakas and Vlahavas (2011), with two
    additions. A part stops taking rows a little past its share, so none ends up empty. And a
    split in two is dealt by `_FairRounding`. More parts are folds, which score every row anyway.

    `Y` has shape (n_rows, n_labels), and the result (n_rows,). `shares` are relative: `[1] * 5`
    makes five folds.
    """
    by_row = sparse.csr_array(sparse.csr_array(Y) != 0)
    by_label = by_row.tocsc()
    n_rows, n_labels = by_row.shape
    weights = np.asarray(shares, float)
    if len(weights) < 2 or not (weights > 0).all():
        raise DataError(f"A split needs two or more shares above 0, not {list(shares)}.")
    if n_rows < len(weights):
        raise DataError(f"{len(weights)} parts need as many labelled rows; there are {n_rows}.")
    weights = weights / weights.sum()
    rng = np.random.default_rng(seed)

    rows_wanted = _sizes(n_rows, weights)
    smallest = rows_wanted.min()
    slack = min(smallest // 10, (smallest - 1) // (len(weights) - 1))
    left = np.diff(by_label.indptr).astype(np.int64)
    labels_wanted = np.outer(weights, left)
    rounding = _FairRounding(weights, left, seed) if len(weights) == 2 else None
    parts = np.full(n_rows, -1, np.intp)
    while left.any():
        label = rng.choice(np.flatnonzero(left == left[left > 0].min()))
        rows = by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]
        rows = rng.permutation(rows[parts[rows] < 0])
        wanted = labels_wanted[:, label]
        if rounding is not None:
            wanted = rounding.rounded(label, len(rows), wanted)
        parts[rows] = _deal(len(rows), wanted, rows_wanted, slack, rng)
        dealt = by_row[rows].tocoo()
        np.subtract.at(labels_wanted, (parts[rows][dealt.row], dealt.col), 1)
        left -= np.bincount(dealt.col, minlength=n_labels)
        rows_wanted -= np.bincount(parts[rows], minlength=len(weights))
    rows = rng.permutation(np.flatnonzero(parts < 0))
    parts[rows] = _deal(len(rows), rows_wanted, rows_wanted, slack, rng)
    return parts


class _FairRounding:
    """Says how many of a label's rows each of two parts gets, so that every row has equal chances.

    A quarter of one row is nearest to no row, so a class with one row would never be held out.
    Here it rounds up one time in four. Each fraction is carried over to the next label, from a
    random start, which keeps the parts at their sizes. This is systematic sampling.
    """

    def __init__(self, shares: NDArray, label_sizes: NDArray, seed: int) -> None:
        self._share = shares[1]
        self._is_rare = label_sizes * shares.min() < _FEW_ROWS
        self._has_many_labels = np.count_nonzero(label_sizes) > _FEW_LABELS
        # It has its own stream, so that a split with nothing to round does not depend on it.
        self._carried = np.random.default_rng([seed, 1]).random()

    def rounded(self, label: int, n_rows: int, wanted: NDArray) -> NDArray:
        """Divide a label's last `n_rows` rows. `wanted` and the result have shape (2,)."""
        if self._is_rare[label]:
            # Making up for its rows that went with other labels would change the chances of these.
            due = n_rows * self._share
        elif self._has_many_labels:
            due = wanted[1]
        else:
            return wanted
        n_second, self._carried = divmod(self._carried + due, 1)
        return np.array([n_rows - n_second, n_second])


def _sizes(n_rows: int, weights: NDArray) -> NDArray:
    """Whole numbers of rows in about these proportions, each at least 1."""
    sizes = np.maximum(n_rows * weights, 1).astype(int)
    while missing := n_rows - sizes.sum():
        if missing > 0:
            sizes[np.argmax(n_rows * weights - sizes)] += 1
        else:
            sizes[sizes.argmax()] -= 1
    return sizes


def _deal(
    n_rows: int, wanted: NDArray, rows_wanted: NDArray, slack: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Give rows in turn to the part that most wants their label or, on a tie, most wants rows.

    Each row lowers both wants of its part by 1, so one sort of all possible turns does it.
    """
    part, taken = np.nonzero(np.arange(n_rows) < (rows_wanted + slack)[:, None])
    keys = (rng.random(len(part)), taken - rows_wanted[part], (taken - wanted[part]).round(6))
    return part[np.lexsort(keys)[:n_rows]]
