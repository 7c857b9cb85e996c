"""The first two stages for one file of any format: from its bytes to a table with a header."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from mlcore.data.columns import Column
from mlcore.data.formats import database, delimited, records
from mlcore.data.formats.archives import is_zip
from mlcore.data.formats.arff import read_arff
from mlcore.data.formats.delimited import Dialect
from mlcore.data.formats.detection import TEXT_FORMATS, format_of
from mlcore.data.formats.endings import WORKBOOKS
from mlcore.data.formats.files import DiskFile, File, opener_for
from mlcore.data.formats.grid import Grid, Row
from mlcore.data.formats.libsvm import read_libsvm
from mlcore.data.formats.parquet import parquet_batches, read_parquet
from mlcore.data.formats.text import TextFile
from mlcore.data.formats.workbook import Sheet, read_sheets
from mlcore.data.layout.body import Body
from mlcore.data.layout.dialect import find_dialect
from mlcore.data.layout.header import FEWEST_TOP_ROWS, Header, find_header
from mlcore.data.notation import Notation
from mlcore.data.notices import Notice, Notices
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted

Expected = Sequence[Column] | None
"""For rows to predict, the model's columns. For rows to learn from, None."""


class _Key(NamedTuple):
    """All that a table depends on. A change of any other option needs no new parse."""

    encoding: str | None
    delimiter: str | None
    quote: str | None
    sheet: str | None
    header_row: int | None
    every_row: bool
    expected: tuple[Column, ...] | None

    @classmethod
    def of(cls, options: ReadOptions, expected: Expected) -> "_Key":
        chosen = (getattr(options, name) for name in cls._fields[:-1])
        return cls._make([*chosen, None if expected is None else tuple(expected)])


class Document:
    def __init__(self, file: File) -> None:
        self.file = file
        self.format = format_of(file)
        self.is_text = self.format in TEXT_FORMATS
        self.has_header = self.format in ("CSV", *WORKBOOKS)
        self.sheet_noun = "table" if self.format == "SQLite" else "sheet"
        self.sheets: Mapping[str, Sheet | database.DatabaseTable] = {}
        if self.format in (*WORKBOOKS, "SQLite"):
            self.sheets = (
                database.read_tables(file) if self.format == "SQLite" else read_sheets(file)
            )
            if not self.sheets:
                raise DataError(f"{file.name} is empty: it has no rows.")
        self._latest: tuple[_Key, Layout] | None = None

    def layout(self, options: ReadOptions, expected: Expected = None) -> "Layout":
        key, latest = _Key.of(options, expected), self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = key, Layout(self, options, expected)
        return latest[1]

    def table(self, options: ReadOptions, expected: Expected = None) -> RawTable:
        return self.layout(options, expected).table

    def sheet(self, chosen: str | None) -> str | None:
        """The chosen sheet or else the largest that is not hidden, if the file has sheets."""
        if not self.sheets:
            return None
        if chosen is None:
            return max(
                self.sheets, key=lambda n: (not self.sheets[n].is_hidden, self.sheets[n].size)
            )
        if chosen not in self.sheets:
            raise DataError(
                f"{self.file.name} has no {self.sheet_noun} {quoted(str(chosen))} with data in it. "
                f"Choose from {named(self.sheets)}.",
                option="sheet",
            )
        return chosen


def open_for_batches(path: Path, options: ReadOptions) -> Document | None:
    """Open a file without loading it, if its rows can be read a batch at a time.

    It may then be of any size. A pipe cannot, since the top of a file is read more than once.
    """
    if not path.is_file():
        return None
    file = DiskFile(path)
    if (
        is_zip(file)
        or opener_for(file.signature)
        or format_of(file) not in ("CSV", "JSON", "Parquet")
    ):
        return None
    document = Document(file)
    is_one_list = document.format == "JSON" and not records.is_json_lines(
        document.layout(options).text
    )
    return None if is_one_list else document


