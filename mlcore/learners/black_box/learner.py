"""The black box as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from mlcore.data.outcomes import outcome_of, with_lower_grades
from mlcore.decision.classes import best_tilts
from mlcore.decision.thresholds import best_cuts
from mlcore.learners.base import Learner, Training
from mlcore.learners.black_box.matrix import MatrixMaker
from mlcore.learners.black_box.models import Boosted, fit_logistic, n_boosted_columns
from mlcore.learners.black_box.tuning import Tuned, rows_of, tune
from mlcore.learners.numeric import Binary, Matrix
from mlcore.learners.probabilistic.base import declare_objective
from mlcore.support.checking_in import check_in
from mlcore.support.memory import check_memory

# Under macro F1, a label with fewer held-out rows than this takes the common cut-off.
LEAST_ROWS_FOR_A_CUT_OFF = 10
# Added to each probability of a class, so that a row's can be divided by their sum.
_TINY = 1e-12


@dataclass(kw_only=True, eq=False, repr=False)
class BlackBox(Learner):
    """Gradient boosting and logistic regression, with TF-IDF for text: strong, but unreadable.

    It tries both on folds of the training rows, and takes the better one or their average. The same
    folds choose the number of trees, the regression's penalty and the cut-off. Then it learns from
    all the rows. `n_jobs` is the number of threads, and one unless it is set.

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
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self._maker = MatrixMaker()
        matrix = self._maker.fit_transform(training.table, X, training.rows)
        _check_memory(matrix, len(training.labels))
        with threadpool_limits(effective_n_jobs(self.n_jobs or 1)):
            tuned = tune(matrix, training, seed)
            self._fit_models(matrix, training, tuned, seed)
        self._set_decision(training, tuned)
        self.method_ = self._method()
        self._describe(training.table.columns, training.labels, training.class_values)
        return self

    def model_size(self) -> int:
        return sum(model.size for models in self._models for model in models)

    def _fit_models(self, X: Matrix, training: Training, tuned: Tuned, seed: int) -> None:
        self._models: list[list[Binary | Boosted]] = []
        """For each label, one model or the two that are averaged."""
        for label in range(len(training.labels)):
            rows, models = rows_of(X, training, label, among=True), list[Binary | Boosted]()
            if label in tuned.n_trees:
                models.append(Boosted(rows, seed, tuned.n_trees[label]))
            if not models or tuned.boosting_share < 1:
                models.append(fit_logistic(rows, tuned.C))
            self._models.append(models)

    def _set_decision(self, training: Training, tuned: Tuned) -> None:
        self._outcome = outcome_of(training.labels, training.Y, training.known)
        held_out = tuned.is_scored.any(axis=1)
        # An unknown label counts as one that is off and never given, which changes no score.
        chances = np.where(tuned.is_scored, tuned.chances, 0)[held_out].T
        truth = training.Y[held_out].T
        if self._outcome == "classes":
            self._class_factors = np.exp(best_tilts(chances, truth, self.objective))
        else:
            self._cut_offs = _cut_offs(chances, truth, self.objective)

    def _method(self) -> str:
        kinds = {type(model) for models in self._models for model in models if model.size}
        regression = "logistic regression" + (" on TF-IDF" if self._maker.reads_text else "")
        if Boosted not in kinds:
            return regression
        return f"gradient boosting with {regression}" if Binary in kinds else "gradient boosting"

    def _chances_for(self, X: Any) -> NDArray[np.float64]:
        matrix = self._maker.transform(X)
        chances = np.zeros((matrix.shape[0], len(self._models)))
        with threadpool_limits(effective_n_jobs(self.n_jobs or 1)):
            for label, models in enumerate(self._models):
                check_in()
                chances[:, label] = np.mean([model.chances(matrix) for model in models], axis=0)
        if self._outcome == "classes":
            return (chances + _TINY) / (chances + _TINY).sum(axis=1, keepdims=True)
        return with_lower_grades(chances) if self._outcome == "grades" else chances

    def _labels_for(self, X: Any) -> NDArray[np.int64]:
        chances = self._chances_for(X)
        if self._outcome == "classes":
            best = (chances * self._class_factors).argmax(axis=1)
            return np.equal.outer(best, np.arange(chances.shape[1])).astype(np.int64)
        given = (chances > self._cut_offs).astype(np.int64)
        return with_lower_grades(given) if self._outcome == "grades" else given

    def _classes_for(self, X: Any) -> NDArray[np.intp]:
        return self._labels_for(X).argmax(axis=1)


def _cut_offs(chances: NDArray, truth: NDArray, objective: str) -> NDArray[np.float64]:
    """Return the probability that each label must pass. Both arrays are (n_labels, n_rows)."""
    if objective == "hamming" or not truth.any():
        return np.full(len(truth), 0.5)
    odds = chances / (1 - chances).clip(_TINY)
    cuts, _ = best_cuts(odds, truth, objective)
    if objective == "macro_f1":
        has_enough = truth.sum(axis=1) >= LEAST_ROWS_FOR_A_CUT_OFF
        cuts = np.where(has_enough, cuts, best_cuts(odds, truth, "micro_f1")[0])
    return expit(cuts)


def _check_memory(X: Matrix, n_labels: int) -> None:
    n_rows, n_features = X.shape
    # The whole numbers count the copies that are alive at once. X.size counts stored cells.
    for_features = 3 * X.size + 3 * n_rows * n_boosted_columns(X)
    for_labels = n_labels * (5 * n_rows + n_features)
    check_memory(8 * (for_features + for_labels), "Use fewer rows, columns or labels.")
