"""Probabilistic classifier chains."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from mlcore.decision.trees import Chain, Paths
from mlcore.learners.numeric import Matrix, fit_weights
from mlcore.learners.probabilistic.base import JointDecider
from mlcore.support.arrays import Flags


class PCC(JointDecider):
    """A logistic regression for each label, which also sees the labels before it.

    Their product is a distribution over all label sets. docs/comparing.md lists the parameters.
    """

    def _estimate(self, X: Matrix, Y: Flags) -> None:
        n_features, n_labels = X.shape[1], Y.shape[1]
        both = sparse.hstack([X, Y], format="csr") if sparse.issparse(X) else np.hstack([X, Y])
        weights, self._intercepts = np.zeros((n_labels, both.shape[1])), np.zeros(n_labels)
        for label, y in enumerate(Y.T):
            end = n_features + label
            weights[label, :end], self._intercepts[label] = fit_weights(both[:, :end], y, self.C)
        self._on_features = np.ascontiguousarray(weights[:, :n_features].T)
        self._on_labels = weights[:, n_features:].copy()

    def _margins(self, X: Matrix) -> NDArray:
        return X @ self._on_features + self._intercepts

    def _tree(self, X: Matrix) -> Chain:
        margins = self._margins(X)

        def next_is_on(rows: NDArray, earlier: Flags) -> NDArray:
            label = earlier.shape[1]
            return expit(margins[rows, label] + earlier @ self._on_labels[label, :label])

        return Chain(len(margins), len(self._intercepts), next_is_on)

    def _sets(self, leaves: Paths) -> Flags:
        return leaves.nodes.reshape(-1, len(self._intercepts))

    def _chances(self, X: Matrix) -> NDArray:
        def marginals(rows: Matrix) -> NDArray:
            # A label's mean chance over the draws is steadier than its count, and is never 0.
            drawn = self._sample(rows)
            chances = expit(self._margins(rows)[drawn.rows] + drawn.sets @ self._on_labels.T)
            return drawn.mean(chances).clip(0, 1)

        return self._in_blocks(marginals, X)

    def model_size(self) -> int:
        return int(np.count_nonzero(self._on_features) + np.count_nonzero(self._on_labels))
