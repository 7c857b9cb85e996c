"""Binary relevance for the ranking loss."""

import numpy as np

from mlcore.learners.numeric import LogisticPerLabel
from mlcore.learners.preprocessing import Matrix
from mlcore.learners.probabilistic.decider import Decider
from mlcore.support.arrays import Flags


class RankBR(Decider, LogisticPerLabel):
    """A logistic regression for each label, on rows weighted so that its scores rank labels best.

    `predict_proba` gives those scores. The objective only sets the threshold of `predict`.
    """

    def _needs_tuning(self) -> bool:
        return True  # Weighted scores are not probabilities, so a half means nothing.

    def _fit(self, X: Matrix, Y: Flags) -> None:
        # The ranking loss shares a row's worth among its pairs of a true and a false label.
        n_pairs = Y.sum(axis=1) * (~Y).sum(axis=1)
        if n_pairs.any():
            row_weights = np.divide(1, n_pairs, out=np.zeros(len(Y)), where=n_pairs > 0)
            row_weights /= row_weights.mean()  # That leaves C its usual meaning.
        else:
            row_weights = np.ones(len(Y))
        self._fit_each_label(X, Y, row_weights)
