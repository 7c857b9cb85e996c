"""One data file of any format, parsed no more often than a change of choices demands."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import islice

from mlcore.data.formats import delimited, grid
from mlcore.data.formats.archives import File, is_zip
from mlcore.data.formats.arff import read_arff
from mlcore.data.formats.libsvm import looks_like_libsvm, read_libsvm
from mlcore.data.formats.parquet import read_parquet
from mlcore.data.formats.raw_table import RawTable
from mlcore.data.formats.workbook import read_sheets
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted

_READERS = {"ARFF": read_arff, "LIBSVM": read_libsvm, "Parquet": read_parquet}
_BY_SUFFIX = {".arff": "ARFF", ".svm": "LIBSVM", ".libsvm": "LIBSVM", ".csv": "CSV", ".tsv": "CSV"}


class Document:
    def __init__(self, file: File) -> None:
        self.file = file
        self.format = _format(file)
        self.sheets = read_sheets(file) if self.format == "Excel" else {}
        self.has_header = self.format in ("CSV", "Excel")
        self.sheet_noun = "table" if self.format == "SQLite" else "sheet"
        self._parsed: tuple[object, RawTable] | None = None

    def sheet(self, chosen: str | None) -> str | None:
        """The chosen sheet or else the largest, if the file has sheets."""
        if not self.sheets:
            return None
        if chosen is None:
            return max(self.sheets, key=lambda name: self.sheets[name].n_filled)
        if chosen not in self.sheets:
            raise DataError(
                f"{self.file.name} has no sheet {quoted(str(chosen))} with data in it. "
                f"Choose from {named(self.sheets)}."
            )
        return chosen

    def rows(self, sheet: str | None) -> Iterable[grid.Row]:
        if self.format == "CSV":
            return delimited.read_rows(self.file, self._separator)
        return [] if sheet is None else self.sheets[sheet].rows

    def header(self, sheet: str | None, row: int | None) -> grid.Header | None:
        if self.format in _READERS:
            return None
        if row is not None and row < 0:
            raise DataError("The header's row is counted from 1. Use 0 if there is no header.")
        return grid.find_header(self.file.name, self.rows(sheet), row)

    def table(self, sheet: str | None, header: grid.Header | None) -> RawTable:
        parsed = self._parsed
        if parsed is None or parsed[0] != (sheet, header):
            parsed = self._parsed = (sheet, header), self._parse(sheet, header)
        return parsed[1]

    def _parse(self, sheet: str | None, header: grid.Header | None) -> RawTable:
        if header is None:
            return _READERS[self.format](self.file)
        if sheet is None:
            return grid.gather(self.file.name, self.rows(sheet), header, "line", self._separator)
        table = grid.gather(self.file.name, self.rows(sheet), header, "row")
        return replace(table, text_cells=self.sheets[sheet].text_cells)

    @cached_property
    def _separator(self) -> str:
        return delimited.find_separator(self.file)


def _format(file: File) -> str:
    if is_zip(file):
        return "Excel"
    if file.content.startswith(b"PAR1") and (file.suffix != ".csv" or file.content[-4:] == b"PAR1"):
        return "Parquet"
    if file.content.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError(
            f"{file.name} is an old Excel file or has a password. Save it as plain xlsx or CSV."
        )
    if file.suffix in (".xlsx", ".parquet"):
        raise DataError(f"{file.name} is not the {file.suffix} file that its name says it is.")
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    statements = (line.strip().lower() for line in islice(file.lines(), 1000))
    first = next((line for line in statements if line and not line.startswith("%")), "")
    if first.startswith(("@relation", "@attribute")):
        return "ARFF"
    if first.startswith(("{", "[{", "<")) or file.suffix in (".json", ".jsonl"):
        raise DataError(f"{file.name} is not CSV, xlsx, Parquet, ARFF or LIBSVM. Save it as CSV.")
    return "LIBSVM" if looks_like_libsvm(file) else "CSV"
