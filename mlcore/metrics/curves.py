"""How well each label's scores put the rows that have it before those that don't."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore.metrics.cells import scored_cells
from mlcore.metrics.uncertainty import ratio
from mlcore.support.arrays import Flags, Floats


class Curves:
    """Each label's ROC and precision-recall curves. `Y` and `scores` have shape (n_rows, n_labels).

    A label that all rows have, or none, has no curves and is left out.
    """

    # The rows' weights are spent on the curves. In the mean of their areas, each label counts once.
    weights = None

    def __init__(self, Y: ArrayLike, scores: ArrayLike, weights: Any = None) -> None:
        truth, scores, known, weights = scored_cells(Y, scores, weights)
        self.n_rows, n_labels = truth.shape
        if weights is None:
            weights = np.ones(self.n_rows)
        areas = []
        for label in range(n_labels):
            rows = slice(None) if known is None else known[:, label]
            has_label = truth[rows, label]
            if has_label.any() and not has_label.all():
                areas.append(_areas(has_label, scores[rows, label].astype(float), weights[rows]))
        self.roc_areas, self.precision_recall_areas = np.reshape(areas, (-1, 2)).T


def roc_area(positives: Floats, negatives: Floats) -> Floats:
    """Return how often a row with the label outranks a row without it. A tie counts half.

    Along their last axis, the arrays hold the weight of those rows at each score, from the highest
    down. The result is NaN if either kind of row is lacking.
    """
    positives_above = positives.cumsum(axis=-1) - positives / 2
    n_pairs = positives.sum(axis=-1) * negatives.sum(axis=-1)
    return ratio((negatives * positives_above).sum(axis=-1), n_pairs)


def _precision_recall_area(positives: Floats, negatives: Floats) -> float:
    """Return the mean precision over the rows with the label. Both arrays have shape (n_steps,)."""
    hits, false_alarms = positives.cumsum(), negatives.cumsum()
    return positives @ (hits / (hits + false_alarms)) / hits[-1]


def _areas(has_label: Flags, scores: Floats, weights: Floats) -> tuple[float, float]:
    """Return the areas under one label's two curves. Each array has shape (n_rows,)."""
    # Rows with equal scores pass a cut-off together, so they are one step of a curve.
    _, steps = np.unique(-scores, return_inverse=True)
    positives = np.bincount(steps, weights * has_label)
    negatives = np.bincount(steps, weights * ~has_label)
    return float(roc_area(positives, negatives)), _precision_recall_area(positives, negatives)
