"""Every use of pandas' private names, each beside a slower way through the public ones.

The public ways check each column, or make a Series of it. On wide data that takes longer than
parsing the file, or than a fit.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from mlcore.data.formats.raw_table import Numbers

Block = tuple[Any, Any]
"""One of pandas' arrays or a columns x rows array, and the places of its columns in the frame."""

_CHANGED = ImportError, AttributeError, TypeError
_SPARSE = pd.SparseDtype(np.float64, 0.0)
_pandas: Any = pd  # The stubs know only the public names.


def frame_of(blocks: list[Block], index: pd.Index, names: pd.Index) -> pd.DataFrame:
    with suppress(*_CHANGED):
        from pandas.api import internals  # type: ignore[attr-defined]

        return internals.create_dataframe_from_blocks(blocks, index, names)
    columns: dict[int, Any] = {}
    for block, places in blocks:
        columns.update(zip(places, block if block.ndim == 2 else [block], strict=True))
    return pd.DataFrame(dict(sorted(columns.items())), index).set_axis(names, axis=1)


def column_arrays(frame: Any) -> list[Any]:
    with suppress(*_CHANGED):
        return list(frame._iter_column_arrays())
    return [c.to_numpy() if isinstance(c.dtype, np.dtype) else c.array for _, c in frame.items()]


def sparse_array(numbers: Numbers) -> Any:
    with suppress(*_CHANGED):
        rows, values = numbers.stored()
        index = _pandas._libs.sparse.IntIndex(numbers.length, rows, check_integrity=False)
        return _pandas.arrays.SparseArray._simple_new(values, index, _SPARSE)
    return pd.arrays.SparseArray(numbers.dense(), dtype=_SPARSE)


def sparse_entries(array: Any) -> tuple[Any, Any]:
    """Return the rows in which a sparse array is not zero, and its values there."""
    with suppress(*_CHANGED):
        return array.sp_index.indices, array.sp_values
    return Numbers(np.asarray(array), len(array)).stored()
