"""Finding the names of the columns, and where the data starts, from the top of a table."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, takewhile
from typing import NamedTuple

from mlcore.data.formats.likeness import DIGITS, Fit, fits, is_gap
from mlcore.data.formats.raw_table import UNNAMED, tidy
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts
from mlcore.support.messages import quoted

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

FEWEST_TOP_ROWS, TOP_ROWS = 6, 60
_TOP_CELLS = 2**16
_MOST_HEADINGS = 4


class Header(NamedTuple):
    row: int
    """0 if the file has no header."""
    names: list[str]
    """Empty for a column that has none."""
    headings: list[Row]
    """The header's row as it is written, and any under it that are not yet data."""
    data_row: int | None
    has_title: bool = False

    @property
    def columns(self) -> list[str]:
        return [name or UNNAMED.format(place) for place, name in enumerate(self.names, 1)]


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def find_header(name: str, rows: Iterable[Row], header_row: int | None) -> Header:
    top, has_title = _top(name, rows, header_row or 0)
    if header_row and (not top or top[0][0] != header_row):
        raise DataError(f"{name}: row {header_row} is empty, so it cannot be the header.")
    if not top:
        raise DataError(f"{name} is empty: it has no rows.")
    start = 0 if header_row is not None else _likely_header(top)
    if header_row == 0 or (header_row is None and start == 0 and _is_data(name, top)):
        return Header(0, [""] * len(top[0][1]), [], top[0][0])
    end = _data_start(top, start + 1)
    names = top[start][1]
    if start and _completes(top[start - 1][1], names):
        start -= 1
        names = _joined(top[start][1], names)
    elif end > start + 1 and _completes(top[start + 1][1], names):
        names = _joined(names, top[start + 1][1])
    data_row = top[end][0] if end < len(top) else None
    return Header(top[start][0], names, top[start:end], data_row, has_title or start > 0)


def _top(name: str, rows: Iterable[Row], first: int) -> tuple[list[Row], bool]:
    """Return the first rows from this number on, and whether any stand before it."""
    top: list[Row] = []
    has_title = False
    for number, cells in filled_rows(rows):
        if number < first:
            has_title = True
            continue
        check_counts(name, columns=len(cells))
        top.append((number, list(map(tidy, cells))))
        if len(top) >= min(TOP_ROWS, max(FEWEST_TOP_ROWS, _TOP_CELLS // len(cells))):
            break
    return top, has_title


def _likely_header(top: list[Row]) -> int:
    """The fullest row above the first numbers. A title fills few cells."""
    fullness = [sum(map(bool, cells[1:])) + 1 for _, cells in top]  # pandas omits the first name.
    wide = [place for place, own in enumerate(fullness) if 2 * own > max(fullness)]
    wordy = list(takewhile(lambda place: not any(map(DIGITS.fullmatch, top[place][1])), wide))
    return max(wordy, key=fullness.__getitem__) if 0 < len(wordy) < len(wide) else wide[0]


def _is_data(name: str, top: list[Row]) -> bool:
    """Whether the first row is like the others. Names may count, though: 2023, 2024."""
    number, cells = top[0]
    found = fits(cells, [row for _, row in top[1:] if row != cells])
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    counts_up = len(whole) > 1 and whole == list(range(whole[0], whole[0] + len(whole)))
    if found[Fit.WORD] or (counts_up and len(whole) >= found[Fit.FIGURE] and not found[Fit.RECURS]):
        return False
    n_alike = found[Fit.FIGURE] + found[Fit.RECURS] + bool(found[Fit.PROSE])
    if n_alike == found[Fit.PROSE] == 1 and not found[Fit.UNSEEN]:
        raise DataError(
            f"{name}: row {number} may be the header or data, since it holds "
            f"{quoted(max(cells, key=len))}. Set the header row to {number}, or to 0 for none."
        )
    return n_alike > max(1, found[Fit.UNSEEN])


def _data_start(top: list[Row], start: int) -> int:
    """Pass the rows that hold units, questions or options: those unlike the data under them."""
    for end in range(min(start + _MOST_HEADINGS, len(top)) - 1, start, -1):
        data = [cells for _, cells in top[end:]]
        if all(_is_heading(cells, data) for _, cells in top[start:end]):
            return end
    return start


def _is_heading(cells: list[str], data: list[list[str]]) -> bool:
    found = fits(cells, data)
    if found[Fit.FIGURE] or found[Fit.RECURS]:
        return False
    has_units = bool(found[Fit.WORD]) or set(cells) - {""} == {"-"}
    are_units = has_units and found[Fit.WORD] == found.total() and any(map(is_gap, cells))
    return are_units or found[Fit.WORD] + found[Fit.UNSEEN] > 1


def _completes(other: list[str], names: list[str]) -> bool:
    """Whether another row of the header tells columns apart that these names do not."""
    counts = Counter(names)
    pairs = zip(other[1:], names[1:], strict=False)  # An index has no name, under any title.
    lacking = (own for own, name in pairs if not name or counts[name] > 1)
    return len(other) == len(names) and sum(map(bool, other)) > 1 and any(lacking)


def _or_before(before: str, cell: str) -> str:
    return cell or before


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """A question spans the columns up to the next. Its options name them, if they can."""
    questions: list[str] = list(accumulate(upper, _or_before))
    spans, options = Counter(questions), Counter(lower)
    names = []
    for question, option in zip(questions, lower, strict=True):
        if not (question and option) or spans[question] == 1:
            names.append(question or option)
        else:
            names.append(option if options[option] == 1 else f"{question} - {option}")
    # A column with no heading at all is not the last question's.
    return [
        name if above or below else ""
        for name, above, below in zip(names, upper, lower, strict=True)
    ]
