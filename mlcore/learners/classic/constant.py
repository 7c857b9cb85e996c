"""The baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.encoding import read_features
from mlcore.learners.base import Learner, Training
from mlcore.learners.probabilistic.base import declare_objective
from mlcore.metrics import Baseline


@dataclass(kw_only=True, eq=False, repr=False)
class Constant(Learner):
    """Gives every row the same labels: those that score best by the objective in training."""

    objective: str = declare_objective("micro_f1")
    random_state: int | np.random.RandomState | None = None

    def _learn(self, training: Training) -> None:
        baseline = Baseline(training.Y, np.arange(len(training.Y)))
        self._chosen = baseline.constant(self.objective).astype(np.int64)
        self._shares = training.Y.mean(axis=0)

    def _labels_for(self, X: Any) -> NDArray[np.int64]:
        return self._for_each_row(X, self._chosen)

    def _chances_for(self, X: Any) -> NDArray[np.float64]:
        return self._for_each_row(X, self._shares)

    def _for_each_row(self, X: Any, answer: NDArray[Any]) -> NDArray[Any]:
        return np.tile(answer, (read_features(X, self._columns, ())[0], 1))

    def model_size(self) -> int:
        return 0
