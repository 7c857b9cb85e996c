"""A table in memory as a Parquet file, so that it is read, stored and corrected as any file is."""

import json
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mlcore.data.formats.parquet import FROM_FRAME
from mlcore.data.formats.raw_table import spell
from mlcore.data.frames import as_pandas, plain
from mlcore.data.items import names_in
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts


def as_file(table: Any, name: str) -> dict[str, bytes]:
    """Return the file by its name. An index is among its columns if it has a name."""
    if not isinstance(frame := as_pandas(table), pd.DataFrame):
        raise DataError(
            f"Give a file's path, or a pandas, polars or Arrow table, not a {type(table).__name__}."
        )
    check_counts(name, columns=frame.shape[1])
    if levels := [own for own in frame.index.names if own is not None and own not in frame]:
        frame = frame.reset_index(levels)
    arrays = [_array(column) for _, column in frame.items()]
    content = pa.BufferOutputStream()
    stored = pa.table(arrays, [*map(str, frame.columns)], metadata={FROM_FRAME: b""})
    pq.write_table(stored, content, write_statistics=False)
    return {name: content.getvalue().to_pybytes()}


def _array(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = plain(column)
    if isinstance(column.dtype, pd.CategoricalDtype):  # Parquet keeps only categories of text.
        column = column.cat.rename_categories(spell)
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(column, from_pandas=True)
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(plain(column), from_pandas=True)
    return pa.array(column.map(_spelt, na_action="ignore"), pa.string(), from_pandas=True)


def _spelt(cell: object) -> str:
    is_list = isinstance(cell, list | tuple | set | frozenset)
    return json.dumps(names_in(cell)) if is_list else spell(cell)
