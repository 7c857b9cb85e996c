"""A base for the learners that want a matrix of numbers, and the binary model that many use."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from mlcore.data.encoding import EncodedFeatures, encode_like
from mlcore.features.flags import terms_of, with_flags
from mlcore.learners.base import Learner, Training
from mlcore.support.parameters import ABOVE_ZERO, MODEL, Parameter, declare

Matrix: TypeAlias = NDArray[np.float64] | sparse.csr_array
"""Rows x features, scaled and without gaps. It is sparse if it is mostly zeros."""

SPARSE_BELOW = 0.3
CERTAIN = 30.0
"""The log odds of a target that never varied in training."""
_K = Parameter(MODEL, "k", "How many labels to name for each row.", 1, int, ABOVE_ZERO)


@dataclass(kw_only=True, eq=False, repr=False)
class NumericLearner(Learner):
    """Takes users' tables. A subclass writes `_fit`, `_chances` and `_size`, and sees matrices."""

    random_state: int | np.random.RandomState | None = None

    def _learn(self, training: Training) -> None:
        self._terms = terms_of(training.table.columns)
        self._preprocessor = preprocessor(training.table)
        X = as_matrix(self._preprocessor.fit_transform(training.table.matrix))
        _, originals = np.unique(training.rows, return_inverse=True)
        # NumPy and SciPy each bring a pool of BLAS threads, which spin while they wait for work.
        # A solver calls the two in turn on small arrays, and took ten times as long with them.
        with _thread_pools().limit(limits=1, user_api="blas"):
            self._fit_copies(X, training.Y, originals)

    def _fit_copies(self, X: Matrix, Y: NDArray[np.bool_], originals: NDArray[np.intp]) -> None:
        """Under weights, several rows may be copies of one original."""
        self._fit(X, Y)

    def _fit(self, X: Matrix, Y: NDArray[np.bool_]) -> None:
        raise NotImplementedError

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        raise NotImplementedError

    def _labels(self, X: Matrix) -> NDArray[np.bool_]:
        return self._chances(X) > 0.5

    def _matrix(self, X: Any) -> Matrix:
        table = with_flags(encode_like(X, self._columns), X, terms=self._terms)
        return as_matrix(self._preprocessor.transform(table.matrix))

    def _labels_for(self, X: Any) -> NDArray[np.int64]:
        return self._labels(self._matrix(X)).astype(np.int64)

    def _chances_for(self, X: Any) -> NDArray[np.float64]:
        chances = self._chances(self._matrix(X))
        # The chances of classes are divided by their sum.
        return chances if self._class_values is None else chances + 1e-300


class Binary:
    """A copy of `model` fitted to a yes-or-no target, or a constant if the target is one."""

    def __init__(
        self, model: Any, X: Matrix, y: NDArray[np.bool_], weights: NDArray[Any] | None = None
    ) -> None:
        counted = y if weights is None else y[weights > 0]
        self.constant = float(counted.any())
        varies = counted.any() and not counted.all()
        self.model = clone(model).fit(X, y, sample_weight=weights) if varies else None

    def chances(self, X: Matrix) -> NDArray[np.float64]:
        """Return each row's probability of a yes."""
        if self.model is None:
            return np.full(X.shape[0], self.constant)
        return self.model.predict_proba(X)[:, 1]

    @property
    def size(self) -> int:
        return 0 if self.model is None else model_size(self.model)


class PerLabel(NumericLearner):
    """Its model is a `Binary` for each label."""

    _models: list[Binary]

    def _chances(self, X: Matrix) -> NDArray[np.float64]:
        return np.column_stack([model.chances(X) for model in self._models])

    def model_size(self) -> int:
        return sum(model.size for model in self._models)


class Ranker(NumericLearner):
    """Can name a row's best labels without scoring every one. A subclass writes `_top`."""

    def top_labels(self, X: Any, k: int) -> NDArray[np.intp]:
        """Return the places of each row's `k` likeliest labels, the likeliest first."""
        check_is_fitted(self, "classes_")
        return self._top(self._matrix(X), _K.check("k", k))

    def _top(self, X: Matrix, k: int) -> NDArray[np.intp]:
        raise NotImplementedError


