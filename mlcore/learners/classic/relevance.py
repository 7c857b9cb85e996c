"""Binary relevance: one model for each label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.numeric import Binary, Matrix, PerLabel, declare_c, logistic


class BinaryRelevance(PerLabel):
    def _model(self) -> Any:
        raise NotImplementedError

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        model = self._model()
        self._models = [Binary(model, X, y) for y in Y.T]


@dataclass(kw_only=True, eq=False, repr=False)
class BRLogistic(BinaryRelevance):
    """A logistic regression for each label. A smaller `C` keeps its weights smaller."""

    C: float = declare_c()

    def _model(self) -> Any:
        return logistic(self.C)


class BRTree(BinaryRelevance, TreeLearner):
    """A decision tree for each label."""

    def _model(self) -> Any:
        return self._tree()
