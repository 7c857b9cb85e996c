"""A table in memory, of pandas, polars or Arrow. It has no layout to find."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mlcore.data.formats.parquet import FROM_FRAME
from mlcore.data.formats.typed_columns import typed_cells
from mlcore.data.frames import as_pandas, plain
from mlcore.data.items import names_in
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable, column_names
from mlcore.data.spelling import spell
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts

FORMAT = "DataFrame"


def read_frame(table: Any, name: str) -> RawTable:
    frame, notices = _checked(table, name), Notices()
    columns = {
        column: typed_cells(column, array, pa.field("", array.type), notices, may_hold_amounts=True)
        for column, array in _arrays(frame)
    }
    rows = np.arange(1, len(frame) + 1)
    return RawTable(name, columns, rows, "row", format=FORMAT, notices=notices.sentences())


def as_parquet(table: Any, name: str) -> bytes:
    """Write a table so that another process reads it as this one would."""
    arrays = dict(_arrays(_checked(table, name)))
    content = pa.BufferOutputStream()
    pq.write_table(pa.table(arrays, metadata={FROM_FRAME: b""}), content, write_statistics=False)
    return bytes(content.getvalue().to_pybytes())


def _checked(table: Any, name: str) -> pd.DataFrame:
    """An index is among the columns if it has a name."""
    if not isinstance(frame := as_pandas(table), pd.DataFrame):
        raise DataError(
            f"Give a file's path, or a pandas, polars or Arrow table, not a {type(table).__name__}."
        )
    check_counts(name, columns=frame.shape[1])
    if levels := [level for level in frame.index.names if level is not None and level not in frame]:
        return frame.reset_index(levels)
    return frame


def _arrays(frame: pd.DataFrame) -> Iterator[tuple[str, pa.Array]]:
    names = column_names(map(str, frame.columns))
    for name, (_, column) in zip(names, frame.items(), strict=True):
        array = _array(column)
        yield name, array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _array(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = plain(column)
    if isinstance(column.dtype, pd.CategoricalDtype):  # A category is a word, even if it is 3.
        words = pa.array(map(spell, column.cat.categories), pa.string())
        codes = column.cat.codes.to_numpy()
        codes = pa.array(codes, mask=codes < 0)
        return pa.DictionaryArray.from_arrays(codes, words, ordered=bool(column.cat.ordered))
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(column, from_pandas=True)
    with suppress(pa.ArrowException, OverflowError):
        return pa.array(plain(column), from_pandas=True)
    return pa.array(column.map(_spelt, na_action="ignore"), pa.string(), from_pandas=True)


def _spelt(cell: object) -> str:
    is_list = isinstance(cell, list | tuple | set | frozenset)
    return json.dumps(names_in(cell)) if is_list else spell(cell)
