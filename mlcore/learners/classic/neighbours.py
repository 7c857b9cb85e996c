"""ML-kNN."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from mlcore.learners.numeric import Matrix, NumericLearner
from mlcore.support.errors import DataError
from mlcore.support.parameters import ABOVE_ZERO, MODEL, declare


@dataclass(kw_only=True, eq=False, repr=False)
class MLkNN(NumericLearner):
    """Bayes's rule on how many of a row's `k` neighbours have a label (Zhang and Zhou 2007)."""

    k: int = declare(MODEL, "Neighbours", "How many of the nearest rows count.", 10, ABOVE_ZERO)
    smoothing: float = declare(MODEL, "Smoothing", "Is added to each count.", 1.0, ABOVE_ZERO)

    def _fit_copies(self, X: Matrix, Y: NDArray[np.bool_], originals: NDArray[np.intp]) -> None:
        if originals[-1] + 1 < len(Y):
            raise DataError(
                "ML-kNN counts neighbours, and cannot weigh rows. Leave the weights out, or use "
                "another learner."
            )
        self._fit(X, Y)

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        if len(Y) < 2:
            raise DataError("ML-kNN needs neighbours, but there is only 1 sample.")
        k = min(self.k, len(Y) - 1)
        self._index, self._Y, self._stored = NearestNeighbors(n_neighbors=k).fit(X), Y, X.size
        counts = self._counts(None)

        def joint(side: NDArray[np.bool_]) -> NDArray[np.float64]:
            """Return P(side, count), by count and label."""
            seen = np.array([(side & (counts == count)).sum(axis=0) for count in range(k + 1)])
            smoothed = seen + self.smoothing
            return (side.sum(axis=0) + self.smoothing) * smoothed / smoothed.sum(axis=0)

        on, off = joint(Y), joint(~Y)
        self._posterior = on / (on + off)

    def _counts(self, X: Matrix | None) -> NDArray[np.int32]:
        """Count each label among the neighbours. For None, among each training row's others."""
        neighbours = self._index.kneighbors(X, return_distance=False)
        counts = np.zeros((len(neighbours), self._Y.shape[1]), np.int32)
        for nth in neighbours.T:
            counts += self._Y[nth]
        return counts

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        return np.take_along_axis(self._posterior, self._counts(X), axis=0)

    def model_size(self) -> int:
        return int(self._stored)
