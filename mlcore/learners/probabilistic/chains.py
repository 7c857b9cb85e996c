"""Probabilistic classifier chains."""

import numpy as np
from scipy.special import expit

from mlcore.decision.trees import Chain, Paths
from mlcore.learners.binary import fit_weights
from mlcore.learners.preprocessing import Matrix, with_extra_columns
from mlcore.learners.probabilistic.decider import JointDecider
from mlcore.support.arrays import Flags, Floats, Ints


class PCC(JointDecider):
    """A logistic regression for each label, which also sees the labels before it.

    Their product is a distribution over all label sets. docs/comparing.md lists the parameters.
    """

    def _fit(self, X: Matrix, Y: Flags) -> None:
        n_features = X.shape[1]
        inputs = with_extra_columns(X, Y)
        weights = np.zeros((self._n_labels, inputs.shape[1]))
        self._intercepts = np.zeros(self._n_labels)
        for label, y in enumerate(Y.T):
            seen = slice(n_features + label)
            weights[label, seen], self._intercepts[label] = fit_weights(inputs[:, seen], y, self.C)
        self._feature_weights = np.ascontiguousarray(weights[:, :n_features].T)
        """Shape (n_features, n_labels)."""
        self._label_weights = weights[:, n_features:].copy()
        """Shape (n_labels, n_labels). A label's row has the weights of those before it."""

    def _feature_margins(self, X: Matrix) -> Floats:
        """Return each label's log odds if all before it are off. Shape (n_rows, n_labels)."""
        return X @ self._feature_weights + self._intercepts

    def _tree(self, X: Matrix) -> Chain:
        margins = self._feature_margins(X)

        def next_is_on(rows: Ints, earlier_labels: Flags) -> Floats:
            label = earlier_labels.shape[1]
            from_labels = earlier_labels @ self._label_weights[label, :label]
            return expit(margins[rows, label] + from_labels)

        return Chain(n_rows=X.shape[0], n_labels=self._n_labels, next_is_on=next_is_on)

    def _sets_of(self, leaves: Paths) -> Flags:
        return leaves.nodes.reshape(-1, self._n_labels)

    def _probabilities(self, X: Matrix) -> Floats:
        def marginals(block: Matrix) -> Floats:
            # A label's mean probability over the draws is steadier than its count, and is never 0.
            drawn = self._sample(block)
            margins = self._feature_margins(block)[drawn.rows] + drawn.sets @ self._label_weights.T
            return drawn.mean(expit(margins)).clip(0, 1)

        return self._in_blocks(marginals, X)

    def model_size(self) -> int:
        return int(np.count_nonzero(self._feature_weights) + np.count_nonzero(self._label_weights))
