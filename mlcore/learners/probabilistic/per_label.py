"""A model for each label, trained for what the F-measure or a ranking needs to know."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.dummy import DummyClassifier

from mlcore.decision.f_measure import gfm
from mlcore.learners.numeric import (
    Binary,
    LogisticPerLabel,
    Matrix,
    fit_weights,
    logistic,
    model_size,
)
from mlcore.learners.probabilistic.base import Decider, declare_objective, in_blocks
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
        has_size = np.equal.outer(sizes[rows], self._sizes)
        if sparse.issparse(X):
            inputs = sparse.hstack([X[rows], has_size], format="csr")
        else:
            inputs = np.hstack([X[rows], has_size])
        weights, intercepts = zip(*(fit_weights(inputs, y, C) for y in Y[rows].T), strict=True)
        self._feature_weights, size_weights = np.hsplit(np.array(weights), [X.shape[1]])
        self._intercepts = np.array(intercepts)[:, np.newaxis] + size_weights

    @property
    def cells_per_row(self) -> int:
        return len(self._intercepts) * (self._sizes.max(initial=0) + 1)

    @property
    def n_weights(self) -> int:
        is_constant = isinstance(self._size_model, DummyClassifier)
        for_sizes = 0 if is_constant else model_size(self._size_model)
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

    def _exact_rules(self) -> dict[str, Callable[[Matrix], Flags]]:
        rule = self._best_if_independent if self.independent else self._best_for_f1
        return {"example_f1": rule, "jaccard": rule}

    def _estimate(self, X: Matrix, Y: Flags) -> None:
        if self.independent:
            self._per_label = [Binary(logistic(self.C), X, y) for y in Y.T]
        else:
            self._joint = _LabelsBySize(X, Y, self.C)

    def _best_for_f1(self, X: Matrix) -> Flags:
        def decide(block: Matrix) -> Flags:
            return gfm(*self._joint.probabilities(block))

        return in_blocks(decide, X, self._joint.cells_per_row)

    def _chances(self, X: Matrix) -> Floats:
        if self.independent:
            return np.column_stack([model.chances(X) for model in self._per_label])

        def marginals(block: Matrix) -> Floats:
            by_size, _ = self._joint.probabilities(block)
            return by_size.sum(axis=2).clip(0, 1)

        return in_blocks(marginals, X, self._joint.cells_per_row)

    def model_size(self) -> int:
        if self.independent:
            return sum(model.size for model in self._per_label)
        return self._joint.n_weights


class RankBR(Decider, LogisticPerLabel):
    """A logistic regression for each label, on rows weighted so that its scores rank labels best.

    `predict_proba` gives those scores. The objective only sets the threshold of `predict`.
    """

    def _needs_tuning(self) -> bool:
        return True  # Weighted scores are not chances, so a half means nothing.

    def _estimate(self, X: Matrix, Y: Flags) -> None:
        pairs = Y.sum(axis=1) * (~Y).sum(axis=1)
        weights = np.divide(1, pairs, out=np.zeros(len(Y)), where=pairs > 0)
        # A mean of 1 leaves C its usual meaning. With nothing to rank, all rows count alike.
        weights = weights / weights.mean() if pairs.any() else np.ones(len(Y))
        self._fit_each(X, Y, weights)
