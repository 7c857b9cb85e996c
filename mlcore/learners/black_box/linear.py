"""The quick half of the black box, for work that needs a second opinion on many folds."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mlcore.learners.base import Learner, Training
from mlcore.learners.black_box.matrix import MatrixMaker
from mlcore.learners.black_box.models import fit_logistic
from mlcore.learners.black_box.tuning import rows_of

# TF-IDF's values are small, so its weights must be free to grow. Set by hand on the benchmark sets,
# where three times or ten times as much did about as well.
C_FOR_TEXT, C_FOR_OTHERS = 30.0, 1.0


@dataclass(kw_only=True, eq=False, repr=False)
class LinearBox(Learner):
    """A logistic regression for each label, with TF-IDF for text. Nothing is tuned."""

    @property
    def needs_whole_rows(self) -> bool:
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict the labels `y` from the features `X`. Rows may have weights."""
        training = Training.of(X, y, sample_weight, terms={}, skips_copies=True)
        self._maker = MatrixMaker()
        matrix = self._maker.fit_transform(training.table, X, training.rows)
        strength = C_FOR_TEXT if self._maker.reads_text else C_FOR_OTHERS
        self._models = [
            fit_logistic(rows_of(matrix, training, label, among=True), strength)
            for label in range(len(training.labels))
        ]
        self._describe(training.table.columns, training.labels, training.class_values)
        return self

    def model_size(self) -> int:
        return sum(model.size for model in self._models)

    def _chances_for(self, X: Any) -> NDArray[np.float64]:
        matrix = self._maker.transform(X)
        return np.column_stack([model.chances(matrix) for model in self._models])

    def _labels_for(self, X: Any) -> NDArray[np.int64]:
        return (self._chances_for(X) > 0.5).astype(np.int64)
