"""Calibrated label ranking."""

from itertools import combinations

import numpy as np

from mlcore.learners.binary import BinaryModel
from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats


class CLR(TreeLearner):
    """A tree for each pair of labels votes for one of the two (Fürnkranz and others 2008).

    A virtual label stands between the true and the false ones, and plays each label too. A label is
    predicted if it gets as many votes as the virtual one. Its lead, scaled to 0..1, stands in for
    its probability.
    """

    def _fit(self, X: Matrix, Y: Flags) -> None:
        tree = self._new_tree()
        self._n_labels = Y.shape[1]
        virtual_label = self._n_labels
        self._duels = {
            (label, virtual_label): BinaryModel(tree, X, y) for label, y in enumerate(Y.T)
        }
        for first, second in combinations(range(self._n_labels), 2):
            rows = np.flatnonzero(Y[:, first] != Y[:, second])
            if len(rows):  # Two labels that never differ have no tree, and draw.
                self._duels[first, second] = BinaryModel(tree, X[rows], Y[rows, first])

    def _probabilities(self, X: Matrix) -> Floats:
        # One label can lead another by under half of this, in either direction.
        span = 4 * self._n_labels + 2
        wins_less_losses = np.zeros((self._n_labels + 1, X.shape[0]))
        for (first, second), model in self._duels.items():
            margin = 2 * model.probabilities(X) - 1
            # All the margins together stay under half a vote: they only order labels that tie.
            result = np.sign(margin) + margin / span
            wins_less_losses[first] += result
            wins_less_losses[second] -= result
        # With half a vote more, a label that ties with the virtual one is predicted.
        leads = wins_less_losses[:-1] - wins_less_losses[-1] + 0.5
        return 0.5 + leads.T / span

    def model_size(self) -> int:
        return sum(model.size for model in self._duels.values())
