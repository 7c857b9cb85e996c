"""Dividing rows into folds, or into a training and a held-out part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from mlcore.data.dataset import Dataset
from mlcore.support.errors import DataError

__all__ = ["hold_out"]


class Split(NamedTuple):
    """Row numbers, in rising order."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def hold_out(data: Dataset, share: float, seed: int, by: pd.Series | None = None) -> Split:
    """Hold out about `share` of the rows that have a known label, or the data's own test rows.

    The rows are stratified by label, unless `by` gives each row a date or a group. With dates the
    latest rows are held out, and undated rows are trained on. With groups whole groups are held
    out, and the rows that have none stay together. No date or group is on both sides.
    """
    if not 0 <= share < 1:
        raise DataError(f"The held-out share must be at least 0 and below 1, not {share}.")
    if by is not None and len(by) != len(data.Y):
        raise DataError(f"There are {len(data.Y)} rows, but {len(by)} groups or dates for them.")
    rows = np.flatnonzero(data.annotated)
    if not len(rows):
        raise DataError(f"No row of {data.name} has a known label, so none can be trained on.")
    if data.given_test is not None:
        held = data.given_test[rows]
        if held.all():
            raise DataError(f"Only the test rows of {data.name} have labels. Swap the two files.")
    elif share == 0:
        held = np.zeros(len(rows), bool)
    elif len(rows) == 1:
        raise DataError(f"{data.name} has only one labelled row. Set the held-out share to 0.")
    elif by is None:
        held = stratify((data.Y.to_numpy() == 1)[rows], [1 - share, share], seed) == 1
    elif pd.api.types.is_datetime64_any_dtype(by):
        held = _latest(by.iloc[rows], share)
    else:
        held = _whole_groups(by.iloc[rows], share, seed)
    return Split(rows[~held], rows[held])


def folds(data: Dataset, n_folds: int, seed: int, groups: pd.Series | None = None) -> list[Split]:
    """Divide the labelled rows into stratified folds, or by size into folds of whole groups."""
    rows = np.flatnonzero(data.annotated)
    if groups is None:
        fold_of = stratify((data.Y.to_numpy() == 1)[rows], [1] * n_folds, seed)
        return [Split(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(n_folds)]
    from sklearn.model_selection import GroupKFold  # Reading a file need not wait for this import.

    codes, distinct = pd.factorize(groups.iloc[rows], use_na_sentinel=False)
    if len(distinct) < n_folds:
        raise DataError(f"{n_folds} folds need as many groups. {data.name} has {len(distinct)}.")
    parts = GroupKFold(n_folds).split(rows, groups=codes)
    return [Split(rows[train], rows[test]) for train, test in parts]


def stratify(Y: ArrayLike, shares: Sequence[float], seed: int) -> NDArray[np.intp]:
    """Give each row a part's number, so that each part has its share of every label.

    This is the iterative stratification of Sechidis, Tsoumakas and Vlahavas (2011), with one
    addition: a part stops taking rows a little past its share, so none ends up empty. `shares` are
    relative: `[1] * 5` makes five folds.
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
    parts = np.full(n_rows, -1, np.intp)
    while left.any():
        label = rng.choice(np.flatnonzero(left == left[left > 0].min()))
        rows = by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]
        rows = rng.permutation(rows[parts[rows] < 0])
        parts[rows] = _deal(len(rows), labels_wanted[:, label], rows_wanted, slack, rng)
        dealt = by_row[rows].tocoo()
        np.subtract.at(labels_wanted, (parts[rows][dealt.row], dealt.col), 1)
        left -= np.bincount(dealt.col, minlength=n_labels)
        rows_wanted -= np.bincount(parts[rows], minlength=len(weights))
    rows = rng.permutation(np.flatnonzero(parts < 0))
    parts[rows] = _deal(len(rows), rows_wanted, rows_wanted, slack, rng)
    return parts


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


def _latest(dates: pd.Series, share: float) -> NDArray[np.bool_]:
    codes, distinct = pd.factorize(dates, sort=True)
    if len(distinct) < 2:
        raise DataError(_too_few(dates, "dates"))
    rows_from = np.bincount(codes[codes >= 0])[::-1].cumsum()[::-1]
    return codes > np.abs(rows_from[1:] - share * len(dates)).argmin()


def _whole_groups(groups: pd.Series, share: float, seed: int) -> NDArray[np.bool_]:
    codes, distinct = pd.factorize(groups, use_na_sentinel=False)
    if len(distinct) < 2:
        raise DataError(_too_few(groups, "groups"))
    sizes = np.bincount(codes)
    held = np.zeros(len(sizes), bool)
    wanted, training = share * len(codes), len(codes)
    for group in np.random.default_rng(seed).permutation(len(sizes)):
        # Take a group if that comes nearer to the share, and leaves something to train on.
        if sizes[group] < min(2 * wanted, training):
            held[group] = True
            wanted -= sizes[group]
            training -= sizes[group]
    if not held.any():
        held[sizes.argmin()] = True
    return held[codes]


def _too_few(by: pd.Series, what: str) -> str:
    column = "The column" if by.name is None else f'"{by.name}"'
    return (
        f"{column} has fewer than two different {what} in the labelled rows. "
        "Choose another column, or hold out rows at random."
    )
