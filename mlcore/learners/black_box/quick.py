"""Quick models on the black box's matrix, for work that needs second opinions on many folds.

Nothing in them is tuned. Their constants were set by hand on the benchmark sets.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from mlcore.learners.base import Learner, Training
from mlcore.learners.black_box.matrix import MatrixMaker
from mlcore.learners.black_box.models import KnownRows, fit_logistic
from mlcore.learners.preprocessing import Matrix, as_matrix
from mlcore.rules.estimates import estimated_rate
from mlcore.support.arrays import Floats, Ints
from mlcore.support.checking_in import check_in

# TF-IDF's values are small, so its weights must be free to grow.
C_FOR_TEXT = 30.0
C_FOR_OTHERS = 1.0
# A row counts as its cosine to this power, so that only the nearest matter.
SIMILARITY_POWER = 4
# The usual rate counts as this much similarity, and decides for a row that is like no other.
PRIOR_WEIGHT = 0.02
# Each row is compared with at most so many training rows, and so many rows are compared at once.
MOST_NEIGHBOURS = 10_000
BLOCK_ROWS = 200


@dataclass(kw_only=True, eq=False, repr=False)
class _QuickLearner(Learner):
    """A subclass writes `_fit` and `_probabilities`, and sees matrices."""

    @property
    def needs_whole_rows(self) -> bool:
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict the labels `y` from the features `X`. Rows may have weights."""
        training = Training.of(X, y, sample_weight, terms={}, skips_copies=True)
        self._matrix_maker = MatrixMaker()
        matrix = self._matrix_maker.fit_transform(training.table, X, training.rows)
        self._fit(matrix, training)
        self._describe(training.table.columns, training.labels, training.class_values)
        return self

    def model_size(self) -> int:
        """Nobody reads or compares these models, so they are not counted."""
        return 0

    def _fit(self, X: Matrix, training: Training) -> None:
        raise NotImplementedError

    def _probabilities(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def _probabilities_for(self, X: Any) -> Floats:
        return self._probabilities(self._matrix_maker.transform(X))

    def _labels_for(self, X: Any) -> Ints:
        return (self._probabilities_for(X) > 0.5).astype(np.int64)


class Regression(_QuickLearner):
    """A logistic regression for each label, with TF-IDF for text."""

    def _fit(self, X: Matrix, training: Training) -> None:
        c = C_FOR_TEXT if self._matrix_maker.reads_text else C_FOR_OTHERS
        self._models = [
            fit_logistic(KnownRows.of(X, training, label), c)
            for label in range(len(training.labels))
        ]

    def _probabilities(self, X: Matrix) -> Floats:
        return np.column_stack([model.probabilities(X) for model in self._models])


class TermRegression(_QuickLearner):
    """A regression on which terms a text has, scaled by naive Bayes (Wang and Manning, 2012).

    One telling word counts as much in a long text as in a short one, which under TF-IDF it doesn't.
    """

    def _fit(self, X: Matrix, training: Training) -> None:
        has_terms = _presence(X)
        self._scales_and_models = []
        for label in range(len(training.labels)):
            rows = KnownRows.of(has_terms, training, label)
            # Each term's count starts at 1, so that no ratio is 0 or infinite.
            counts_if_on = rows.y @ rows.X + 1
            counts_if_off = ~rows.y @ rows.X + 1
            ratios = (counts_if_on / counts_if_on.sum()) / (counts_if_off / counts_if_off.sum())
            scales = sparse.diags_array(np.log(ratios))
            model = fit_logistic(rows._replace(X=as_matrix(rows.X @ scales)), C_FOR_OTHERS)
            self._scales_and_models.append((scales, model))

    def _probabilities(self, X: Matrix) -> Floats:
        has_terms = _presence(X)
        return np.column_stack(
            [model.probabilities(has_terms @ scales) for scales, model in self._scales_and_models]
        )


class Neighbours(_QuickLearner):
    """Each label's share among the training rows that are most like a row."""

    def _fit(self, X: Matrix, training: Training) -> None:
        kept = np.random.default_rng(0).permutation(len(training.Y))[:MOST_NEIGHBOURS]
        self._unit_vectors = sparse.csr_array(normalize(X[kept]).T)
        """Shape (n_features, n_kept)."""
        self._is_on = training.Y[kept].astype(float)
        self._is_known = training.known[kept].astype(float)
        self._usual_rates = estimated_rate(training.Y.sum(axis=0), training.known.sum(axis=0))

    def _probabilities(self, X: Matrix) -> Floats:
        rows = sparse.csr_array(normalize(X))
        blocks = []
        for first in range(0, rows.shape[0], BLOCK_ROWS):
            check_in()
            cosines = (rows[first : first + BLOCK_ROWS] @ self._unit_vectors).toarray()
            weights = cosines.clip(0) ** SIMILARITY_POWER
            hits = weights @ self._is_on + PRIOR_WEIGHT * self._usual_rates
            blocks.append(hits / (weights @ self._is_known + PRIOR_WEIGHT))
        return np.vstack(blocks)


def _presence(X: Matrix) -> sparse.csr_array:
    """Return 1 where a row has a term, and otherwise 0."""
    return sparse.csr_array(X > 0, dtype=np.float64)
