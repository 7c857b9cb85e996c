"""Parquet files."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from mlcore.data.formats import raw_table
from mlcore.data.formats.archives import File
from mlcore.data.formats.raw_table import STRINGS, UNNAMED, Cells, Dates, Numbers, Text
from mlcore.data.frames import as_decimals
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts, check_size
from mlcore.support.messages import Notices, quoted

FROM_FRAME = b"rulescope.frame"
"""Marks a table that was in memory. Its library will have left amounts such as €12 as text."""

_PERIOD = b"pandas.period"
_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(file: File) -> raw_table.RawTable:
    try:
        parquet = pq.ParquetFile(pa.BufferReader(file.content), coerce_int96_timestamp_unit="us")
        about, stored = parquet.metadata, parquet.schema_arrow.names
        check_counts(file.name, columns=len(stored))
        groups = map(about.row_group, range(about.num_row_groups))
        check_size(file.name, sum(group.total_byte_size for group in groups))
        check_size(file.name, about.num_rows * max(8, len(stored)))
        names = [
            raw_table.tidy(name) or UNNAMED.format(place) for place, name in enumerate(stored, 1)
        ]
        raw_table.check_names(file.name, names)
        # pandas stores its index last, though it shows it first.
        index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        columns, notices = {}, Notices()
        is_frame = FROM_FRAME in (parquet.schema_arrow.metadata or {})
        for name, own in sorted(zip(names, stored, strict=True), key=lambda n: n[1] not in index):
            if not _PANDAS_INDEX.fullmatch(name):
                table = parquet.read([own], use_threads=False)
                array = _plain(table.column(0).combine_chunks(), table.field(0))
                columns[name] = _cells(array, is_frame)
                if pa.types.is_duration(table.field(0).type):
                    notices.add(raw_table.DURATIONS, quoted(name))
        if any(len(cells[0]) != about.num_rows for cells in columns.values()):
            raise ValueError("its columns differ in length")
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, LookupError) as error:
        raise DataError(
            f"{file.name} cannot be read as Parquet ({error}). Save it again."
        ) from error
    rows = np.arange(1, about.num_rows + 1)
    return raw_table.RawTable(file.name, columns, rows, "row", notices=notices.sentences())


def _plain(array: Any, field: pa.Field) -> pa.Array:
    """Turn durations, periods and UUIDs into numbers, dates and words."""
    array.validate(full=True)
    about = field.metadata or {}  # It names an extension that Arrow has not loaded.
    name, details = about.get(b"ARROW:extension:name"), about.get(b"ARROW:extension:metadata")
    if isinstance(array.type, pa.UuidType):
        return pa.array([own and str(own) for own in array.to_pylist()], pa.string())
    if isinstance(array, pa.ExtensionArray):
        name = array.type.extension_name.encode()
        details = array.type.__arrow_ext_serialize__() if name == _PERIOD else None
        array = array.storage
    if name == _PERIOD:
        ordinals = array.fill_null(pd.NaT.value).to_numpy()
        periods = pd.PeriodIndex.from_ordinals(ordinals, freq=json.loads(details or "")["freq"])
        return pa.array(periods.to_timestamp())
    if pa.types.is_duration(array.type):
        return pa.array(array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    return array


def _cells(array: pa.Array, is_frame: bool) -> Cells:
    kind, types = array.type, pa.types
    if types.is_timestamp(kind) or types.is_date(kind):
        return Dates(array.to_numpy(zero_copy_only=False).astype("datetime64[us]"))
    if types.is_floating(kind):
        array = pa.array(as_decimals(array.to_numpy(zero_copy_only=False)))
    if types.is_decimal(kind):
        array = array.cast(pa.string())  # Arrow's own cast may miss the nearest float.
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        values = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if not (types.is_integer(kind) and (np.abs(values) >= raw_table.MOST_EXACT).any()):
            return Numbers(values, len(values))
    if types.is_nested(kind):
        lists = [None if v is None else json.dumps(v, default=str) for v in array.to_pylist()]
        array = pa.array(lists, pa.string())
    encoded = array.dictionary_encode()
    words = np.array([*map(raw_table.spell, encoded.dictionary.to_pylist()), ""], STRINGS)
    codes = encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    if types.is_boolean(kind) or types.is_integer(kind):
        return Text(codes, words[:-1])
    used, codes = np.unique(np.where(codes < 0, len(words) - 1, codes), return_inverse=True)
    is_ordered = types.is_dictionary(kind) and kind.ordered
    order = dict.fromkeys(filter(None, map(raw_table.tidy, words.tolist()))) if is_ordered else ()
    text = raw_table.typed_in(codes, words[used])._replace(order=tuple(order))
    # Digits that were stored as text are meant as text.
    may_be_amounts = is_frame and not all(own.isdigit() for own in text.words.tolist() if own)
    return text if may_be_amounts else text._replace(may_be=("date",))
