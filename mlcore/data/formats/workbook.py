"""Excel and OpenDocument workbooks. A cell is spelt as the sheet's CSV file would have it."""

import io
from decimal import Decimal
from typing import Any

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from mlcore.data.formats.archives import is_ods, is_zip
from mlcore.data.formats.files import File
from mlcore.data.formats.grid import Row
from mlcore.data.formats.sheet_survey import Place, SheetSurvey, survey_sheets
from mlcore.data.notices import Notices
from mlcore.data.spelling import spell, tidy
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

_ERRORS = "Cells with an error, such as #N/A, were read as unknown"
_FORMULAS = (
    "Formulas with no stored value were read as unknown. To work them out, open the file in a "
    "spreadsheet program and save it"
)
_CELL_BYTES = 8


class Sheet:
    def __init__(
        self, name: str, values: list[list[Any]], survey: SheetSurvey, is_hidden: bool
    ) -> None:
        self._name, self._merged = name, survey.merged
        self.is_hidden = is_hidden
        self.size = sum(len(row) - row.count("") for row in values)
        texts = (cell for row in values for cell in row if isinstance(cell, str))
        self.text_cells = frozenset(tidy(cell) for cell in texts if "." in cell or "%" in cell)
        self.rows: list[Row] = [(n, list(map(spell, row))) for n, row in enumerate(values, 1)]
        for row, column in survey.percentages:
            value = values[row][column] if row < len(values) and column < len(values[row]) else ""
            if type(value) in (int, float):  # In binary, 0.07 times 100 is not 7.
                self.rows[row][1][column] = f"{Decimal(repr(value)).scaleb(2):f}%"
        self.notices = Notices()
        self._mark_unknown(_ERRORS, survey.errors)
        self._mark_unknown(_FORMULAS, survey.bare_formulas)

    def rows_from(self, number: int, notices: Notices) -> list[Row]:
        """Return the rows from this number on. A merged cell's value fills all that it covers."""
        first = number - 1
        rows, n_cells = [(number, cells.copy()) for number, cells in self.rows], 0
        for (top, left), (bottom, right) in self._merged:
            cells = self.rows[top][1] if first <= top < len(rows) else []
            is_note = right > left and len(cells) - cells.count("") == 1
            if left < len(cells) and cells[left] and not is_note:
                covered = [cells[left]] * len(cells[left : right + 1])
                n_cells += len(covered) * len(rows[top : bottom + 1])
                check_size(self._name, _CELL_BYTES * n_cells)
                for _, covered_row in rows[top : bottom + 1]:
                    covered_row[left : left + len(covered)] = covered
                span = f"{_cell_name(top, left)}:{_cell_name(bottom, right)}"
                notices.add("Merged cells were read as one value in each cell", span, line=top + 1)
        return rows[first:]

    def _mark_unknown(self, topic: str, places: list[Place]) -> None:
        """They arrive blank or as 0, which among labels would mean off."""
        for row, column in places:
            if 0 <= row < len(self.rows):
                cells = self.rows[row][1]
                cells += [""] * (column + 1 - len(cells))
                cells[column] = "?"
                self.notices.add(topic, _cell_name(row, column), line=row + 1, is_danger=True)


def read_sheets(file: File) -> dict[str, Sheet]:
    """Return each sheet that has any rows."""
    surveys, values = survey_sheets(file), {}
    # calamine knows no merged cells in OpenDocument. There, the survey has found them.
    asks_for_merged = not (is_zip(file) and is_ods(file))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=asks_for_merged)
            survey = surveys.setdefault(name, SheetSurvey())
            if asks_for_merged:
                survey.merged += sheet.merged_cell_ranges or []
            values[name] = sheet.to_python(skip_empty_area=False)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise DataError(
            f"{file.name} cannot be read as a workbook ({error}). Save it again as xlsx."
        ) from error
    shown = {
        about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible
    }
    return {
        name: Sheet(file.name, rows, surveys[name], is_hidden=name not in shown)
        for name, rows in values.items()
        if rows
    }


def _cell_name(row: int, column: int) -> str:
    return f"{_letters(column)}{row + 1}"


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
