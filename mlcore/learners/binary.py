"""Models of one yes-or-no target, of which most learners on matrices are made."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats

# The log odds of a target that never varied in training. Unlike infinity, it can be added to.
CERTAIN = 30.0
# scikit-learn's default of 100 is too few for some of the benchmark sets.
_MOST_ITERATIONS = 1000


class BinaryModel:
    """A copy of `estimator` fitted to a yes-or-no target, or a constant if the target is one."""

    def __init__(self, estimator: Any, X: Matrix, y: Flags, weights: Floats | None = None) -> None:
        """`y` and the rows' `weights` have shape (n_rows,)."""
        counted = y if weights is None else y[weights > 0]
        self.constant = float(counted.any())
        """The probability for every row, where `estimator` is None."""
        self.estimator: Any = None
        if counted.any() and not counted.all():
            self.estimator = clone(estimator).fit(X, y, sample_weight=weights)

    def probabilities(self, X: Matrix) -> Floats:
        """Return each row's probability of a yes. Shape (n_rows,)."""
        if self.estimator is None:
            return np.full(X.shape[0], self.constant)
        return self.estimator.predict_proba(X)[:, 1]

    @property
    def size(self) -> int:
        return 0 if self.estimator is None else size_of(self.estimator)


def logistic(C: float = 1.0) -> LogisticRegression:  # noqa: N803
    """Return an unfitted logistic regression. A smaller `C` keeps its weights smaller."""
    estimator = LogisticRegression(max_iter=_MOST_ITERATIONS)
    # scikit-learn 1.10, which Python 3.11 cannot have, replaces C with its inverse.
    if hasattr(estimator, "alpha"):
        return estimator.set_params(alpha=1 / C)
    return estimator.set_params(C=C)


def fit_weights(X: Matrix, y: Flags, C: float) -> tuple[Floats, float]:  # noqa: N803
    """Return a logistic regression's weights, of shape (n_features,), and its intercept."""
    weights = np.zeros(X.shape[1])
    used_columns = np.arange(X.shape[1])
    if isinstance(X, sparse.csr_array) and X.nnz:
        used_columns = np.unique(X.indices)  # The few rows of a deep node use few of the columns.
        X = X[:, used_columns]
    model = BinaryModel(logistic(C), X, y)
    if model.estimator is None:
        return weights, CERTAIN if model.constant else -CERTAIN
    weights[used_columns] = model.estimator.coef_[0]
    return weights, model.estimator.intercept_[0]


def size_of(estimator: Any) -> int:
    """Count a fitted tree's splits, or a linear model's weights."""
    if hasattr(estimator, "tree_"):
        return int(estimator.get_n_leaves() - 1)
    return int(estimator.coef_.size)
