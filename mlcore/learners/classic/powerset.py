"""Label powerset, which takes each label set for a class, and RAkEL, a committee of them."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state

from mlcore.learners.binary import size_of
from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.parameters import ABOVE_ZERO, MODEL, declare


class _PowersetTree:
    """A tree whose classes are label sets. Its answers have shape (n_rows, n_labels).

    They are worked out by node and then looked up, since rows x classes could be a huge table.
    """

    def __init__(self, tree: DecisionTreeClassifier, X: Matrix, Y: Flags) -> None:
        self._label_sets, classes = np.unique(Y, axis=0, return_inverse=True)
        # With many rare label sets, scikit-learn suspects that the target is a quantity.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            self._tree = tree.fit(X, classes)

    @property
    def size(self) -> int:
        return size_of(self._tree)

    def labels(self, X: Matrix) -> Flags:
        by_node = self._label_sets[self._class_shares().argmax(axis=1)]
        return by_node[self._tree.apply(X)]

    def probabilities(self, X: Matrix) -> Floats:
        by_node = np.minimum(self._class_shares() @ self._label_sets, 1)
        return by_node[self._tree.apply(X)]

    def _class_shares(self) -> Floats:
        """Shape (n_nodes, n_classes)."""
        return self._tree.tree_.value[:, 0]


class LPTree(TreeLearner):
    """One decision tree, whose classes are the label sets of the training rows."""

    def _fit(self, X: Matrix, Y: Flags) -> None:
        self._model = _PowersetTree(self._new_tree(), X, Y)

    def _labels(self, X: Matrix) -> Flags:
        return self._model.labels(X)

    def _probabilities(self, X: Matrix) -> Floats:
        return self._model.probabilities(X)

    def model_size(self) -> int:
        return self._model.size


@dataclass(kw_only=True, eq=False, repr=False)
class RAkEL(TreeLearner):
    """Powerset trees on random subsets of the labels (Tsoumakas and Vlahavas 2007).

    A label's probability is the share of its trees that vote for it.
    """

    subset_size: int = declare(MODEL, "Subset size", "The labels of one tree.", 3, ABOVE_ZERO)
    models_per_label: int = declare(MODEL, "Models", "Trees for each label.", 2, ABOVE_ZERO)

    def _fit(self, X: Matrix, Y: Flags) -> None:
        n_labels = Y.shape[1]
        self._subsets = self._draw_subsets(n_labels)
        self._models = [
            _PowersetTree(self._new_tree(), X, Y[:, labels]) for labels in self._subsets
        ]
        self._n_trees_by_label = np.bincount(self._subsets.ravel(), minlength=n_labels)

    def _draw_subsets(self, n_labels: int) -> Ints:
        """Return different subsets of the labels. Shape (n_subsets, subset_size)."""
        random = check_random_state(self.random_state)
        size = min(self.subset_size, n_labels)
        n_subsets = min(self.models_per_label * n_labels, math.comb(n_labels, size))
        subsets: set[tuple[int, ...]] = set()
        while len(subsets) < n_subsets:
            subsets.add(tuple(sorted(random.choice(n_labels, size, replace=False))))
        return np.array(sorted(subsets))

    def _probabilities(self, X: Matrix) -> Floats:
        votes = np.zeros((X.shape[0], len(self._n_trees_by_label)))
        for labels, model in zip(self._subsets, self._models, strict=True):
            votes[:, labels] += model.labels(X)
        return votes / self._n_trees_by_label.clip(1)

    def model_size(self) -> int:
        return sum(model.size for model in self._models)