class LogisticPerLabel(PerLabel, Ranker):
    C: float

    def _fit_each(self, X: Matrix, Y: NDArray[np.bool_], weights: NDArray | None = None) -> None:
        self._models = [Binary(logistic(self.C), X, y, weights) for y in Y.T]
        self._sorted: Any = None

    def _top(self, X: Matrix, k: int) -> NDArray[np.intp]:
        # It needs numba, which the registry must load without.
        from mlcore.learners.sorted_weights import SortedWeights

        self._sorted = self._sorted or SortedWeights(self._weights(X.shape[1]))
        return self._sorted.search(X, min(k, len(self._models)))[0]

    def _weights(self, n_features: int) -> NDArray[np.float64]:
        """Return features x labels, with the intercepts as a last row."""
        weights = np.zeros((n_features + 1, len(self._models)))
        for label, binary in enumerate(self._models):
            if binary.model is None:
                weights[-1, label] = np.inf if binary.constant else -np.inf
            else:
                weights[:, label] = np.append(binary.model.coef_, binary.model.intercept_)
        return weights


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the libraries' pools once, since that takes longer than a small fit."""
    return ThreadpoolController()


def declare_c() -> Any:
    return declare(MODEL, "C", "A smaller one keeps the weights smaller.", 1.0, ABOVE_ZERO)


def logistic(C: float = 1.0) -> LogisticRegression:  # noqa: N803
    model = LogisticRegression(max_iter=1000)
    # scikit-learn 1.10, which Python 3.11 cannot have, replaces C with its inverse.
    return model.set_params(alpha=1 / C) if hasattr(model, "alpha") else model.set_params(C=C)


def fit_weights(X: Matrix, y: NDArray[np.bool_], C: float) -> tuple[NDArray, float]:  # noqa: N803
    """Return a logistic regression's weights and intercept."""
    weights, used = np.zeros(X.shape[1]), np.arange(X.shape[1])
    if isinstance(X, sparse.csr_array) and X.nnz:
        used = np.unique(X.indices)  # The few rows of a deep node use few of the columns.
        X = X[:, used]
    binary = Binary(logistic(C), X, y)
    if binary.model is None:
        return weights, CERTAIN if binary.constant else -CERTAIN
    weights[used] = binary.model.coef_[0]
    return weights, binary.model.intercept_[0]


def model_size(model: Any) -> int:
    """Count a fitted tree's splits, or a linear model's weights."""
    return int(model.get_n_leaves() - 1 if hasattr(model, "tree_") else model.coef_.size)


def preprocessor(table: EncodedFeatures) -> ColumnTransformer:
    """Standardise numbers, but keep the zeros of a column that is mostly zeros.

    A category becomes a 0/1 column. So does a column's being empty, and the mean fills the gap.
    Constant columns are left out.
    """
    category = np.array([column.kind == "category" for column in table.columns])
    zeros = np.diff(table.matrix.indptr) < SPARSE_BELOW * table.matrix.shape[0]
    used = table.matrix.max(axis=0).toarray() != table.matrix.min(axis=0).toarray()
    used[0] |= not used.any()
    number = used & ~category
    dense = FunctionTransformer(sparse.csc_array.toarray)
    filling = SimpleImputer(add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore")
    parts = [
        ("numbers", make_pipeline(dense, filling, StandardScaler()), number & ~zeros),
        ("sparse", make_pipeline(filling, MaxAbsScaler()), number & zeros),
        ("categories", make_pipeline(dense, one_hot), used & category),
    ]
    return ColumnTransformer(parts, sparse_threshold=SPARSE_BELOW)


def as_matrix(X: Any) -> Matrix:
    if not sparse.issparse(X):
        return np.ascontiguousarray(X, np.float64)
    X = sparse.csr_array(X)
    # scikit-learn's trees refuse wider indices.
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)
    return X
