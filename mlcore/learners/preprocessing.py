"""An encoded table as a matrix of numbers, for the learners that take nothing else."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, StandardScaler

from mlcore.data.encoding import EncodedFeatures
from mlcore.support.arrays import Flags

Matrix: TypeAlias = NDArray[np.float64] | sparse.csr_array
"""Shape (n_rows, n_features), scaled and without gaps. It is sparse if it is mostly zeros."""

# A column or a matrix is "mostly zeros" if fewer than this share of its cells are not 0. It is
# the default of scikit-learn's ColumnTransformer.
SPARSE_BELOW = 0.3


def preprocessor(table: EncodedFeatures) -> ColumnTransformer:
    """Standardise numbers, but keep the zeros of a column that is mostly zeros.

    A category becomes a 0/1 column. So does a column's being empty, and the mean fills the gap.
    Constant columns are left out.
    """
    matrix = table.matrix
    is_used = matrix.max(axis=0).toarray() != matrix.min(axis=0).toarray()
    if not is_used.any():
        is_used[0] = True  # scikit-learn's models refuse a matrix without columns.
    is_category = np.array([column.kind == "category" for column in table.columns])
    is_number = is_used & ~is_category
    is_sparse = np.diff(matrix.indptr) < SPARSE_BELOW * matrix.shape[0]

    to_dense = FunctionTransformer(sparse.csc_array.toarray)
    fill_gaps = SimpleImputer(add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore")
    parts = [
        ("numbers", make_pipeline(to_dense, fill_gaps, StandardScaler()), is_number & ~is_sparse),
        ("sparse", make_pipeline(fill_gaps, MaxAbsScaler()), is_number & is_sparse),
        ("categories", make_pipeline(to_dense, one_hot), is_used & is_category),
    ]
    return ColumnTransformer(parts, sparse_threshold=SPARSE_BELOW)


def as_matrix(X: Any) -> Matrix:
    """Return what a transformer gave in one of the two forms of a `Matrix`."""
    if not sparse.issparse(X):
        return np.ascontiguousarray(X, np.float64)
    X = sparse.csr_array(X)
    # scikit-learn's trees refuse wider indices.
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)
    return X


def with_extra_columns(X: Matrix, extra: Flags) -> Matrix:
    """Put columns of shape (n_rows, n_extra) after X's. A sparse X stays sparse."""
    if sparse.issparse(X):
        return sparse.hstack([X, extra], format="csr")
    return np.hstack([X, extra])
