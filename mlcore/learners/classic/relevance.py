"""Binary relevance: one model for each label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.numeric import Binary, LogisticPerLabel, Matrix, PerLabel, declare_c


@dataclass(kw_only=True, eq=False, repr=False)
class BRLogistic(LogisticPerLabel):
    """A logistic regression for each label. A smaller `C` keeps its weights smaller."""

    C: float = declare_c()

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        self._fit_each(X, Y)


class BRTree(PerLabel, TreeLearner):
    """A decision tree for each label."""

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        self._models = [Binary(self._tree(), X, y) for y in Y.T]
