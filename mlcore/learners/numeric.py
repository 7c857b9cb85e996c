"""Base classes for the learners that want a matrix of numbers."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlcore.data.encoding import encode_like
from mlcore.features.flags import terms_of, with_flags
from mlcore.learners.base import Learner, Training, thread_pools
from mlcore.learners.binary import BinaryModel, logistic
from mlcore.learners.preprocessing import Matrix, as_matrix, preprocessor
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.parameters import ABOVE_ZERO, MODEL, Parameter, declare

if TYPE_CHECKING:  # It needs numba, which the registry must load without.
    from mlcore.learners.sorted_weights import SortedWeights

# Added to each probability of a class, so that a row's can be divided by their sum.
_TINY = 1e-300
_K = Parameter(
    group=MODEL,
    title="k",
    help="How many labels to name for each row.",
    default=1,
    type=int,
    limits=ABOVE_ZERO,
)


@dataclass(kw_only=True, eq=False, repr=False)
class NumericLearner(Learner):
    """Turns users' tables into matrices.

    A subclass writes `_fit`, `_probabilities` and `model_size`. The labels and probabilities that
    it takes and gives have shape (n_rows, n_labels).
    """

    random_state: int | np.random.RandomState | None = None

    def _learn(self, training: Training) -> None:
        self._terms = terms_of(training.table.columns)
        self._preprocessor = preprocessor(training.table)
        X = as_matrix(self._preprocessor.fit_transform(training.table.matrix))
        _, originals = np.unique(training.rows, return_inverse=True)
        # NumPy and SciPy each bring a pool of BLAS threads, which spin while they wait for work.
        # A solver calls the two in turn on small arrays, and took ten times as long with them.
        with thread_pools().limit(limits=1, user_api="blas"):
            self._fit_copies(X, training.Y, originals)

    def _fit_copies(self, X: Matrix, Y: Flags, originals: Ints) -> None:
        """Fit rows of which some may be copies, as they are under weights.

        `originals` has shape (n_rows,), rises from 0, and gives all copies of a row one number.
        """
        self._fit(X, Y)

    def _fit(self, X: Matrix, Y: Flags) -> None:
        raise NotImplementedError

    def _probabilities(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def _labels(self, X: Matrix) -> Flags:
        return self._probabilities(X) > 0.5

    def _matrix(self, X: Any) -> Matrix:
        table = with_flags(encode_like(X, self._columns), X, terms=self._terms)
        return as_matrix(self._preprocessor.transform(table.matrix))

    def _labels_for(self, X: Any) -> Ints:
        return self._labels(self._matrix(X)).astype(np.int64)

    def _probabilities_for(self, X: Any) -> Floats:
        probabilities = self._probabilities(self._matrix(X))
        return probabilities if self._class_values is None else probabilities + _TINY


class PerLabel(NumericLearner):
    """Has a `BinaryModel` for each label."""

    _models: list[BinaryModel]

    def _probabilities(self, X: Matrix) -> Floats:
        return np.column_stack([model.probabilities(X) for model in self._models])

    def model_size(self) -> int:
        return sum(model.size for model in self._models)


class Ranker(NumericLearner):
    """Can name a row's best labels without scoring every one. A subclass writes `_top_labels`."""

    def top_labels(self, X: Any, k: int) -> Ints:
        """Return the places of each row's `k` likeliest labels, the likeliest first.

        The result has shape (n_rows, k), or (n_rows, n_labels) if there are fewer labels.
        """
        check_is_fitted(self, "classes_")
        return self._top_labels(self._matrix(X), _K.check("k", k))

    def _top_labels(self, X: Matrix, k: int) -> Ints:
        raise NotImplementedError


class LogisticPerLabel(PerLabel, Ranker):
    """Has a logistic regression for each label."""

    C: float

    def _fit_each_label(self, X: Matrix, Y: Flags, row_weights: Floats | None = None) -> None:
        self._models = [BinaryModel(logistic(self.C), X, y, row_weights) for y in Y.T]
        self._sorted: SortedWeights | None = None

    def _top_labels(self, X: Matrix, k: int) -> Ints:
        from mlcore.learners.sorted_weights import SortedWeights

        if self._sorted is None:
            self._sorted = SortedWeights(self._weights(X.shape[1]))
        labels, _ = self._sorted.search(X, min(k, len(self._models)))
        return labels

    def _weights(self, n_features: int) -> Floats:
        """Return the weights, with the intercepts last. Shape (n_features + 1, n_labels)."""
        weights = np.zeros((n_features + 1, len(self._models)))
        for label, model in enumerate(self._models):
            if model.estimator is None:
                weights[-1, label] = np.inf if model.constant else -np.inf
            else:
                weights[:, label] = np.append(model.estimator.coef_, model.estimator.intercept_)
        return weights


def declare_c() -> Any:
    return declare(MODEL, "C", "A smaller one keeps the weights smaller.", 1.0, ABOVE_ZERO)
