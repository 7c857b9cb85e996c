"""Parquet files."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mlcore.data.formats import raw_table
from mlcore.data.formats.archives import File
from mlcore.data.formats.raw_table import STRINGS, UNNAMED, Cells, Dates, Numbers, Text
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts, check_size

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(file: File) -> raw_table.RawTable:
    try:
        parquet = pq.ParquetFile(pa.BufferReader(file.content))
        about, stored = parquet.metadata, parquet.schema_arrow.names
        check_counts(file.name, columns=len(stored))
        groups = map(about.row_group, range(about.num_row_groups))
        check_size(file.name, sum(group.total_byte_size for group in groups))
        check_size(file.name, about.num_rows * max(8, len(stored)))
        names = [
            raw_table.tidy(name) or UNNAMED.format(place) for place, name in enumerate(stored, 1)
        ]
        raw_table.check_names(file.name, names)
        columns = {
            name: _cells(parquet.read([own], use_threads=False).column(0).combine_chunks())
            for name, own in zip(names, stored, strict=True)
            if not _PANDAS_INDEX.fullmatch(name)
        }
        if any(len(cells[0]) != about.num_rows for cells in columns.values()):
            raise ValueError("its columns differ in length")
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, IndexError) as error:
        raise DataError(
            f"{file.name} cannot be read as Parquet ({error}). Save it again."
        ) from error
    return raw_table.RawTable(file.name, columns, np.arange(1, about.num_rows + 1), "row")


def _cells(array: pa.Array) -> Cells:
    array.validate(full=True)
    kind, types = array.type, pa.types
    if types.is_timestamp(kind) or types.is_date(kind):
        return Dates(array.to_numpy(zero_copy_only=False).astype("datetime64[us]"))
    if types.is_float32(kind) or types.is_decimal(kind):
        array = array.cast(pa.string())  # so that 0.1 does not become 0.10000000149
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        values = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if not (types.is_integer(kind) and (np.abs(values) >= 2**53).any()):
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
    # Digits that were stored as text are meant as text.
    return raw_table.typed_in(codes, words[used])._replace(may_be=("date",), order=tuple(order))
