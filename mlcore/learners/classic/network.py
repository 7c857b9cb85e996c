"""BP-MLL: a neural network that learns to rank labels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.utils import check_random_state, gen_batches

from mlcore.learners.numeric import Matrix, NumericLearner
from mlcore.support.parameters import ABOVE_ZERO, MODEL, SEARCH, declare

LEAST_HIDDEN = 10


class Network(NamedTuple):
    inner: NDArray[Any]
    inner_bias: NDArray[Any]
    outer: NDArray[Any]
    outer_bias: NDArray[Any]

    def forward(self, X: Matrix) -> tuple[NDArray[Any], NDArray[Any]]:
        hidden = np.tanh(X @ self.inner + self.inner_bias)
        return hidden, np.tanh(hidden @ self.outer + self.outer_bias)

    def gradient(self, X: Matrix, Y: NDArray[np.bool_]) -> "Network":
        """Differentiate the rows' summed loss: the mean of exp(false − true) over pairs of outputs.

        That mean is the product of a mean over the true labels and one over the false.
        """
        hidden, outputs = self.forward(X)
        true, false = np.exp(-outputs) * Y, np.exp(outputs) * ~Y
        pairs = np.maximum(Y.sum(axis=1) * (~Y).sum(axis=1), 1).astype(outputs.dtype)[:, None]
        slope = (false * true.sum(axis=1)[:, None] - true * false.sum(axis=1)[:, None]) / pairs
        outer = slope * (1 - outputs**2)
        inner = outer @ self.outer.T * (1 - hidden**2)
        return Network(X.T @ inner, inner.sum(axis=0), hidden.T @ outer, outer.sum(axis=0))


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

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        random, X = check_random_state(self.random_state), X.astype(np.float32)
        n_hidden = max(round(self.hidden_share * X.shape[1]), LEAST_HIDDEN)
        parts = []
        for shape in ((X.shape[1], n_hidden), (n_hidden, Y.shape[1])):
            parts += [random.normal(0, shape[0] ** -0.5, shape), np.zeros(shape[1])]
        self._network = network = Network(*(part.astype(np.float32) for part in parts))
        for _ in range(self.epochs):
            order = random.permutation(len(Y))
            for batch in gen_batches(len(Y), self.batch_size):
                rows = order[batch]
                for part, slope in zip(network, network.gradient(X[rows], Y[rows]), strict=True):
                    slope *= self.learning_rate / len(rows)  # noqa: PLW2901
                    part -= slope  # noqa: PLW2901
        outputs = network.forward(X)[1].astype(np.float64)
        self._threshold = Ridge(alpha=1e-3).fit(outputs, best_thresholds(outputs, Y))

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        outputs = self._network.forward(X)[1]
        return expit(4 * (outputs - self._threshold.predict(outputs)[:, None]))

    def model_size(self) -> int:
        return sum(part.size for part in self._network)


def best_thresholds(outputs: NDArray[np.float64], Y: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return the value for each row that parts its true labels from its false ones best."""
    order = np.argsort(outputs, axis=1)
    ranked = np.take_along_axis(outputs, order, axis=1)
    edges = np.column_stack([ranked[:, 0] - 0.2, ranked, ranked[:, -1] + 0.2])
    # Raising the threshold past a true label adds a mistake, and past a false one removes one.
    steps = np.where(np.take_along_axis(Y, order, axis=1), 1, -1)
    below = np.pad(steps, ((0, 0), (1, 0))).cumsum(axis=1).argmin(axis=1)
    rows = np.arange(len(Y))
    return (edges[rows, below] + edges[rows, below + 1]) / 2
