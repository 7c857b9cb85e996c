"""What calamine does not say of a workbook: its sheets' extents, percentages and failed cells."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import xlrd

from mlcore.data.formats.archives import is_ods, is_zip, open_zip
from mlcore.data.formats.files import File
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

Place = tuple[int, int]
"""A row and a column, counted from 0."""

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>""")
_ERROR = re.compile(rb"""\st=["']e["']""")
_FORMULA_ALONE = re.compile(
    rb"\s*<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?\s*(?:<(?:\w+:)?v\s*(?:/>|></(?:\w+:)?v>)\s*)?</(?:\w+:)?c>"
)
_TEXT_RESULT = re.compile(rb"""\st=["']str["']""")
_FORMULA_OF_ZERO = re.compile(rb"\s*<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?\s*<(?:\w+:)?v>0<")
_FORMULA = re.compile(rb"\s*<(?:\w+:)?f\b")
_TO_BE_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_STYLE = re.compile(rb"""\ss=["'](\d{1,9})["']""")
# In a number format, what is quoted, escaped or in square brackets is only shown or a condition.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_BUILT_IN_PERCENTAGES = {"9": "0%", "10": "0.00%"}
_CELL_BYTES = 32


@dataclass
class SheetSurvey:
    height: int = 0
    width: int = 0
    errors: list[Place] = field(default_factory=list)
    bare_formulas: list[Place] = field(default_factory=list)
    """Those whose value was never worked out."""
    percentages: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)

    def check(self, name: str, others: int) -> int:
        """A sheet is laid out in memory up to its farthest cell, however few cells it fills."""
        check_size(name, size := others + self.height * self.width * _CELL_BYTES)
        return size


def survey_sheets(file: File) -> dict[str, SheetSurvey]:
    """Refuse a workbook that is too large. Return what was found, by the sheets' names."""
    if not is_zip(file):
        return _xls(file)
    try:
        with open_zip(file) as archive:
            return _ods(file.name, archive) if is_ods(file) else _xlsx(file.name, archive)
    except (ElementTree.ParseError, LookupError) as error:
        raise DataError(f"{file.name} is not a whole workbook. Save it again.") from error


def _xlsx(name: str, archive: zipfile.ZipFile) -> dict[str, SheetSurvey]:
    styles = _percentage_styles(archive)
    size, by_file = 0, {}
    zeros: dict[str, list[Place]] = {}
    has_results = False
    for member in archive.infolist():
        survey, letters = SheetSurvey(), 0
        file_name = PurePosixPath(member.filename).name
        with archive.open(member) as stream:
            content = stream.read(member.file_size)
        for cell in _CELL.finditer(content):
            letters = max(letters, int(cell[1], 36))
            survey.height = max(survey.height, int(cell[2]))
            if styles and (style := _STYLE.search(cell[0])) and int(style[1]) in styles:
                survey.percentages.append(_place(cell))
            if _ERROR.search(cell[0]):
                survey.errors.append(_place(cell))
            elif not _FORMULA.match(content, cell.end()):
                continue
            elif _FORMULA_ALONE.match(content, cell.end()) and not _TEXT_RESULT.search(cell[0]):
                survey.bare_formulas.append(_place(cell))
            elif _FORMULA_OF_ZERO.match(content, cell.end()):
                zeros.setdefault(file_name, []).append(_place(cell))
            else:
                has_results = True
        survey.width = _column_number(letters)
        size = survey.check(name, size)
        if survey.height:
            by_file[file_name] = survey
    # XlsxWriter stores 0 for every formula, and leaves them to be worked out on opening.
    if zeros and not has_results and _TO_BE_CALCULATED.search(archive.read("xl/workbook.xml")):
        for file_name, places in zeros.items():
            by_file[file_name].bare_formulas += places
    if not any(
        found.errors or found.bare_formulas or found.percentages for found in by_file.values()
    ):
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    sheets = map(
        _about, ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    )
    return {sheet["name"]: by_file.get(files[sheet["id"]], SheetSurvey()) for sheet in sheets}


def _percentage_styles(archive: zipfile.ZipFile) -> set[int]:
    """Return the numbers of the cell styles that show 0.45 as 45%."""
    if "xl/styles.xml" not in archive.namelist():
        return set()
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = dict(_BUILT_IN_PERCENTAGES)
    for defined in root.iterfind("{*}numFmts/{*}numFmt"):
        formats[defined.get("numFmtId", "")] = defined.get("formatCode", "")
    return {
        number
        for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf"))
        if _is_percentage(formats.get(style.get("numFmtId", ""), ""))
    }


def _is_percentage(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format)


def _xls(file: File) -> dict[str, SheetSurvey]:
    try:
        book = xlrd.open_workbook(
            file_contents=file.content,
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except Exception as error:  # xlrd meets damage with nearly any error.
        raise DataError(
            f"{file.name} has a password, or is not a whole workbook. Save it as plain xlsx or CSV."
        ) from error
    formats = (book.format_map.get(style.format_key) for style in book.xf_list)
    styles = {
        n for n, found in enumerate(formats) if found and _is_percentage(found.format_str or "")
    }
    size, surveys = 0, {}
    for sheet in book.sheets():
        survey = surveys[sheet.name] = SheetSurvey(sheet.nrows, sheet.ncols)
        size = survey.check(file.name, size)
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    survey.errors.append((row, column))
                elif cell.xf_index in styles:
                    survey.percentages.append((row, column))
    return surveys


def _ods(name: str, archive: zipfile.ZipFile) -> dict[str, SheetSurvey]:
    size, surveys, survey, row = 0, {}, SheetSurvey(), 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag.endswith("}table-row"):
                n_rows = _count(_about(element), "number-rows-repeated")
                _ods_row(name, element, range(row, row + n_rows), survey)
                row += n_rows
                element.clear()
            elif element.tag.endswith("}table"):
                size = survey.check(name, size)
                surveys[_about(element).get("name", "")], survey, row = survey, SheetSurvey(), 0
    return surveys


def _ods_row(name: str, element: Element, rows: range, survey: SheetSurvey) -> None:
    start = 0
    for cell in element:
        about = _about(cell)
        columns = range(start, start := start + _count(about, "number-columns-repeated"))
        if not (len(cell) or "value-type" in about or "formula" in about):
            continue
        survey.height, survey.width = rows.stop, max(survey.width, columns.stop)
        survey.check(name, 0)
        places = ((row, column) for row in rows for column in columns)
        if about.get("value-type") == "error":
            survey.errors += places
        elif about.get("value-type") == "percentage":
            survey.percentages += places
        elif "value-type" not in about and not len(cell):
            survey.bare_formulas += places
        down, across = (_count(about, f"number-{way}-spanned") - 1 for way in ("rows", "columns"))
        if down or across:
            survey.merged += (((y, x), (y + down, x + across)) for y in rows for x in columns)


def _about(element: Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.attrib.items()}


def _count(about: dict[str, str], key: str) -> int:
    return max(1, int(about.get(key, 1)))


def _place(cell: re.Match[bytes]) -> Place:
    return int(cell[2]) - 1, _column_number(int(cell[1], 36)) - 1


def _column_number(letters: int) -> int:
    """From a column's letters read in base 36, where A is 10."""
    return 26 * _column_number(letters // 36) + letters % 36 - 9 if letters else 0
