"""Rows of cells, from delimited text or a sheet: finding the header, and gathering columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.formats.raw_table import (
    STRINGS,
    UNNAMED,
    Cells,
    RawTable,
    check_names,
    tidy,
    typed_in,
)
from mlcore.data.reading.cell_parsing import GAP_WORDS
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts
from mlcore.support.messages import counted, quoted

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

TOP_ROWS = 60
_BLOCK_CELLS = 2**20
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_DIGIT = re.compile(r"\d")
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?", re.IGNORECASE)


class Header(NamedTuple):
    row: int
    """0 if the file has no header."""
    names: list[str]


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def find_header(name: str, rows: Iterable[Row], header_row: int | None) -> Header:
    rows = (row for row in filled_rows(rows) if row[0] >= (header_row or 0))
    top = [(number, [tidy(cell) for cell in cells]) for number, cells in islice(rows, TOP_ROWS)]
    if header_row and (not top or top[0][0] != header_row):
        raise DataError(f"{name}: row {header_row} is empty, so it cannot be the header.")
    if not top:
        raise DataError(f"{name} is empty: it has no rows.")
    number, cells = top[0] if header_row is not None else _likely_header(top)
    check_counts(name, columns=len(cells))
    below = [row for at, row in top if at > number]
    first = number == top[0][0]
    if header_row == 0 or (header_row is None and first and below and _is_data(cells, below[0])):
        return Header(0, [""] * len(cells))
    return Header(number, cells)


def column_names(header: Header) -> list[str]:
    return [name or UNNAMED.format(place) for place, name in enumerate(header.names, 1)]


def gather(
    name: str, rows: Iterable[Row], header: Header, unit: str, separator: str = ""
) -> RawTable:
    names = column_names(header)
    check_names(f"{name}, {unit} {header.row}", names)
    notices = []
    if not header.row:
        notices.append(f"{name} has no header row, so its columns are numbered.")
    body = _body(name, rows, header, unit, notices)
    lines: list[int] = []
    blocks = []
    while block := list(islice(body, max(1, _BLOCK_CELLS // len(names)))):
        lines += [number for number, _ in block]
        cells = np.fromiter(chain.from_iterable(row for _, row in block), object)
        # Each distinct cell is kept once, so a table of 0s and 1s takes a byte a cell.
        codes, words = pd.factorize(cells)
        small = codes.astype(np.min_scalar_type(len(words)))
        blocks.append((small.reshape(len(block), -1), words.astype(STRINGS)))
    return RawTable(
        name, _columns(blocks, header), np.array(lines), unit, separator, notices=notices
    )


def _columns(blocks: list[tuple[NDArray[Any], NDArray[Any]]], header: Header) -> dict[str, Cells]:
    if not blocks:
        return {}
    words = np.concatenate([words for _, words in blocks])
    starts = np.cumsum([0] + [len(words) for _, words in blocks[:-1]])
    offsets = np.repeat(starts, [len(codes) for codes, _ in blocks])
    columns: dict[str, Cells] = {}
    for place, name in enumerate(column_names(header)):
        codes, used = pd.factorize(np.concatenate([b[:, place] for b, _ in blocks]) + offsets)
        text = typed_in(codes, words[used])
        if header.names[place] or text.words.any():
            columns[name] = text
    return columns


def _body(
    name: str, rows: Iterable[Row], header: Header, unit: str, notices: list[str]
) -> Iterator[Row]:
    """The rows of data, each as wide as the header."""
    width = len(header.names)
    needed = max((place for place, cell in enumerate(header.names, 1) if cell), default=width)
    above, heading = 0, None
    last: Row | None = None  # held back, as the first may be units and the final one a total
    totals: set[str] = set()
    for number, cells in filled_rows(rows):
        if number <= header.row:
            above, heading = above + (number < header.row), cells
            continue
        if cells == heading and not any(map(_NUMBER.fullmatch, cells)):
            notices.append(f"{name} repeats its header among the rows. The repeats were skipped.")
            continue
        if len(cells) < needed or any(map(str.strip, cells[width:])):
            raise DataError(
                f"{name}, {unit} {number}: the row has {counted(len(cells), 'cell')}, but "
                f"there are {width:,} columns. Give each column one cell, and put quotes "
                "around a cell that holds the separator."
            )
        if last and not totals and _is_units(last[1], cells):
            notices.append(f"{name}, {unit} {last[0]} holds units, not data, and was skipped.")
            totals.add("")
        elif last:
            totals.add(_total(last[1]))
            yield last
        last = number, cells if len(cells) == width else (cells + [""] * width)[:width]
    if above:
        notices.append(
            f"The header of {name} is {unit} {header.row}. What is above it was skipped."
        )
    if last and totals == {""} and (total := _total(last[1])):
        notices.append(f"{name}, {unit} {last[0]} is a total ({quoted(total)}), and was skipped.")
    elif last:
        yield last


def _total(cells: Sequence[str]) -> str:
    return next(filter(_TOTAL.fullmatch, cells[:3]), "")


def _is_units(cells: list[str], below: list[str]) -> bool:
    """Whether a row has no digits, and words only where the next row has digits."""
    pairs = [(cell.strip(), under) for cell, under in zip(cells, below, strict=False)]
    words = [(cell, under) for cell, under in pairs if cell]
    return (
        len(words) < len(pairs)
        and all(_DIGIT.search(under) and not _DIGIT.search(cell) for cell, under in words)
        and not {cell.lower() for cell, _ in words} <= {"?", *GAP_WORDS}
    )


def _likely_header(top: list[Row]) -> Row:
    """The fullest row above the first numbers. A title fills few cells."""

    def fullness(row: Row) -> int:
        return sum(map(bool, row[1][1:])) + 1  # pandas leaves the first name out

    most = max(map(fullness, top))
    wide = [row for row in top if 2 * fullness(row) > most]
    wordy = list(takewhile(lambda row: not any(map(_NUMBER.fullmatch, row[1])), wide))
    return max(wordy, key=fullness) if 0 < len(wordy) < len(wide) else wide[0]


def _is_data(cells: list[str], below: list[str]) -> bool:
    """Whether a row has numbers wherever the next has. Names may count: 2023, 2024."""
    above = [cell for cell, under in zip(cells, below, strict=False) if _NUMBER.fullmatch(under)]
    numbers = [cell for cell in above if cell not in ("", "?")]
    if len(numbers) < 2 or not all(map(_NUMBER.fullmatch, numbers)):
        return False
    whole = [int(cell) for cell in numbers if cell.isdigit() and len(cell) < 10]
    return not whole or whole != list(range(whole[0], whole[0] + len(numbers)))
