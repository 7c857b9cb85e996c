"""Binary relevance: one model for each label."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.numeric import Binary, Matrix, NumericLearner, logistic, positive


class BinaryRelevance(NumericLearner):
    def _model(self) -> Any:
        raise NotImplementedError

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        model = self._model()
        self._models = [Binary(model, X, y) for y in Y.T]

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        return np.column_stack([model.chances(X) for model in self._models])

    def _size(self) -> int:
        return sum(model.size for model in self._models)


@dataclass(kw_only=True, eq=False, repr=False)
class BRLogistic(BinaryRelevance):
    """A logistic regression for each label. A smaller `C` keeps its weights smaller."""

    C: float = positive(1.0)

    def _model(self) -> Any:
        return logistic(self.C)


class BRTree(BinaryRelevance, TreeLearner):
    """A decision tree for each label."""

    def _model(self) -> Any:
        return self._tree()
