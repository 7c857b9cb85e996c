"""Checking what a metric is given, and dropping the rows that play no part in it.

A *cell* is one label of one row.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from mlcore.data.weights import checked_weights
from mlcore.support.arrays import Flags, Floats
from mlcore.support.errors import DataError

# Work that takes several numbers for each cell is done so many cells at a time, to bound memory.
BLOCK_CELLS = 2**20


class KnownCells(NamedTuple):
    """The rows that have a known label and a weight above 0.

    Arrays have shape (n_rows, n_labels) unless noted.
    """

    truth: Flags
    """An unknown label is off here."""
    answers: NDArray
    """What a model said: whether it gave each label, or each label's score."""
    known: Flags | None
    """None if every label is known, which saves time and memory."""
    weights: Floats | None
    """Shape (n_rows,), scaled to a mean of 1. None if no weights were given."""


def predicted_cells(Y: ArrayLike, predicted: ArrayLike, weights: Any) -> KnownCells:
    return _known_cells(Y, _as_flags(predicted, "predictions"), weights)


def scored_cells(Y: ArrayLike, scores: ArrayLike, weights: Any) -> KnownCells:
    cells = _known_cells(Y, _dense(scores), weights)
    if pd.isna(cells.answers).any():
        raise DataError("The scores have gaps. Give every label of every row a score.")
    return cells


def _known_cells(Y: ArrayLike, answers: NDArray, weights: Any) -> KnownCells:
    truth, known = _truth_and_known(Y)
    if truth.shape != answers.shape:
        raise DataError(
            f"The true labels have shape {truth.shape}, but the predictions {answers.shape}."
        )
    if known is None and weights is None:
        return KnownCells(truth=truth, answers=answers, known=None, weights=None)

    is_kept = np.ones(len(truth), bool) if known is None else np.asarray(known.any(axis=1))
    if weights is not None:
        weights = checked_weights(weights, len(truth))
        is_kept &= weights > 0
        weights = weights[is_kept]
        weights = weights * (len(weights) / (weights.sum() or 1))
    return KnownCells(
        truth=truth[is_kept],
        answers=answers[is_kept],
        known=None if known is None else known[is_kept],
        weights=weights,
    )


def _truth_and_known(Y: ArrayLike) -> tuple[Flags, Flags | None]:
    """Return which labels are on, and which are known, or None if all are."""
    values = _dense(Y)
    if values.dtype.kind not in "biu":  # Flags and whole numbers can hold no gap.
        known = pd.notna(values)
        if not known.all():
            return _as_flags(np.where(known, values, 0), "true labels"), known
    return _as_flags(values, "true labels"), None


def _as_flags(matrix: ArrayLike, what: str) -> Flags:
    """`what` names the matrix in an error."""
    values = _dense(matrix)
    if values.ndim != 2 or not values.shape[1]:
        raise DataError(f"The {what} need a column for each label, but have shape {values.shape}.")
    if values.dtype == bool:
        return values
    is_on = values == 1
    if not (is_on | (values == 0)).all():
        raise DataError(f"The {what} may hold only 0 and 1. Only a true label may be a gap.")
    return is_on


def _dense(matrix: Any) -> NDArray:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)
