"""Trees of logistic models: over the label sets, and over the labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from mlcore.decision import search
from mlcore.decision.thresholds import online_thresholds
from mlcore.decision.trees import Hierarchy, Paths
from mlcore.learners.numeric import Matrix, Ranker, fit_weights
from mlcore.learners.probabilistic.base import Decider, JointDecider, in_blocks
from mlcore.support.arrays import Flags
from mlcore.support.parameters import ABOVE_ZERO, MODEL, declare

CLUSTERING_ROUNDS = 8


class ClassifierTree(JointDecider):
    """The label sets seen in training are a tree's leaves, and a model at each fork picks a side.

    docs/comparing.md lists the parameters.
    """

    def _estimate(self, X: Matrix, Y: Flags) -> None:
        self._label_sets, own = np.unique(Y, axis=0, return_inverse=True)
        members = sparse.csr_array((np.ones(len(Y)), (own, np.arange(len(Y)))))
        self._children, below = _cluster(members, X, self._seed)
        forks = (
            fit_weights(X[below[fork]], np.isin(below[fork], below[right]), self.C)
            for fork, (_, right) in enumerate(self._children, len(self._label_sets))
        )
        self._models = _packed(forks, X.shape[1])

    def _tree(self, X: Matrix) -> Hierarchy:
        X, places = sparse.csr_array(X), self._children.ravel().argsort()

        def given_parent(rows: NDArray, nodes: NDArray) -> NDArray:
            if (nodes == len(places)).all():  # The root.
                return np.ones(len(rows))
            right = self._models.chances(X, rows[::2], places[nodes[::2]] // 2)
            return np.column_stack([1 - right, right]).ravel()

        return Hierarchy(X.shape[0], self._children, given_parent)

    def _sets(self, leaves: Paths) -> Flags:
        return self._label_sets[leaves.nodes]

    def _chances(self, X: Matrix) -> NDArray:
        sets = sparse.csr_array(self._label_sets)
        chances = in_blocks(lambda rows: _all_leaves(self._tree(rows)) @ sets, X, sets.shape[0])
        return chances.clip(0, 1)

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

    def _tuned(self, chances: NDArray, Y: Flags) -> NDArray:
        return (online_thresholds if self.objective == "macro_f1" else super()._tuned)(chances, Y)

    def _estimate(self, X: Matrix, Y: Flags) -> None:
        self._children, below = _cluster(sparse.csr_array(Y.T), X, self._seed)
        # Each node learns from the rows of its parent, and the root from all rows.
        forks = self._children.ravel().argsort() // 2 + Y.shape[1]
        given = [*(below[fork] for fork in forks), np.arange(len(Y))]
        models = (
            fit_weights(X[rows], np.isin(rows, own), self.C)
            for rows, own in zip(given, below, strict=True)
        )
        self._models = _packed(models, X.shape[1])

    def _tree(self, X: Matrix) -> Hierarchy:
        X = sparse.csr_array(X)
        return Hierarchy(X.shape[0], self._children, lambda *at: self._models.chances(X, *at))

    def _chances(self, X: Matrix) -> NDArray:
        return in_blocks(lambda rows: _all_leaves(self._tree(rows)), X, len(self._thresholds))

    def _labels(self, X: Matrix) -> Flags:
        chosen = np.zeros((X.shape[0], len(self._thresholds)), bool)
        if self.top_k is None:
            chosen[search.leaves_above(self._tree(X), self._thresholds)[:2]] = True
        else:
            np.put_along_axis(chosen, self._top(X, self.top_k), True, axis=1)
        return chosen

    def _top(self, X: Matrix, k: int) -> NDArray:
        k = min(k, len(self._thresholds))

        def find(block: Matrix) -> NDArray:
            rows, labels, chances = search.top_leaves(self._tree(block), k)
            return labels[np.lexsort((-chances, rows))].reshape(-1, k)

        return in_blocks(find, X, 1000 * k)

    def model_size(self) -> int:
        return self._models.size


def _packed(models: Iterator[tuple[NDArray, float]], n_features: int) -> Any:
    # It needs numba, which the registry must load without.
    from mlcore.learners.probabilistic.node_models import NodeModels

    return NodeModels(models, n_features)


def _all_leaves(tree: Hierarchy) -> NDArray:
    chances = np.zeros((tree.n_rows, len(tree.children) + 1))
    leaves = search.leaves_above(tree, np.zeros(chances.shape[1]))
    chances[leaves.rows, leaves.nodes] = leaves.chances
    return chances


def _cluster(members: sparse.csr_array, X: Matrix, seed: int) -> tuple[NDArray, list[NDArray]]:
    """Halve the leaves again and again, keeping together those whose rows are alike.

    `members` is leaves x rows. Return a `Hierarchy`'s children, and the rows below each node.
    """
    profiles, random = normalize(members.astype(float) @ X), np.random.default_rng(seed)
    children, below = [], np.split(members.indices, members.indptr[1:-1])

    def join(leaves: NDArray) -> int:
        if len(leaves) == 1:
            return leaves[0]
        own, half = profiles[leaves], len(leaves) // 2
        order = random.permutation(len(leaves))
        for _ in range(CLUSTERING_ROUNDS * (len(leaves) > 2)):  # 2-means, with equal halves.
            sides = np.zeros((2, len(leaves)))
            sides[0, order[:half]] = sides[1, order[half:]] = 1
            order = np.argsort(own @ ([-1, 1] @ normalize(sides @ own)), kind="stable")
        left, right = join(leaves[order[:half]]), join(leaves[order[half:]])
        children.append((left, right))
        below.append(np.union1d(below[left], below[right]))
        return len(below) - 1

    join(np.arange(members.shape[0]))
    return np.array(children, int).reshape(-1, 2), below
