"""One data file of any format, parsed no more often than a change of choices demands."""

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from itertools import islice

from mlcore.data.formats import database, delimited, grid
from mlcore.data.formats.archives import File, is_ods, is_zip
from mlcore.data.formats.arff import read_arff
from mlcore.data.formats.blocks import blocks_of
from mlcore.data.formats.endings import FORMAT_NAMES
from mlcore.data.formats.header import FEWEST_TOP_ROWS, Header, Row, find_header
from mlcore.data.formats.libsvm import looks_like_libsvm, read_libsvm
from mlcore.data.formats.parquet import read_parquet
from mlcore.data.formats.raw_table import RawTable
from mlcore.data.formats.records import looks_like_fasttext, read_fasttext, read_json
from mlcore.data.formats.workbook import Sheet, read_sheets
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted

_READERS = {
    "ARFF": read_arff,
    "LIBSVM": read_libsvm,
    "Parquet": read_parquet,
    "JSON": read_json,
    "fastText": read_fasttext,
}
_BY_SUFFIX = {".arff": "ARFF", ".svm": "LIBSVM", ".libsvm": "LIBSVM", ".csv": "CSV", ".tsv": "CSV"}
_BY_SUFFIX |= dict.fromkeys([".json", ".jsonl", ".ndjson"], "JSON")
_WORKBOOKS = ("Excel", "OpenDocument")


class Document:
    def __init__(self, file: File) -> None:
        self.file = file
        self.format = _format(file)
        self.has_header = self.format in ("CSV", *_WORKBOOKS)
        self.sheet_noun = "table" if self.format == "SQLite" else "sheet"
        self.sheets: Mapping[str, Sheet | database.Table] = {}
        self._hidden: set[str] = set()
        if self.format in _WORKBOOKS:
            self.sheets, self._hidden = read_sheets(file, self.format == "OpenDocument")
        elif self.format == "SQLite":
            self.sheets = database.read_tables(file)
        if self.format not in ("CSV", *_READERS) and not self.sheets:
            raise DataError(f"{file.name} is empty: it has no rows.")
        self._headers: dict[object, Header] = {}
        self._parsed: tuple[object, RawTable] | None = None

    def sheet(self, chosen: str | None) -> str | None:
        """The chosen sheet or else the largest that is not hidden, if the file has sheets."""
        if not self.sheets:
            return None
        if chosen is None:
            return max(self.sheets, key=lambda n: (n not in self._hidden, self.sheets[n].size))
        if chosen not in self.sheets:
            raise DataError(
                f"{self.file.name} has no {self.sheet_noun} {quoted(str(chosen))} with data in it. "
                f"Choose from {named(self.sheets)}."
            )
        return chosen

    def rows(self, sheet: str | None) -> Iterable[Row]:
        if self.format == "CSV":
            return delimited.read_rows(self.file, self._separator)
        return own.rows if isinstance(own := self.sheets.get(sheet or ""), Sheet) else []

    def header(self, sheet: str | None, row: int | None) -> Header | None:
        if not self.has_header:
            return None
        if row is not None and row < 0:
            raise DataError("The header's row is counted from 1. Use 0 if there is no header.")
        if (sheet, row) not in self._headers:
            self._headers[sheet, row] = find_header(self.file.name, self.rows(sheet), row)
        return self._headers[sheet, row]

    def table(self, sheet: str | None, header: Header | None) -> RawTable:
        parsed = self._parsed
        if parsed is None or parsed[0] != (sheet, header):
            parsed = self._parsed = (sheet, header), self._parse(sheet, header)
        return parsed[1]

    def first_rows(self, sheet: str | None, header: Header) -> RawTable:
        rows = (row for row in self.rows(sheet) if row[0] >= (header.data_row or 0))
        blocks = list(blocks_of(islice(rows, FEWEST_TOP_ROWS)))
        return grid.gather(self.file.name, lambda: blocks, header, self._separator)

    def _parse(self, sheet: str | None, header: Header | None) -> RawTable:
        own = None if sheet is None else self.sheets[sheet]
        if header is None:
            return (
                own.read() if isinstance(own, database.Table) else _READERS[self.format](self.file)
            )
        if header.data_row is None:
            raise DataError(f"{self.file.name} has no rows of data.")
        if isinstance(own, Sheet):
            return own.table(header)
        blocks = partial(delimited.read_blocks, self.file, self._separator, header.data_row)
        return grid.gather(self.file.name, blocks, header, self._separator)

    @cached_property
    def _separator(self) -> str:
        return delimited.find_separator(self.file)


def _format(file: File) -> str:
    if is_zip(file):
        return "OpenDocument" if is_ods(file) else "Excel"
    if file.content.startswith(b"PAR1") and (file.suffix != ".csv" or file.content[-4:] == b"PAR1"):
        return "Parquet"
    if file.content.startswith(database.SIGNATURE):
        return "SQLite"
    if file.content.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(
            f"{file.name} is an old Excel file or has a password. Save it as plain xlsx or CSV."
        )
    if file.suffix in (".xlsx", ".ods", ".parquet", ".sqlite", ".sqlite3"):
        raise DataError(f"{file.name} is not the {file.suffix} file that its name says it is.")
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    statements = (line.strip().lower() for line in islice(file.lines(), 1000))
    first = next((line for line in statements if line and not line.startswith("%")), "")
    if first.startswith(("@relation", "@attribute")):
        return "ARFF"
    if first.startswith(("{", "[{")) or first == "[":
        return "JSON"
    if first.startswith("<"):
        raise DataError(f"{file.name} is not {FORMAT_NAMES}. Save it as CSV.")
    return (
        "fastText" if looks_like_fasttext(file) else "LIBSVM" if looks_like_libsvm(file) else "CSV"
    )
