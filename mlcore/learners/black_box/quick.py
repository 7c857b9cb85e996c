"""Quick models on the black box's matrix, for work that needs second opinions on many folds.

Nothing in them is tuned. Their constants were set by hand on the benchmark sets.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize

from mlcore.learners.base import Learner, Training
from mlcore.learners.black_box.matrix import MatrixMaker
from mlcore.learners.black_box.models import fit_logistic
from mlcore.learners.black_box.tuning import rows_of
from mlcore.learners.numeric import Matrix, as_matrix
from mlcore.rules.estimates import estimated_rate
from mlcore.support.checking_in import check_in

# TF-IDF's values are small, so its weights must be free to grow.
C_FOR_TEXT, C_FOR_OTHERS = 30.0, 1.0
# A row counts as its cosine to this power, so that only the nearest matter.
LIKENESS_POWER = 4
# The label's usual rate counts as this much likeness, and decides for a row that is like no other.
USUAL_WEIGHT = 0.02
# Each row is compared with at most so many training rows, and so many rows are compared at once.
MOST_NEIGHBOURS, BLOCK_ROWS = 10_000, 200


@dataclass(kw_only=True, eq=False, repr=False)
class _Quick(Learner):
    """A subclass writes `_fit` and `_chances`, and sees matrices."""

    @property
    def needs_whole_rows(self) -> bool:
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict the labels `y` from the features `X`. Rows may have weights."""
        training = Training.of(X, y, sample_weight, terms={}, skips_copies=True)
        self._maker = MatrixMaker()
        self._fit(self._maker.fit_transform(training.table, X, training.rows), training)
        self._describe(training.table.columns, training.labels, training.class_values)
        return self

    def model_size(self) -> int:
        """Nobody reads or compares these models, so they are not counted."""
        return 0

    def _fit(self, X: Matrix, training: Training) -> None:
        raise NotImplementedError

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        raise NotImplementedError

    def _chances_for(self, X: Any) -> NDArray[np.float64]:
        return self._chances(self._maker.transform(X))

    def _labels_for(self, X: Any) -> NDArray[np.int64]:
        return (self._chances_for(X) > 0.5).astype(np.int64)


class Regression(_Quick):
    """A logistic regression for each label, with TF-IDF for text."""

    def _fit(self, X: Matrix, training: Training) -> None:
        strength = C_FOR_TEXT if self._maker.reads_text else C_FOR_OTHERS
        self._models = [
            fit_logistic(rows_of(X, training, label, among=True), strength)
            for label in range(len(training.labels))
        ]

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        return np.column_stack([model.chances(X) for model in self._models])


class TermRegression(_Quick):
    """The same on whether a text has each term, scaled by naive Bayes (Wang and Manning, 2012).

    One telling word counts as much in a long text as in a short one, which under TF-IDF it doesn't.
    """

    def _fit(self, X: Matrix, training: Training) -> None:
        has_terms, self._models = _presence(X), []
        for label in range(len(training.labels)):
            rows = rows_of(has_terms, training, label, among=True)
            with_label, without = rows.y @ rows.X + 1, ~rows.y @ rows.X + 1
            ratios = (with_label / with_label.sum()) / (without / without.sum())
            scales = sparse.diags_array(np.log(ratios))
            model = fit_logistic(rows._replace(X=as_matrix(rows.X @ scales)), C_FOR_OTHERS)
            self._models.append((scales, model))

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        has_terms = _presence(X)
        return np.column_stack([model.chances(has_terms @ by) for by, model in self._models])


class Neighbours(_Quick):
    """Each label's share among the training rows that are most like a row."""

    def _fit(self, X: Matrix, training: Training) -> None:
        kept = np.random.default_rng(0).permutation(len(training.Y))[:MOST_NEIGHBOURS]
        self._columns_of_rows = sparse.csr_array(normalize(X[kept]).T)
        self._is_on, self._is_known = 1.0 * training.Y[kept], 1.0 * training.known[kept]
        self._usual = estimated_rate(training.Y.sum(axis=0), training.known.sum(axis=0))

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        rows, blocks = sparse.csr_array(normalize(X)), []
        for first in range(0, rows.shape[0], BLOCK_ROWS):
            check_in()
            cosines = (rows[first : first + BLOCK_ROWS] @ self._columns_of_rows).toarray()
            weights = cosines.clip(0) ** LIKENESS_POWER
            hits = weights @ self._is_on + USUAL_WEIGHT * self._usual
            blocks.append(hits / (weights @ self._is_known + USUAL_WEIGHT))
        return np.vstack(blocks)


def _presence(X: Matrix) -> sparse.csr_array:
    return sparse.csr_array(X > 0, dtype=np.float64)
