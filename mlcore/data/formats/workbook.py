"""Excel workbooks."""

import io
import re
from typing import Any, NamedTuple

from python_calamine import CalamineWorkbook

from mlcore.data.formats.archives import File, open_zip
from mlcore.data.formats.grid import Row
from mlcore.data.formats.raw_table import spell, tidy
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>""")
_CELL_BYTES = 32


class Sheet(NamedTuple):
    rows: list[Row]
    n_filled: int
    text_cells: frozenset[str]


def read_sheets(file: File) -> dict[str, Sheet]:
    """Each sheet that has any rows."""
    _check_extent(file)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise DataError(
            f"{file.name} cannot be read as an Excel workbook ({error}). Save it again as xlsx."
        ) from error
    if not any(sheets.values()):
        raise DataError(f"{file.name} is empty: it has no rows.")
    return {name: _sheet(rows) for name, rows in sheets.items() if rows}


def _sheet(rows: list[list[Any]]) -> Sheet:
    texts = (cell for row in rows for cell in row if isinstance(cell, str) and "." in cell)
    spelt = [(number, list(map(spell, row))) for number, row in enumerate(rows, 1)]
    return Sheet(spelt, sum(len(row) - row.count("") for row in rows), frozenset(map(tidy, texts)))


def _check_extent(file: File) -> None:
    """A sheet is laid out in memory up to its farthest cell, however few cells it fills."""
    size = 0
    with open_zip(file) as archive:
        for member in archive.infolist():
            width = height = 0
            with archive.open(member) as stream:
                for cell in _CELL.finditer(stream.read(member.file_size)):
                    width, height = max(width, int(cell[1], 36)), max(height, int(cell[2]))
            size += _column_number(width) * height * _CELL_BYTES
    check_size(file.name, size)


def _column_number(letters: int) -> int:
    """From a column's letters read in base 36, where A is 10."""
    return 26 * _column_number(letters // 36) + letters % 36 - 9 if letters else 0
