"""Finding the rows that are copies of others, and so no new evidence.

Equal rows need not be copies. Where a table has a few yes-or-no columns, many people give the same
answers. So equal rows count as copies only in a table whose rows would never be equal by chance:
one with a text, or one in which half of the columns are enough to tell the other rows apart.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.encoding import EncodedFeatures
from mlcore.data.statistics import distinct_sets

# A table with fewer distinct rows lists kinds of case, and how often each occurs is its evidence.
LEAST_DISTINCT_ROWS = 50
# The share of the distinct rows that half of the columns must tell apart.
NEARLY_ALL = 0.98
# Stands for a gap in a row's fingerprint. No table is likely to hold this number.
_GAP = -np.pi


def originals_of(table: EncodedFeatures, labels: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return for each row the first that it is a copy of, or else itself. Shape (n_rows,).

    `labels` has a row for each of the table's. Rows with the same features are copies only if they
    all have the same labels too. Otherwise they were observed apart.
    """
    rows = np.arange(len(labels))
    halves = _fingerprints(table.matrix)
    group_of_row, distinct_features = pd.factorize(halves.sum(axis=1))
    if not LEAST_DISTINCT_ROWS <= len(distinct_features) < len(rows):
        return rows

    _, set_of_row, _ = distinct_sets(labels)
    kind_of_row = np.column_stack([group_of_row, set_of_row])
    distinct = np.flatnonzero(~pd.DataFrame(kind_of_row).duplicated())
    told_apart = [len(pd.unique(half)) for half in halves[distinct].T]
    has_a_telling_half = min(told_apart) > 1 and max(told_apart) >= NEARLY_ALL * len(distinct)
    if not (has_a_telling_half or any(column.kind == "text" for column in table.columns)):
        return rows

    _, first_of_group = np.unique(group_of_row, return_index=True)
    agrees = np.bincount(group_of_row[distinct]) == 1
    return np.where(agrees[group_of_row], first_of_group[group_of_row], rows)


def _fingerprints(matrix: sparse.csc_array) -> NDArray[np.float64]:
    """Return random sums of each row's even columns, and of its odd ones. Shape (n_rows, 2)."""
    n_columns = matrix.shape[1]
    factors = np.zeros((n_columns, 2))
    columns = np.arange(n_columns)
    factors[columns, columns % 2] = np.random.default_rng(0).uniform(1, 2, n_columns)
    values = np.where(np.isnan(matrix.data), _GAP, matrix.data)
    return sparse.csc_array((values, matrix.indices, matrix.indptr), matrix.shape) @ factors
