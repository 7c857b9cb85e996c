"""Label powerset, which takes each label set for a class, and RAkEL, a committee of them."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state

from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.numeric import Matrix, model_size
from mlcore.support.parameters import ABOVE_ZERO, MODEL, declare


class _Powerset:
    def __init__(self, tree: DecisionTreeClassifier, X: Matrix, Y: NDArray[np.bool_]) -> None:
        self.sets, classes = np.unique(Y, axis=0, return_inverse=True)
        # With many rare label sets, scikit-learn suspects that the target is a quantity.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            self.tree = tree.fit(X, classes)

    def labels(self, X: Matrix) -> NDArray[np.bool_]:
        return self.sets[self.tree.tree_.value[:, 0].argmax(axis=1)][self.tree.apply(X)]

    def chances(self, X: Matrix) -> NDArray[np.float64]:
        return np.minimum(self.tree.tree_.value[:, 0] @ self.sets, 1)[self.tree.apply(X)]


class LPTree(TreeLearner):
    """One decision tree, whose classes are the label sets of the training rows."""

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        self._model = _Powerset(self._tree(), X, Y)

    def _labels(self, X: Matrix) -> NDArray[np.bool_]:
        return self._model.labels(X)

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        return self._model.chances(X)

    def model_size(self) -> int:
        return model_size(self._model.tree)


@dataclass(kw_only=True, eq=False, repr=False)
class RAkEL(TreeLearner):
    """Powerset trees on random subsets of the labels (Tsoumakas and Vlahavas 2007).

    A label's chance is the share of its trees that vote for it.
    """

    subset_size: int = declare(MODEL, "Subset size", "The labels of one tree.", 3, ABOVE_ZERO)
    models_per_label: int = declare(MODEL, "Models", "Trees for each label.", 2, ABOVE_ZERO)

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        random, n_labels = check_random_state(self.random_state), Y.shape[1]
        size = min(self.subset_size, n_labels)
        subsets: set[tuple[int, ...]] = set()
        while len(subsets) < min(self.models_per_label * n_labels, math.comb(n_labels, size)):
            subsets.add(tuple(sorted(random.choice(n_labels, size, replace=False))))
        self._subsets = np.array(sorted(subsets))
        self._models = [_Powerset(self._tree(), X, Y[:, subset]) for subset in self._subsets]
        self._voters = np.bincount(self._subsets.ravel(), minlength=n_labels)

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        votes = np.zeros((X.shape[0], len(self._voters)))
        for subset, model in zip(self._subsets, self._models, strict=True):
            votes[:, subset] += model.labels(X)
        return votes / np.maximum(self._voters, 1)

    def model_size(self) -> int:
        return sum(model_size(model.tree) for model in self._models)
