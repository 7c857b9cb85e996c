"""Logistic models as plain weights."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlcore.learners.numeric import Binary, Matrix, logistic

CERTAIN = 30.0
"""The log odds of a target that never varied in training."""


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
