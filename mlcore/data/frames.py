"""Columns as the DataFrame that users get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas._libs.sparse import IntIndex

from mlcore.data.formats.table import Cells, Numbers, Text

_SPARSE_BELOW = 0.25
_SPARSE = pd.SparseDtype(np.float64, 0.0)


def to_frame(columns: Mapping[str, Cells], length: int) -> pd.DataFrame:
    """The numeric columns are all sparse if together they are mostly zeros, and else all dense."""
    numbers = [cells for cells in columns.values() if isinstance(cells, Numbers)]
    stored = sum(np.count_nonzero(cells.values) for cells in numbers)
    sparse = stored < _SPARSE_BELOW * length * len(numbers)
    dtypes: dict[tuple[str, ...], pd.CategoricalDtype] = {}
    arrays: dict[str, Any] = {}
    for name, cells in columns.items():
        if isinstance(cells, Numbers):
            arrays[name] = _sparse(cells) if sparse else _dense(cells)
        elif isinstance(cells, Text):
            words = tuple(cells.words.tolist())
            if words not in dtypes:
                dtypes[words] = pd.CategoricalDtype(pd.Index(words, dtype="str"))
            arrays[name] = pd.Categorical.from_codes(
                cells.codes, dtype=dtypes[words], validate=False
            )
        else:
            arrays[name] = cells.values
    return pd.DataFrame(arrays, index=pd.RangeIndex(length))


def _sparse(numbers: Numbers) -> Any:
    rows, values = numbers.stored()
    # DataFrame.sparse.from_spmatrix would fill the other rows with NaN.
    index = IntIndex(numbers.length, rows, check_integrity=False)
    return pd.arrays.SparseArray(values, sparse_index=index, dtype=_SPARSE)


def _dense(numbers: Numbers) -> Any:
    values = numbers.dense()
    whole = values[0].is_integer() and (np.rint(values) == values).all()
    return values.astype(np.int64) if whole and np.abs(values).max() < 2**53 else values
