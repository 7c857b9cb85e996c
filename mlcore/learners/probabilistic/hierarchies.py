"""Trees of logistic models: over the label sets, and over the labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from mlcore.decision import search
from mlcore.decision.thresholds import online_thresholds
from mlcore.decision.trees import Hierarchy, Paths, interleaved
from mlcore.learners.binary import fit_weights
from mlcore.learners.numeric import Ranker
from mlcore.learners.preprocessing import Matrix
from mlcore.learners.probabilistic.clustering import cluster, fork_above
from mlcore.learners.probabilistic.decider import Decider, JointDecider, in_blocks
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.parameters import ABOVE_ZERO, MODEL, declare

if TYPE_CHECKING:  # It needs numba, which the registry must load without.
    from mlcore.learners.probabilistic.node_models import NodeModels

# A generous guess at the numbers that the search holds for each label that it is to find.
_CELLS_PER_TOP_LABEL = 1000


class ClassifierTree(JointDecider):
    """The label sets seen in training are a tree's leaves, and a model at each fork picks a side.

    docs/comparing.md lists the parameters.
    """

    def _fit(self, X: Matrix, Y: Flags) -> None:
        self._label_sets, set_of_row = np.unique(Y, axis=0, return_inverse=True)
        members = sparse.csr_array((np.ones(len(Y)), (set_of_row, np.arange(len(Y)))))
        self._children, rows_below = cluster(members, X, self._seed)
        rows_of_forks = rows_below[len(self._label_sets) :]
        models = (
            fit_weights(X[rows], np.isin(rows, rows_below[right]), self.C)
            for rows, right in zip(rows_of_forks, self._children[:, 1], strict=True)
        )
        self._models = _packed(models, X.shape[1])

    def _tree(self, X: Matrix) -> Hierarchy:
        X = sparse.csr_array(X)
        forks = fork_above(self._children)
        root = len(forks)

        def given_parent(rows: Ints, nodes: Ints) -> Floats:
            if (nodes == root).all():
                return np.ones(len(rows))
            # Other nodes come as pairs of children, and one model serves both.
            goes_right = self._models.probabilities(X, rows[::2], forks[nodes[::2]])
            return interleaved(1 - goes_right, goes_right)

        return Hierarchy(n_rows=X.shape[0], children=self._children, given_parent=given_parent)

    def _sets_of(self, leaves: Paths) -> Flags:
        return self._label_sets[leaves.nodes]

    def _probabilities(self, X: Matrix) -> Floats:
        label_sets = sparse.csr_array(self._label_sets)

        def marginals(block: Matrix) -> Floats:
            return (_leaf_probabilities(self._tree(block)) @ label_sets).clip(0, 1)

        return in_blocks(marginals, X, cells_per_row=len(self._label_sets))

    def model_size(self) -> int:
        return self._models.size


@dataclass(kw_only=True, eq=False, repr=False)
class PLT(Decider, Ranker):
    """A probabilistic label tree. A node's model says whether some label below it is on.

    Prediction passes over unlikely branches, so its time grows slowly with the number of labels.
    With `top_k`, each row gets that many labels, whatever the objective.
    """

    top_k: int | None = declare(MODEL, "Top k", "The labels that each row gets.", None, ABOVE_ZERO)

    def _needs_tuning(self) -> bool:
        return self.top_k is None and super()._needs_tuning()

    def _tune_thresholds(self, probabilities: Floats, truth: Flags) -> Floats:
        if self.objective == "macro_f1":
            return online_thresholds(probabilities, truth)
        return super()._tune_thresholds(probabilities, truth)

    def _fit(self, X: Matrix, Y: Flags) -> None:
        self._children, rows_below = cluster(sparse.csr_array(Y.T), X, self._seed)
        # Each node learns from the rows of its parent, and the root from all rows.
        parents = self._n_labels + fork_above(self._children)
        training_rows = [*(rows_below[parent] for parent in parents), np.arange(len(Y))]
        models = (
            fit_weights(X[rows], np.isin(rows, positive_rows), self.C)
            for rows, positive_rows in zip(training_rows, rows_below, strict=True)
        )
        self._models = _packed(models, X.shape[1])

    def _tree(self, X: Matrix) -> Hierarchy:
        given_parent = partial(self._models.probabilities, sparse.csr_array(X))
        return Hierarchy(n_rows=X.shape[0], children=self._children, given_parent=given_parent)

    def _probabilities(self, X: Matrix) -> Floats:
        return in_blocks(lambda block: _leaf_probabilities(self._tree(block)), X, self._n_labels)

    def _labels(self, X: Matrix) -> Flags:
        chosen = np.zeros((X.shape[0], self._n_labels), bool)
        if self.top_k is None:
            leaves = search.leaves_above(self._tree(X), self._thresholds)
            chosen[leaves.rows, leaves.nodes] = True
        else:
            np.put_along_axis(chosen, self._top_labels(X, self.top_k), True, axis=1)
        return chosen

    def _top_labels(self, X: Matrix, k: int) -> Ints:
        k = min(k, self._n_labels)

        def find(block: Matrix) -> Ints:
            leaves = search.top_leaves(self._tree(block), k)
            by_row_and_rank = np.lexsort((-leaves.probabilities, leaves.rows))
            return leaves.nodes[by_row_and_rank].reshape(-1, k)

        return in_blocks(find, X, cells_per_row=_CELLS_PER_TOP_LABEL * k)

    def model_size(self) -> int:
        return self._models.size


def _packed(models: Iterable[tuple[Floats, float]], n_features: int) -> "NodeModels":
    from mlcore.learners.probabilistic.node_models import NodeModels

    return NodeModels(models, n_features)


def _leaf_probabilities(tree: Hierarchy) -> Floats:
    """Visit every leaf. Shape (n_rows, n_leaves)."""
    leaves = search.leaves_above(tree, np.zeros(tree.n_leaves))
    probabilities = np.zeros((tree.n_rows, tree.n_leaves))
    probabilities[leaves.rows, leaves.nodes] = leaves.probabilities
    return probabilities
