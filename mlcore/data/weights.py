"""Rows that count for more than others. Learners count rows, so they see a heavy one repeated."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.frames import as_pandas
from mlcore.support.errors import DataError

MEAN_COPIES, FEW_COPIES, MOST_COPIES = 4, 20_000, 200_000
WHAT_A_WEIGHT_IS = "A weight is a number of 0 or more, and 0 leaves the row out."


def is_weight(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.isfinite(values) & (values >= 0)


def checked_weights(given: Any, n_rows: int) -> NDArray[np.float64]:
    try:
        weights = np.asarray(as_pandas(given), np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"The weights must be numbers: {error}") from error
    if weights.shape != (n_rows,):
        raise DataError(f"There are {n_rows} rows, but the weights have shape {weights.shape}.")
    if not (fine := is_weight(weights)).all():
        row = fine.argmin()
        raise DataError(f"The weight of row {row + 1} is {weights[row]:g}. {WHAT_A_WEIGHT_IS}")
    return weights


def design_effect(weights: NDArray[Any]) -> float:
    """Return how many times the variance of a share is that under equal weights (Kish, 1965)."""
    shares = weights[weights > 0] / (weights.sum() or 1)
    return max(1.0, float(len(shares) * (shares @ shares)))


def repeated(rows: NDArray[np.intp], weights: NDArray[np.float64] | None) -> NDArray[np.intp]:
    """List each of some rows as often as its weight says.

    Small multiples of the least weight are kept exactly. Other weights are shared out in whole
    copies, whose total up to any row is off by less than one.
    """
    if weights is None:
        return rows
    if not len(rows := rows[weights[rows] > 0]):
        raise DataError("Every labelled row has a weight of zero, so there is nothing to train on.")
    shares = weights[rows] / weights[rows].max()
    total = max(len(rows), min(MEAN_COPIES * len(rows), MOST_COPIES))
    if shares.sum() <= max(total, FEW_COPIES) * shares.min():
        counts = shares / shares.min()
        if np.allclose(counts, counts.round(), rtol=1e-6):
            return rows.repeat(counts.round().astype(int))
    ends = (total * shares.cumsum() / shares.sum()).round(6).round()
    return rows.repeat(np.diff(ends, prepend=0).astype(int))


def copies_of_each(repeated_rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return how often each of the listed rows is in the list. Shape (n_listed,).

    The mean over some of them is Σw² / Σw: how many are as much evidence as one row (Kish, 1965).
    """
    return np.bincount(repeated_rows)[repeated_rows]
