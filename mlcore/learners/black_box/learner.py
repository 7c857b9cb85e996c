"""The black box as a scikit-learn estimator."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.special import expit

from mlcore.data.outcomes import outcome_of, with_lower_grades
from mlcore.decision.classes import best_class_offsets
from mlcore.decision.thresholds import best_thresholds, odds_of
from mlcore.learners.base import Learner, Training, declare_objective, draw_seed, thread_pools
from mlcore.learners.binary import BinaryModel
from mlcore.learners.black_box.matrix import MatrixMaker
from mlcore.learners.black_box.models import (
    BoostedModel,
    KnownRows,
    fit_logistic,
    n_boosted_columns,
)
from mlcore.learners.black_box.tuning import Tuned, tune
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.checking_in import check_in
from mlcore.support.memory import check_memory

# Under macro F1, a label with fewer held-out rows than this takes the common threshold.
LEAST_ROWS_FOR_A_THRESHOLD = 10
# Added to each probability of a class, so that a row's can be divided by their sum.
_TINY = 1e-12


@dataclass(kw_only=True, eq=False, repr=False)
class BlackBox(Learner):
    """Gradient boosting and logistic regression, with TF-IDF for text: strong, but unreadable.

    It tries both on folds of the training rows, and takes the better one or their average. The same
    folds choose the number of trees, the regression's penalty and the thresholds. Then it learns
    from all the rows. `n_jobs` is the number of threads, and one unless it is set.

    Attributes
    ----------
    method_ : str
        What it took, in words for a sentence, such as "gradient boosting".
    """

    objective: str = declare_objective("micro_f1")
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    @property
    def needs_whole_rows(self) -> bool:
        return False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict the labels `y` from the features `X`. Rows may have weights."""
        self.checked()
        # GC-k's terms are chosen by the labels of all rows, which would flatter the held-out folds.
        training = Training.of(X, y, sample_weight, terms={}, skips_copies=True)
        seed = draw_seed(self.random_state)
        self._matrix_maker = MatrixMaker()
        matrix = self._matrix_maker.fit_transform(training.table, X, training.rows)
        n_labels = len(training.labels)
        _check_memory(matrix, n_labels)
        with self._thread_limit():
            tuned = tune(matrix, training, seed)
            self._models_by_label = [
                _fit_label(matrix, training, label, tuned, seed) for label in range(n_labels)
            ]
        self._set_decision(training, tuned)
        self.method_ = self._method()
        self._describe(training.table.columns, training.labels, training.class_values)
        return self

    def model_size(self) -> int:
        return sum(model.size for models in self._models_by_label for model in models)

    def _thread_limit(self) -> AbstractContextManager:
        return thread_pools().limit(limits=effective_n_jobs(self.n_jobs or 1))

    def _set_decision(self, training: Training, tuned: Tuned) -> None:
        self._outcome = outcome_of(training.labels, training.Y, training.known)
        is_held_out = tuned.is_scored.any(axis=1)
        # An unknown label counts as one that is off and never given, which changes no score.
        probabilities = np.where(tuned.is_scored, tuned.probabilities, 0)[is_held_out].T
        truth = training.Y[is_held_out].T
        if self._outcome == "classes":
            self._class_factors = np.exp(best_class_offsets(probabilities, truth, self.objective))
        else:
            self._thresholds = _tune_thresholds(probabilities, truth, self.objective)

    def _method(self) -> str:
        kinds = {type(model) for models in self._models_by_label for model in models if model.size}
        regression = "logistic regression"
        if self._matrix_maker.reads_text:
            regression += " on TF-IDF"
        if BoostedModel not in kinds:
            return regression
        if BinaryModel not in kinds:
            return "gradient boosting"
        return f"gradient boosting with {regression}"

    def _probabilities_for(self, X: Any) -> Floats:
        matrix = self._matrix_maker.transform(X)
        probabilities = np.zeros((matrix.shape[0], len(self._models_by_label)))
        with self._thread_limit():
            for label, models in enumerate(self._models_by_label):
                check_in()
                of_each_model = [model.probabilities(matrix) for model in models]
                probabilities[:, label] = np.mean(of_each_model, axis=0)
        if self._outcome == "classes":
            probabilities += _TINY
            return probabilities / probabilities.sum(axis=1, keepdims=True)
        return with_lower_grades(probabilities) if self._outcome == "grades" else probabilities

    def _labels_for(self, X: Any) -> Ints:
        probabilities = self._probabilities_for(X)
        if self._outcome == "classes":
            classes = (probabilities * self._class_factors).argmax(axis=1)
            return np.equal.outer(classes, np.arange(probabilities.shape[1])).astype(np.int64)
        labels = (probabilities > self._thresholds).astype(np.int64)
        return with_lower_grades(labels) if self._outcome == "grades" else labels

    def _classes_for(self, X: Any) -> Ints:
        return self._labels_for(X).argmax(axis=1)


def _fit_label(
    X: Matrix, training: Training, label: int, tuned: Tuned, seed: int
) -> list[BinaryModel | BoostedModel]:
    """Return a label's one model, or the two that are averaged."""
    rows = KnownRows.of(X, training, label)
    if label not in tuned.n_trees:
        return [fit_logistic(rows, tuned.C)]
    boosted = BoostedModel(rows, seed, tuned.n_trees[label])
    if tuned.boosting_share == 1:
        return [boosted]
    return [boosted, fit_logistic(rows, tuned.C)]


def _tune_thresholds(probabilities: Floats, truth: Flags, objective: str) -> Floats:
    """Return the probability that each label must pass. Both arrays are (n_labels, n_rows)."""
    if objective == "hamming" or not truth.any():
        return np.full(len(truth), 0.5)
    odds = odds_of(probabilities)
    log_odds = best_thresholds(odds, truth, objective)
    if objective == "macro_f1":
        has_enough_rows = truth.sum(axis=1) >= LEAST_ROWS_FOR_A_THRESHOLD
        log_odds = np.where(has_enough_rows, log_odds, best_thresholds(odds, truth, "micro_f1"))
    return expit(log_odds)


def _check_memory(X: Matrix, n_labels: int) -> None:
    n_rows, n_features = X.shape
    # The whole numbers count the copies that are alive at once. X.size counts stored cells.
    for_features = 3 * X.size + 3 * n_rows * n_boosted_columns(X)
    for_labels = n_labels * (5 * n_rows + n_features)
    check_memory(8 * (for_features + for_labels), "Use fewer rows, columns or labels.")
