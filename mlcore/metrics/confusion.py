"""Counting the right and wrong predictions, and the formulas that turn those counts into scores."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlcore.metrics.cells import predicted_cells
from mlcore.support.arrays import Flags, Floats


class ConfusionCounts(NamedTuple):
    """True positives, false positives and false negatives, in arrays of any one shape.

    Each formula gives an array of that shape.
    """

    tp: Floats
    fp: Floats
    fn: Floats
    if_empty: float
    """The score where all three are 0. Any other 0/0 scores 0."""

    def precision(self) -> Floats:
        return self._share(self.tp, self.tp + self.fp)

    def recall(self) -> Floats:
        return self._share(self.tp, self.tp + self.fn)

    def f1(self) -> Floats:
        return self._share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def jaccard(self) -> Floats:
        return self._share(self.tp, self.tp + self.fp + self.fn)

    def n_wrong(self) -> Floats:
        return self.fp + self.fn

    def pooled(self) -> "ConfusionCounts":
        """Add the counts up along their last axis."""
        return self._replace(
            tp=self.tp.sum(axis=-1), fp=self.fp.sum(axis=-1), fn=self.fn.sum(axis=-1)
        )

    def _share(self, part: Floats, whole: Floats) -> Floats:
        is_empty = self.tp + self.fp + self.fn == 0
        return np.where(is_empty, self.if_empty, part / np.where(whole, whole, 1))


class Confusion:
    """Predicted label sets beside the true ones. Both have shape (n_rows, n_labels)."""

    def __init__(self, Y: ArrayLike, predicted: ArrayLike, weights: Any = None) -> None:
        self._truth, self._given, self._known, self.weights = predicted_cells(Y, predicted, weights)
        self.n_rows, self.n_labels = self._truth.shape
        if self._known is not None:
            self._given = self._given & self._known
        self._hits = self._truth & self._given

    @cached_property
    def by_label(self) -> ConfusionCounts:
        """Weighted counts, of shape (n_labels,). A label that is never true or given scores 0."""
        tp = label_totals(self._hits, self.weights)
        fp = label_totals(self._given, self.weights) - tp
        fn = label_totals(self._truth, self.weights) - tp
        return ConfusionCounts(tp=tp, fp=fp, fn=fn, if_empty=0.0)

    @cached_property
    def by_row(self) -> ConfusionCounts:
        """Counts of shape (n_rows,). A row that has no label, and is given none, scores 1."""
        tp = self._hits.sum(axis=1)
        fp = self._given.sum(axis=1) - tp
        fn = self._truth.sum(axis=1) - tp
        return ConfusionCounts(tp=tp, fp=fp, fn=fn, if_empty=1.0)

    @cached_property
    def n_known(self) -> Floats:
        """The weight of the rows in which each label is known. Shape (n_labels,)."""
        if self._known is None:
            return np.full(self.n_labels, self.n_rows)
        return label_totals(self._known, self.weights)

    def hamming_losses(self) -> Floats:
        """Return each row's mistakes, scaled so that their mean is the share of wrong cells."""
        if self._known is None:
            return self.by_row.n_wrong() / self.n_labels
        return self.by_row.n_wrong() / np.average(self._known.sum(axis=1), weights=self.weights)

    def macro_average(self, scores: Floats) -> Floats:
        """Average the labels' scores, leaving out any label that is known in no row."""
        return scores[self.n_known > 0].mean()


def label_totals(flags: Flags, weights: Floats | None) -> Floats:
    """Count the rows that are marked in each column, or sum their weights. Shape (n_labels,)."""
    if weights is None:
        return flags.sum(axis=0)
    return np.einsum("r,rl->l", weights, flags)  # Unlike `@`, it copies no flags into floats.
