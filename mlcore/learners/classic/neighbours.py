"""ML-kNN: a row's labels from those of its nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import NearestNeighbors

from mlcore.learners.numeric import NumericLearner
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.errors import DataError
from mlcore.support.parameters import ABOVE_ZERO, MODEL, declare


@dataclass(kw_only=True, eq=False, repr=False)
class MLkNN(NumericLearner):
    """Bayes's rule on how many of a row's `k` neighbours have a label (Zhang and Zhou 2007)."""

    k: int = declare(MODEL, "Neighbours", "How many of the nearest rows count.", 10, ABOVE_ZERO)
    smoothing: float = declare(MODEL, "Smoothing", "Is added to each count.", 1.0, ABOVE_ZERO)

    def _fit_copies(self, X: Matrix, Y: Flags, originals: Ints) -> None:
        if len(np.unique(originals)) < len(Y):
            raise DataError(
                "ML-kNN counts neighbours, and cannot weigh rows. Leave the weights out, or use "
                "another learner."
            )
        self._fit(X, Y)

    def _fit(self, X: Matrix, Y: Flags) -> None:
        if len(Y) < 2:
            raise DataError("ML-kNN needs neighbours, but there is only 1 sample.")
        k = min(self.k, len(Y) - 1)
        self._index = NearestNeighbors(n_neighbors=k).fit(X)
        self._Y = Y
        self._n_stored_values = int(X.size)
        counts = self._neighbours_with_label(None)

        def joint(is_on_side: Flags) -> Floats:
            """Return P(side, count), up to a factor. Shape (k + 1, n_labels)."""
            n_rows = [(is_on_side & (counts == count)).sum(axis=0) for count in range(k + 1)]
            by_count = np.array(n_rows) + self.smoothing
            prior = is_on_side.sum(axis=0) + self.smoothing
            return prior * by_count / by_count.sum(axis=0)

        on, off = joint(Y), joint(~Y)
        self._probability_by_count = on / (on + off)

    def _neighbours_with_label(self, X: Matrix | None) -> Ints:
        """Count each label among each row's neighbours. Shape (n_rows, n_labels).

        None stands for the training rows, none of which is then a neighbour of itself.
        """
        neighbours = self._index.kneighbors(X, return_distance=False)
        counts = np.zeros((len(neighbours), self._Y.shape[1]), np.int32)
        for nth_neighbours in neighbours.T:
            counts += self._Y[nth_neighbours]
        return counts

    def _probabilities(self, X: Matrix) -> Floats:
        counts = self._neighbours_with_label(X)
        return np.take_along_axis(self._probability_by_count, counts, axis=0)

    def model_size(self) -> int:
        return self._n_stored_values
