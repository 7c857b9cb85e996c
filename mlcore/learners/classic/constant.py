"""The baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.encoding import read_features
from mlcore.learners.base import Learner, Training, declare_objective
from mlcore.metrics import Baseline
from mlcore.support.arrays import Floats, Ints


@dataclass(kw_only=True, eq=False, repr=False)
class Constant(Learner):
    """Gives every row the same labels: those that score best by the objective in training."""

    objective: str = declare_objective("micro_f1")
    random_state: int | np.random.RandomState | None = None

    def _learn(self, training: Training) -> None:
        baseline = Baseline(training.Y, np.arange(len(training.Y)))
        self._best_labels = baseline.constant(self.objective).astype(np.int64)
        self._label_shares = training.Y.mean(axis=0)

    def _labels_for(self, X: Any) -> Ints:
        return self._for_each_row(X, self._best_labels)

    def _probabilities_for(self, X: Any) -> Floats:
        return self._for_each_row(X, self._label_shares)

    def _for_each_row(self, X: Any, answer: NDArray[Any]) -> NDArray[Any]:
        n_rows, _ = read_features(X, self._columns, ())
        return np.tile(answer, (n_rows, 1))

    def model_size(self) -> int:
        return 0