class Layout:
    """A document under one set of options. Each step is taken when it is first needed.

    So a user who must mend a refusal can still be shown what the earlier steps found.
    """

    def __init__(self, document: Document, options: ReadOptions, expected: Expected) -> None:
        self._file, self._format, self._sheets = document.file, document.format, document.sheets
        self._sheet_noun, self._options = document.sheet_noun, options
        self._names = None if expected is None else {column.name for column in expected}
        self._expected = expected or ()
        self._usual = expected[0].notation if expected else Notation()
        self.sheet = document.sheet(options.sheet)

    @cached_property
    def text(self) -> TextFile:
        known = [word for column in self._expected for word in (column.name, *column.categories)]
        return TextFile(self._file, self._options.encoding, self._usual.encoding, known)

    @cached_property
    def dialect(self) -> Dialect:
        options, usual = self._options, self._usual
        dialect = Dialect(usual.delimiter, usual.quote) if usual.delimiter else None
        return find_dialect(self.text, options.delimiter, options.quote, self._names or (), dialect)

    def rows(self) -> Iterable[Row]:
        """A CSV file's or a sheet's rows as they are written. Other formats have none."""
        if self._format == "CSV":
            return delimited.read_rows(self.text, self.dialect)
        return sheet.rows if isinstance(sheet := self._sheets.get(self.sheet or ""), Sheet) else []

    @cached_property
    def header(self) -> Header:
        options = self._options
        return find_header(
            self._file.name, self.rows(), options.header_row, options.every_row, self._names
        )

    @cached_property
    def table(self) -> RawTable:
        sheet = None if self.sheet is None else self._sheets[self.sheet]
        if isinstance(sheet, Sheet):
            table = self._sheet_table(sheet)
        elif sheet is not None:
            table = sheet.read()
        elif self._format == "Parquet":
            table = read_parquet(self._file)
        elif self._format == "CSV":
            table = self._body().table(self._grids())
        elif self._format == "JSON":
            table = records.read_json(self.text, self._names or ())
        else:
            readers = {"ARFF": read_arff, "LIBSVM": read_libsvm, "fastText": records.read_fasttext}
            table = readers[self._format](self.text)
        return self._described(table)

    def first_rows(self) -> RawTable:
        """The top of a CSV file's or a sheet's table, without a parse of the rest."""
        rows = (row for row in self.rows() if row[0] >= (self.header.data_row or 0))
        grid = Grid.of_rows(list(islice(rows, FEWEST_TOP_ROWS)), len(self.header.names))
        return self._described(self._body().table([grid]))

    def batches(self) -> Iterator[RawTable]:
        """Yield the rows to predict a part at a time, or at once if the file is in memory."""
        if not isinstance(self._file, DiskFile):
            yield self.table
            return
        if self._format == "CSV":
            tables = self._body().batches(self._grids())
        elif self._format == "JSON":
            tables = records.json_line_batches(self.text, self._names or ())
        else:
            tables = parquet_batches(self._file)
        is_empty = True
        for table in tables:
            is_empty = False
            yield self._described(table)
        if is_empty:
            raise DataError(f"{self._file.name} has no rows of data.")

    def _body(self) -> Body:
        return Body(
            name=self._file.name,
            header=self.header,
            delimiter=self.dialect.delimiter if self._format == "CSV" else "",
            every_row=self._options.every_row,
            expected=self._names,
        )

    def _grids(self) -> Iterable[Grid]:
        if (first := self.header.data_row) is None:
            return []
        return delimited.read_grids(self.text, self.dialect, first, len(self.header.names))

    def _sheet_table(self, sheet: Sheet) -> RawTable:
        notices = Notices(sheet.notices.sentences())
        rows = sheet.rows_from(self.header.data_row or len(sheet.rows) + 1, notices)
        table = self._body().table([Grid.of_rows(rows, len(self.header.names))])
        return replace(
            table, text_cells=sheet.text_cells, notices=table.notices + notices.sentences()
        )

    def _described(self, table: RawTable) -> RawTable:
        notices = self._file_notices + table.notices
        encoding = self.text.encoding if self._format in TEXT_FORMATS else ""
        return replace(
            table, format=self._format, sheet=self.sheet, encoding=encoding, notices=notices
        )

    @cached_property
    def _file_notices(self) -> list[Notice]:
        if self._options.sheet is None and len(self._sheets) > 1:
            sentence = f"The {self._sheet_noun} {quoted(str(self.sheet))} was read, as the largest."
            return [Notice.of(sentence, option="sheet")]
        return self.text.notices() if self._format in TEXT_FORMATS else []
