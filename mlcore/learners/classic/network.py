"""BP-MLL: a neural network that learns to rank labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.utils import check_random_state, gen_batches

from mlcore.learners.numeric import NumericLearner
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats
from mlcore.support.parameters import ABOVE_ZERO, MODEL, SEARCH, declare

# A share of a few inputs would be too few units to learn anything.
LEAST_HIDDEN_UNITS = 10
# The thresholds are fitted by least squares. This only keeps that solvable where outputs are equal.
_THRESHOLD_RIDGE = 1e-3
# A row with no true label, or no false one, has its threshold half this far beyond its outputs.
_OUTER_GAP = 0.2
# The network gives no probabilities. With this slope, their stand-in rises as fast as an output
# does at the threshold.
_LOGITS_PER_OUTPUT = 4


class Network(NamedTuple):
    """The weights of two tanh layers, or a gradient with respect to them."""

    hidden_weights: Floats
    """Shape (n_features, n_hidden)."""
    hidden_biases: Floats
    output_weights: Floats
    """Shape (n_hidden, n_labels)."""
    output_biases: Floats

    @classmethod
    def at_random(
        cls, n_features: int, n_hidden: int, n_labels: int, random: np.random.RandomState
    ) -> "Network":
        def weights(n_inputs: int, n_units: int) -> Floats:
            return random.normal(0, n_inputs**-0.5, (n_inputs, n_units)).astype(np.float32)

        return cls(
            hidden_weights=weights(n_features, n_hidden),
            hidden_biases=np.zeros(n_hidden, np.float32),
            output_weights=weights(n_hidden, n_labels),
            output_biases=np.zeros(n_labels, np.float32),
        )

    def forward(self, X: Matrix) -> tuple[Floats, Floats]:
        """Return both layers' values, of shapes (n_rows, n_hidden) and (n_rows, n_labels)."""
        hidden = np.tanh(X @ self.hidden_weights + self.hidden_biases)
        return hidden, np.tanh(hidden @ self.output_weights + self.output_biases)

    def gradient(self, X: Matrix, Y: Flags) -> "Network":
        """Differentiate the rows' summed loss: the mean of exp(false − true) over pairs of outputs.

        That mean is the product of a mean over the true labels and one over the false.
        """
        hidden, outputs = self.forward(X)
        of_true = np.exp(-outputs) * Y
        of_false = np.exp(outputs) * ~Y
        sum_of_true = of_true.sum(axis=1, keepdims=True)
        sum_of_false = of_false.sum(axis=1, keepdims=True)
        n_pairs = Y.sum(axis=1, keepdims=True) * (~Y).sum(axis=1, keepdims=True)
        n_pairs = n_pairs.clip(1).astype(outputs.dtype)
        loss_slopes = (of_false * sum_of_true - of_true * sum_of_false) / n_pairs

        output_deltas = loss_slopes * (1 - outputs**2)
        hidden_deltas = output_deltas @ self.output_weights.T * (1 - hidden**2)
        return Network(
            hidden_weights=X.T @ hidden_deltas,
            hidden_biases=hidden_deltas.sum(axis=0),
            output_weights=hidden.T @ output_deltas,
            output_biases=output_deltas.sum(axis=0),
        )

    def descend(self, X: Matrix, Y: Flags, learning_rate: float) -> None:
        """Take a step against some rows' mean gradient, in place."""
        for weights, slopes in zip(self, self.gradient(X, Y), strict=True):
            slopes[...] *= learning_rate / len(Y)
            weights[...] -= slopes


@dataclass(kw_only=True, eq=False, repr=False)
class BPMLL(NumericLearner):
    """One hidden layer under a pairwise ranking loss (Zhang and Zhou 2006).

    It has `hidden_share` as many hidden units as inputs, and at least 10. A step follows the mean
    gradient of `batch_size` rows. A row's threshold is a linear function of its outputs.
    """

    hidden_share: float = declare(MODEL, "Hidden share", "Units for each input.", 0.2, ABOVE_ZERO)
    learning_rate: float = declare(SEARCH, "Learning rate", "A step's length.", 0.05, ABOVE_ZERO)
    epochs: int = declare(SEARCH, "Epochs", "Passes over the rows.", 100, ABOVE_ZERO)
    batch_size: int = declare(SEARCH, "Batch size", "The rows behind each step.", 32, ABOVE_ZERO)

    def _fit(self, X: Matrix, Y: Flags) -> None:
        random = check_random_state(self.random_state)
        X = X.astype(np.float32)
        n_hidden = max(round(self.hidden_share * X.shape[1]), LEAST_HIDDEN_UNITS)
        self._network = Network.at_random(X.shape[1], n_hidden, Y.shape[1], random)
        for _ in range(self.epochs):
            order = random.permutation(len(Y))
            for batch in gen_batches(len(Y), self.batch_size):
                rows = order[batch]
                self._network.descend(X[rows], Y[rows], self.learning_rate)

        _, outputs = self._network.forward(X)
        outputs = outputs.astype(np.float64)
        self._threshold_model = Ridge(alpha=_THRESHOLD_RIDGE)
        self._threshold_model.fit(outputs, separating_thresholds(outputs, Y))

    def _probabilities(self, X: Matrix) -> Floats:
        _, outputs = self._network.forward(X)
        thresholds = self._threshold_model.predict(outputs)
        return expit(_LOGITS_PER_OUTPUT * (outputs - thresholds[:, np.newaxis]))

    def model_size(self) -> int:
        return sum(weights.size for weights in self._network)


def separating_thresholds(outputs: Floats, Y: Flags) -> Floats:
    """Return the value that best parts each row's true labels from its false ones.

    Both arguments have shape (n_rows, n_labels), and the result (n_rows,).
    """
    order = np.argsort(outputs, axis=1)
    rising = np.take_along_axis(outputs, order, axis=1)
    edges = np.column_stack([rising[:, 0] - _OUTER_GAP, rising, rising[:, -1] + _OUTER_GAP])
    # Raising the threshold past a true label adds a mistake, and past a false one removes one.
    changes = np.where(np.take_along_axis(Y, order, axis=1), 1, -1)
    extra_mistakes = np.pad(changes, ((0, 0), (1, 0))).cumsum(axis=1)
    n_below = extra_mistakes.argmin(axis=1)
    rows = np.arange(len(Y))
    return (edges[rows, n_below] + edges[rows, n_below + 1]) / 2
