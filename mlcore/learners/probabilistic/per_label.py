"""A model for each label, trained for what the F-measure or a ranking needs to know."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier

from mlcore.decision.f_measure import gfm
from mlcore.learners.numeric import Binary, LogisticPerLabel, Matrix, logistic, model_size
from mlcore.learners.probabilistic.base import Decider, declare_objective, in_blocks
from mlcore.support.arrays import Flags
from mlcore.support.parameters import MODEL, declare


@dataclass(kw_only=True, eq=False, repr=False)
class GFM(Decider):
    """Predicts the labels with the best expected F1 for each row.

    Each label's multinomial model says whether it is on, and among how many. With `independent`
    it says only whether it is on, and the labels are taken to be independent given the features.
    """

    objective: str = declare_objective("example_f1")
    independent: bool = declare(MODEL, "Independent", "Take the labels to be independent.", False)

    def _exact_rules(self) -> dict[str, Callable[[Matrix], Flags]]:
        rule = self._best_if_independent if self.independent else self._best_for_f1
        return {"example_f1": rule, "jaccard": rule}

    def _estimate(self, X: Matrix, Y: Flags) -> None:
        sizes = np.ones(len(Y), int) if self.independent else Y.sum(axis=1)
        self._n_sizes = int(sizes.max())
        self._empty = Binary(logistic(self.C), X, sizes == 0)
        self._models: list[Any] = []
        for y in Y.T:
            target = y * sizes
            model = logistic(self.C) if np.ptp(target) else DummyClassifier()
            self._models.append(model.fit(X, target))

    def _best_for_f1(self, X: Matrix) -> Flags:
        def decide(rows: Matrix) -> Flags:
            by_size = np.zeros((rows.shape[0], len(self._models), self._n_sizes + 1))
            for label, model in enumerate(self._models):
                by_size[:, label, model.classes_] = model.predict_proba(rows)
            return gfm(by_size[:, :, 1:], self._empty.chances(rows))

        return in_blocks(decide, X, len(self._models) * (self._n_sizes + 1))

    def _chances(self, X: Matrix) -> NDArray:
        on = [model.predict_proba(X) @ (model.classes_ > 0) for model in self._models]
        return np.column_stack(on).clip(0, 1)

    def model_size(self) -> int:
        fitted = (model for model in self._models if len(model.classes_) > 1)
        return self._empty.size + sum(map(model_size, fitted))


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
