"""Parquet files, whole or a batch of rows at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mlcore.data.cells import Cells, Text
from mlcore.data.formats.files import File
from mlcore.data.formats.typed_columns import typed_cells
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable, column_names
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts, check_size
from mlcore.support.messages import in_full

FROM_FRAME = b"rulescope.frame"
"""Marks a table that was in memory. Its library will have left amounts such as €12 as text."""

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
# A batch is some megabytes, and has enough rows for the cost of each column not to matter.
_BATCH_CELLS, _FEWEST_BATCH_ROWS = 2**19, 500
# Without a buffer, Arrow reads a column's whole group of rows at once.
_BUFFER_BYTES = 2**16
_CELL_BYTES = 8


def read_parquet(file: File) -> RawTable:
    with _opened(file) as parquet:
        about = parquet.metadata
        groups = map(about.row_group, range(about.num_row_groups))
        check_size(file.name, sum(group.total_byte_size for group in groups))
        check_size(file.name, about.num_rows * max(_CELL_BYTES, len(parquet.schema_arrow)))
        stored = parquet.read(use_threads=False)
        if stored.num_rows != about.num_rows:
            raise ValueError("its columns differ in length")
        return _table(file.name, parquet, stored, 0)


def parquet_batches(file: File) -> Iterator[RawTable]:
    with _opened(file) as parquet:
        n_rows = max(_FEWEST_BATCH_ROWS, _BATCH_CELLS // max(1, len(parquet.schema_arrow)))
        start = 0
        for batch in parquet.iter_batches(n_rows, use_threads=False):
            yield _table(file.name, parquet, pa.table(batch), start)
            start += batch.num_rows


@contextmanager
def _opened(file: File) -> Iterator[pq.ParquetFile]:
    try:
        with file.open() as stream:
            parquet = pq.ParquetFile(
                stream,
                coerce_int96_timestamp_unit="us",
                pre_buffer=False,
                buffer_size=_BUFFER_BYTES,
            )
            check_counts(file.name, columns=len(parquet.schema_arrow))
            yield parquet
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, LookupError, TypeError) as error:
        message = f"{file.name} cannot be read as Parquet ({error}). Save it again."
        raise DataError(message) from error


def _table(name: str, parquet: pq.ParquetFile, stored: pa.Table, start: int) -> RawTable:
    """`stored` holds the file's rows from the place `start` on."""
    schema = parquet.schema_arrow
    rows = np.arange(start, start + stored.num_rows)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    fields = [*_ranges(index, rows, parquet.metadata.num_rows)]
    # pandas stores its index last, though it shows it first.
    fields += sorted(zip(schema, stored.columns, strict=True), key=lambda f: f[0].name not in index)
    fields = [pair for pair in fields if not _UNNAMED_INDEX.fullmatch(pair[0].name)]
    is_frame, unordered = FROM_FRAME in (schema.metadata or {}), _without_dictionary(parquet)
    columns: dict[str, Cells] = {}
    notices = Notices()
    for column, (field, chunks) in zip(
        column_names(f.name for f, _ in fields), fields, strict=True
    ):
        array = chunks.combine_chunks()
        cells = typed_cells(column, array, field, notices, may_hold_amounts=is_frame)
        if isinstance(cells, Text) and cells.order and field.name in unordered:
            cells = _with_stated_order(column, cells, field, notices)
        columns[column] = cells
    return RawTable(name, columns, rows + 1, "row", notices=notices.sentences())


def _ranges(index: list[Any], rows: Any, n_rows: int) -> Iterator[tuple[pa.Field, pa.ChunkedArray]]:
    """Yield a named index of evenly spaced numbers, which pandas keeps in the metadata alone."""
    for level in index:
        if not isinstance(level, dict) or level.get("name") is None:
            continue
        # A tool that filters rows may leave the metadata as it was.
        if len(range(level["start"], level["stop"], level["step"])) == n_rows:
            values = pa.chunked_array([level["start"] + level["step"] * rows])
            yield pa.field(str(level["name"]), values.type), values


def _without_dictionary(parquet: pq.ParquetFile) -> set[str]:
    if not parquet.metadata.num_row_groups:
        return set()
    group = parquet.metadata.row_group(0)
    chunks = map(group.column, range(group.num_columns))
    return {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page}


def _with_stated_order(column: str, text: Text, field: pa.Field, notices: Notices) -> Text:
    """With no dictionary in the file, Arrow makes up an order: that in which the answers occur.

    polars states the true one in the field's metadata, as 3;low4;high. pandas does not.
    """
    stated = (field.metadata or {}).get(b"_PL_ENUM_VALUES2", b"")
    order = []
    while stated:
        length, _, stated = stated.partition(b";")
        order.append(stated[: int(length)].decode())
        stated = stated[int(length) :]
    if not order:
        notices.add(
            "Stored as ordered, but without their order, so give it as the column's kind",
            in_full(column),
            option="kinds",
            column=column,
            is_danger=True,
        )
    return text._replace(order=tuple(order))
