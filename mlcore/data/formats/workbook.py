"""Excel and OpenDocument workbooks."""

import io
from dataclasses import replace
from datetime import timedelta
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from mlcore.data.formats import grid
from mlcore.data.formats.archives import File
from mlcore.data.formats.blocks import blocks_of
from mlcore.data.formats.header import Header, Row
from mlcore.data.formats.raw_table import DURATIONS, RawTable, spell, tidy
from mlcore.data.formats.sheet_xml import Place, Survey, survey_sheets
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size
from mlcore.support.messages import Notices

_ERRORS = "Cells with an error, such as #N/A, were read as unknown"
_FORMULAS = (
    "Formulas with no stored value were read as unknown. To work them out, open the file in a "
    "spreadsheet program and save it"
)


class Sheet:
    def __init__(self, name: str, values: list[list[Any]], survey: Survey) -> None:
        self._name, self._survey = name, survey
        self.size = sum(len(row) - row.count("") for row in values)
        texts = (cell for row in values for cell in row if isinstance(cell, str) and "." in cell)
        self._text_cells = frozenset(map(tidy, texts))
        self._notices = Notices()
        for place, column in enumerate(zip(*values, strict=True)):
            if timedelta in map(type, column):
                self._notices.add(DURATIONS, f"column {_letters(place)}")
        self.rows: list[Row] = [(n, list(map(_spelt, row))) for n, row in enumerate(values, 1)]
        for topic, places in ((_ERRORS, survey.errors), (_FORMULAS, survey.bare_formulas)):
            self._mark_unknown(topic, places)

    def table(self, header: Header) -> RawTable:
        notices = Notices(self._notices.sentences())
        rows = self._unmerged((header.data_row or len(self.rows) + 1) - 1, notices)
        table = grid.gather(self._name, lambda: blocks_of(rows), header)
        said = table.notices + notices.sentences()
        return replace(table, text_cells=self._text_cells, notices=said)

    def _mark_unknown(self, topic: str, places: list[Place]) -> None:
        """They arrive blank, which among labels would mean off."""
        for row, column in places:
            if 0 <= row < len(self.rows):
                cells = self.rows[row][1]
                cells += [""] * (column + 1 - len(cells))
                cells[column] = "?"
                self._notices.add(topic, _cell_name(row, column))

    def _unmerged(self, first: int, notices: Notices) -> list[Row]:
        """Return the rows from here on. A merged cell's value goes for all that it covers."""
        rows, n_cells = [(number, cells.copy()) for number, cells in self.rows], 0
        for (top, left), (bottom, right) in self._survey.merged:
            cells = self.rows[top][1] if first <= top < len(rows) else []
            is_note = right > left and len(cells) - cells.count("") == 1
            if left < len(cells) and cells[left] and not is_note:
                covered = [cells[left]] * len(cells[left : right + 1])
                n_cells += len(covered) * len(rows[top : bottom + 1])
                check_size(self._name, 8 * n_cells)
                for _, own in rows[top : bottom + 1]:
                    own[left : left + len(covered)] = covered
                span = f"{_cell_name(top, left)}:{_cell_name(bottom, right)}"
                notices.add("Merged cells were read as one value in each cell", span)
        return rows[first:]


def read_sheets(file: File, is_ods: bool) -> tuple[dict[str, Sheet], set[str]]:
    """Return each sheet that has any rows, and the names of the hidden ones."""
    surveys, sheets = survey_sheets(file, is_ods), {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        for name in book.sheet_names:
            sheet, survey = book.get_sheet_by_name(name), surveys.get(name, Survey())
            survey.merged += sheet.merged_cell_ranges or []
            sheets[name] = sheet.to_python(skip_empty_area=False), survey
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise DataError(
            f"{file.name} cannot be read as a workbook ({error}). Save it again as xlsx."
        ) from error
    hidden = {own.name for own in book.sheets_metadata if own.visible != SheetVisibleEnum.Visible}
    return {name: Sheet(file.name, *own) for name, own in sheets.items() if own[0]}, hidden


def _spelt(value: object) -> str:
    return spell(value.total_seconds() if isinstance(value, timedelta) else value)


def _cell_name(row: int, column: int) -> str:
    return f"{_letters(column)}{row + 1}"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
