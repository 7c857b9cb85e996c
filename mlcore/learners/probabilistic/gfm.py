"""Estimating just what the general F-measure maximiser (GFM) needs to know."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.dummy import DummyClassifier

from mlcore.decision.f_measure import gfm, gfm_independent
from mlcore.learners.base import declare_objective
from mlcore.learners.binary import BinaryModel, fit_weights, logistic, size_of
from mlcore.learners.preprocessing import Matrix, with_extra_columns
from mlcore.learners.probabilistic.decider import Decider, ExactDecisions, in_blocks
from mlcore.support.arrays import Flags, Floats
from mlcore.support.parameters import MODEL, declare


class _LabelsBySize:
    """Estimates P(a label is on, and s labels are on in all) as P(s) times P(the label | s).

    One multinomial regression gives P(s). Each label has a logistic regression with an intercept
    for each s. A multinomial regression for each label would have as many times the weights as
    there are sizes: it is several times slower, and no more accurate.
    """

    def __init__(self, X: Matrix, Y: Flags, C: float) -> None:  # noqa: N803
        sizes = Y.sum(axis=1)
        self._size_model = logistic(C) if np.ptp(sizes) else DummyClassifier()
        self._size_model.fit(X, sizes)
        self._sizes = np.unique(sizes[sizes > 0])

        # A row without labels says nothing about which labels the others have.
        rows = np.flatnonzero(sizes)
        inputs = with_extra_columns(X[rows], np.equal.outer(sizes[rows], self._sizes))
        weights, intercepts = zip(*(fit_weights(inputs, y, C) for y in Y[rows].T), strict=True)
        self._feature_weights, size_weights = np.hsplit(np.array(weights), [X.shape[1]])
        self._intercepts = np.array(intercepts)[:, np.newaxis] + size_weights
        """Shape (n_labels, n_sizes), for the `_sizes` that were seen."""

    @property
    def cells_per_row(self) -> int:
        return len(self._intercepts) * (self._sizes.max(initial=0) + 1)

    @property
    def n_weights(self) -> int:
        is_constant = isinstance(self._size_model, DummyClassifier)
        for_sizes = 0 if is_constant else size_of(self._size_model)
        return for_sizes + int(np.count_nonzero(self._feature_weights))

    def probabilities(self, X: Matrix) -> tuple[Floats, Floats]:
        """Return the two arguments of `gfm`. Shapes (n_rows, n_labels, n_sizes) and (n_rows,)."""
        largest = self._sizes.max(initial=0)
        of_size = np.zeros((X.shape[0], largest + 1))
        of_size[:, self._size_model.classes_] = self._size_model.predict_proba(X)
        margins = X @ self._feature_weights.T
        given_size = expit(margins[:, :, np.newaxis] + self._intercepts)
        by_size = np.zeros((*margins.shape, largest))
        by_size[:, :, self._sizes - 1] = given_size * of_size[:, np.newaxis, self._sizes]
        return by_size, of_size[:, 0]


@dataclass(kw_only=True, eq=False, repr=False)
class GFM(Decider):
    """Predicts the labels with the best expected F1 for each row.

    It estimates how many labels a row has, and whether each label is among that many. With
    `independent` it estimates each label alone, and takes them to be independent given the
    features.
    """

    objective: str = declare_objective("example_f1")
    independent: bool = declare(MODEL, "Independent", "Take the labels to be independent.", False)

    def _exact_decisions(self) -> ExactDecisions:
        return {"example_f1": self._best_for_f1, "jaccard": self._best_for_f1}

    def _fit(self, X: Matrix, Y: Flags) -> None:
        if self.independent:
            self._per_label = [BinaryModel(logistic(self.C), X, y) for y in Y.T]
        else:
            self._joint = _LabelsBySize(X, Y, self.C)

    def _best_for_f1(self, X: Matrix) -> Flags:
        if self.independent:
            return gfm_independent(self._probabilities(X))

        def decide(block: Matrix) -> Flags:
            return gfm(*self._joint.probabilities(block))

        return in_blocks(decide, X, self._joint.cells_per_row)

    def _probabilities(self, X: Matrix) -> Floats:
        if self.independent:
            return np.column_stack([model.probabilities(X) for model in self._per_label])

        def marginals(block: Matrix) -> Floats:
            by_size, _ = self._joint.probabilities(block)
            return by_size.sum(axis=2).clip(0, 1)

        return in_blocks(marginals, X, self._joint.cells_per_row)

    def model_size(self) -> int:
        if self.independent:
            return sum(model.size for model in self._per_label)
        return self._joint.n_weights
