"""Calibrated label ranking."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.numeric import Binary, Matrix


class CLR(TreeLearner):
    """A tree for each pair of labels votes for one of the two (Fürnkranz and others 2008).

    A virtual label stands between the true and the false ones, and plays each label too. A label is
    predicted if it gets as many votes as the virtual one. Its chance is its lead, scaled to 0..1.
    """

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        tree, virtual = self._tree(), Y.shape[1]
        self._duels = {(label, virtual): Binary(tree, X, y) for label, y in enumerate(Y.T)}
        for first, second in combinations(range(virtual), 2):
            if len(rows := np.flatnonzero(Y[:, first] != Y[:, second])):
                self._duels[first, second] = Binary(tree, X[rows], Y[rows, first])

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        n_labels = len(self.classes_)
        # Wins less losses. Two labels that never differed in training draw.
        balance = np.zeros((n_labels + 1, X.shape[0]))
        for (first, second), model in self._duels.items():
            margin = 2 * model.chances(X) - 1
            # All the margins together stay under half a vote: they only order labels that tie.
            result = np.sign(margin) + margin / (4 * n_labels + 2)
            balance[first] += result
            balance[second] -= result
        return 0.5 + (balance[:-1] - balance[-1] + 0.5).T / (4 * n_labels + 2)

    def model_size(self) -> int:
        return sum(model.size for model in self._duels.values())
