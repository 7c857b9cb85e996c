"""The header and the rows that 0.1.0 found among a file's cells."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

import numpy as np
import pandas as pd

from mlcore.data.cells import Cells, typed_in
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import tidy
from mlcore.support.errors import DataError

OldRow = tuple[int, list[str]]

_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_DIGIT = re.compile(r"\d")
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?", re.IGNORECASE)
_GAPS = {"?", "", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>"}
_GAPS |= {"\\n", "-", "--", "\u2013", "\u2014", ".", "#n/a", "#div/0!", "#value!", "#ref!"}
_GAPS |= {"#num!", "#name?"}


def find_header(rows: Iterable[OldRow], header_row: int | None) -> OldRow:
    """The header's row, which is 0 if there is none, and its cells."""
    rows = (row for row in _filled(rows) if row[0] >= (header_row or 0))
    top = [(number, [tidy(cell) for cell in cells]) for number, cells in islice(rows, 60)]
    if not top or (header_row and top[0][0] != header_row):
        raise DataError("The header's row is empty.")
    number, cells = top[0] if header_row is not None else _likely_header(top)
    below = [row for at, row in top if at > number]
    first = number == top[0][0]
    if header_row == 0 or (header_row is None and first and below and _is_data(cells, below[0])):
        return 0, [""] * len(cells)
    return number, cells


def gather(name: str, rows: Iterable[OldRow], header: OldRow, separator: str) -> RawTable:
    body, columns = list(_body(rows, header)), dict[str, Cells]()
    for place, given in enumerate(header[1]):
        codes, words = pd.factorize(np.array([cells[place] for _, cells in body], object))
        text = typed_in(codes, words.tolist())
        if given or text.words.any():
            columns[given or f"column_{place + 1}"] = text
    lines = np.array([number for number, _ in body])
    return RawTable(name, columns, lines, "line" if separator else "row", delimiter=separator)


def _filled(rows: Iterable[OldRow]) -> Iterator[OldRow]:
    return (row for row in rows if any(map(str.strip, row[1])))


def _body(rows: Iterable[OldRow], header: OldRow) -> Iterator[OldRow]:
    width = len(header[1])
    needed = max((place for place, cell in enumerate(header[1], 1) if cell), default=width)
    heading = None
    last: OldRow | None = None  # held back, as the first may be units and the final one a total
    totals: set[str] = set()
    for number, cells in _filled(rows):
        if number <= header[0]:
            heading = cells
            continue
        if cells == heading and not any(map(_NUMBER.fullmatch, cells)):
            continue
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            raise DataError("A row does not fit the header.")
        if last and not totals and _is_units(last[1], cells):
            totals.add("")
        elif last:
            totals.add(_total(last[1]))
            yield last
        last = number, (cells + [""] * width)[:width]
    if last and not (totals == {""} and _total(last[1])):
        yield last


def _total(cells: list[str]) -> str:
    return next(filter(_TOTAL.fullmatch, cells[:3]), "")


def _is_units(cells: list[str], below: list[str]) -> bool:
    pairs = [(cell.strip(), under) for cell, under in zip(cells, below, strict=False)]
    words = [(cell, under) for cell, under in pairs if cell]
    return (
        len(words) < len(pairs)
        and all(_DIGIT.search(under) and not _DIGIT.search(cell) for cell, under in words)
        and not {cell.lower() for cell, _ in words} <= _GAPS
    )


def _likely_header(top: list[OldRow]) -> OldRow:
    def fullness(row: OldRow) -> int:
        return sum(map(bool, row[1][1:])) + 1

    most = max(map(fullness, top))
    wide = [row for row in top if 2 * fullness(row) > most]
    wordy = list(takewhile(lambda row: not any(map(_NUMBER.fullmatch, row[1])), wide))
    return max(wordy, key=fullness) if 0 < len(wordy) < len(wide) else wide[0]


def _is_data(cells: list[str], below: list[str]) -> bool:
    above = [cell for cell, under in zip(cells, below, strict=False) if _NUMBER.fullmatch(under)]
    numbers = [cell for cell in above if cell not in ("", "?")]
    if len(numbers) < 2 or not all(map(_NUMBER.fullmatch, numbers)):
        return False
    whole = [int(cell) for cell in numbers if cell.isdigit() and len(cell) < 10]
    return not whole or whole != list(range(whole[0], whole[0] + len(numbers)))
