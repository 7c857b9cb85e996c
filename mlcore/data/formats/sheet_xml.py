"""What a workbook's XML says and calamine does not: its sheets' extents, and cells that failed."""

import re
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from mlcore.data.formats.archives import File, open_zip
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
_CELL_BYTES = 32


@dataclass
class Survey:
    height: int = 0
    width: int = 0
    errors: list[Place] = field(default_factory=list)
    bare_formulas: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] = field(default_factory=list)

    def check(self, name: str, others: int) -> int:
        """A sheet is laid out in memory up to its farthest cell, however few cells it fills."""
        check_size(name, size := others + self.height * self.width * _CELL_BYTES)
        return size


def survey_sheets(file: File, is_ods: bool) -> dict[str, Survey]:
    """Refuse a workbook that is too large. Return what was found, by the sheets' names."""
    try:
        with open_zip(file) as archive:
            return _ods(file.name, archive) if is_ods else _xlsx(file.name, archive)
    except (ElementTree.ParseError, LookupError) as error:
        raise DataError(f"{file.name} is not a whole workbook. Save it again.") from error


def _xlsx(name: str, archive: zipfile.ZipFile) -> dict[str, Survey]:
    size, by_file = 0, {}
    for member in archive.infolist():
        survey, letters = Survey(), 0
        with archive.open(member) as stream:
            content = stream.read(member.file_size)
        for cell in _CELL.finditer(content):
            letters = max(letters, int(cell[1], 36))
            survey.height = max(survey.height, int(cell[2]))
            if _ERROR.search(cell[0]):
                survey.errors.append(_place(cell))
            elif _FORMULA_ALONE.match(content, cell.end()) and not _TEXT_RESULT.search(cell[0]):
                survey.bare_formulas.append(_place(cell))
        survey.width = _column_number(letters)
        size = survey.check(name, size)
        if survey.height:
            by_file[PurePosixPath(member.filename).name] = survey
    if not any(own.errors or own.bare_formulas for own in by_file.values()):
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {own["name"]: by_file.get(files[own["id"]], Survey()) for own in map(_about, sheets)}


def _ods(name: str, archive: zipfile.ZipFile) -> dict[str, Survey]:
    size, surveys, survey, row = 0, {}, Survey(), 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag.endswith("}table-row"):
                n_rows = _count(_about(element), "number-rows-repeated")
                _ods_row(name, element, range(row, row + n_rows), survey)
                row += n_rows
                element.clear()
            elif element.tag.endswith("}table"):
                size = survey.check(name, size)
                surveys[_about(element).get("name", "")], survey, row = survey, Survey(), 0
    return surveys


def _ods_row(name: str, element: Element, rows: range, survey: Survey) -> None:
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
