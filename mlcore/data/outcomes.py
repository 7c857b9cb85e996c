"""Telling when a table's labels are really one outcome: a class, or a grade."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

OutcomeKind = Literal["labels", "classes", "grades"]

AT_LEAST = " ≥ "
"""Stands between a column and a grade in the name of a label."""


def outcome_of(
    labels: Sequence[str], Y: NDArray[np.bool_], known: NDArray[np.bool_]
) -> OutcomeKind:
    """Classes are labels of which each row has exactly one. Grades go from the lowest up."""
    if len(labels) < 2:
        return "labels"
    stems = {name.partition(AT_LEAST)[:2] for name in labels}
    if len(stems) == 1 and not (Y[:, 1:] & ~Y[:, :-1] & known[:, :-1]).any():
        return "grades"
    return "classes" if (Y.sum(axis=1) == 1).all() and known.all() else "labels"


def with_lower_grades(values: NDArray) -> NDArray:
    """Raise each grade's flag or probability to that of any higher one. It is rows x grades."""
    return np.maximum.accumulate(values[:, ::-1], axis=1)[:, ::-1]
