"""A run's files as the tables that 0.1.0 made of them, with its totals, gaps and overflows."""

import codecs
import io
import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineWorkbook

from mlcore.data.cells import STRINGS, Cells, Dates, Numbers, Text, typed_in
from mlcore.data.formats.files import File
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable, with_test_rows
from mlcore.data.reading.document import Document
from mlcore.data.spelling import spell, tidy
from mlcore.runs.storage.upgrades.run_1 import grid
from mlcore.support.errors import DataError


class Tables:
    """The tables that a file may have been read as."""

    def __init__(self, document: Document, test: Document | None = None) -> None:
        self._document, self._test = document, test and Tables(test)
        self._options = ReadOptions(encoding=_encoding(document.file))
        self.sheets = _sheets(document.file) if document.format == "Excel" else {}
        self.has_header = document.format not in ("ARFF", "LIBSVM", "Parquet")

    def read(self, sheet: str | None, row: int | None) -> RawTable:
        chosen = sheet if sheet is not None or len(self.sheets) > 1 else self._largest()
        if self.sheets and (sheet := sheet or self._largest()) not in self.sheets:
            raise DataError("The sheet is not there.")
        table, found = self._table(sheet if self.sheets else None, row)
        if test := self._test:
            table = with_test_rows(table, test.read(chosen if chosen in test.sheets else None, row))
        sheet = sheet if self.sheets else None
        return replace(table, format=self._document.format, sheet=sheet, header_row=found)

    def _largest(self) -> str | None:
        def n_filled(name: str) -> int:
            return sum(len(row) - row.count("") for row in self.sheets[name])

        return max(self.sheets, key=n_filled, default=None)

    def _table(self, sheet: str | None, row: int | None) -> tuple[RawTable, int | None]:
        file = self._document.file
        if self._document.format == "Parquet":
            return _parquet(file), None
        if not self.has_header:
            return self._document.table(self._options), None
        layout = self._document.layout(self._options)
        separator = "" if sheet else layout.dialect.delimiter

        def rows() -> Iterable[grid.OldRow]:
            if sheet:
                return enumerate(([*map(spell, cells)] for cells in self.sheets[sheet]), 1)
            return layout.rows()

        header = grid.find_header(rows(), row)
        cells = (cell for line in self.sheets.get(sheet or "", ()) for cell in line)
        texts = frozenset(tidy(cell) for cell in cells if isinstance(cell, str))
        table = grid.gather(file.name, rows(), header, separator)
        return replace(table, text_cells=texts), header[0]


def _encoding(file: File) -> str:
    """Text with no mark of UTF-16 was UTF-8 if all of it could be, and else Windows-1252."""
    if file.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        file.content.decode()
    except UnicodeError:
        return "cp1252"
    return "utf-8"


def _sheets(file: File) -> dict[str, list[list[Any]]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return {
        sheet.name: rows for sheet in sheets if (rows := sheet.to_python(skip_empty_area=False))
    }


def _parquet(file: File) -> RawTable:
    try:
        stored = pq.ParquetFile(pa.BufferReader(file.content)).read(use_threads=False)
        columns = {
            tidy(name) or f"column_{place + 1}": _cells(stored.column(place).combine_chunks())
            for place, name in enumerate(stored.column_names)
            if not name.startswith("__index_level_")
        }
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise DataError(f"{file.name} is damaged.") from error
    return RawTable(file.name, columns, np.arange(1, stored.num_rows + 1), "row")


def _cells(array: pa.Array) -> Cells:
    array = array.storage if isinstance(array, pa.ExtensionArray) else array
    kind, types = array.type, pa.types
    if types.is_timestamp(kind) or types.is_date(kind):
        return Dates(array.to_numpy(zero_copy_only=False).astype("datetime64[us]"))
    if types.is_float32(kind) or types.is_decimal(kind):
        array = array.cast(pa.string())
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind):
        values = array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if not (types.is_integer(kind) and (np.abs(values) >= 2**53).any()):
            return Numbers(values, len(values))
    if types.is_nested(kind):
        lists = [None if v is None else json.dumps(v, default=str) for v in array.to_pylist()]
        array = pa.array(lists, pa.string())
    encoded = array.dictionary_encode()
    words = np.array([*map(spell, encoded.dictionary.to_pylist()), ""], STRINGS)
    codes = encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
    if types.is_boolean(kind) or types.is_integer(kind):
        return Text(codes, words[:-1])
    used, codes = np.unique(np.where(codes < 0, len(words) - 1, codes), return_inverse=True)
    return typed_in(codes, words[used].tolist())._replace(may_be=("date",))
