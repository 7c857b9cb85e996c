"""Finding the names of the columns, and where the data starts, from the top of a table."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate, takewhile
from typing import NamedTuple

from mlcore.data.formats.grid import Row
from mlcore.data.kinds.gaps import is_gap
from mlcore.data.layout.likeness import DIGITS, Likeness, fits
from mlcore.data.raw_table import IS_UNNAMED, UNNAMED, column_names
from mlcore.data.spelling import fold, tidy
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts
from mlcore.support.messages import quoted

# A title and a header fit well within the top rows. Of a wide table, fewer are looked at.
FEWEST_TOP_ROWS, TOP_ROWS, TOP_CELLS = 6, 60, 2**16
# Qualtrics, which writes the most, has two rows under its header.
_MOST_HEADINGS = 4


class Header(NamedTuple):
    row: int
    """0 if the file has no header."""
    names: list[str]
    """Empty for a column that has none."""
    headings: list[Row]
    """The header's row as it is written, and any under it that are not yet data."""
    data_row: int | None
    """The number of the row after those, if there is one."""
    has_title: bool = False

    @property
    def columns(self) -> list[str]:
        return column_names(self.names)


class _Top(NamedTuple):
    rows: list[Row]
    """The first that are not blank, tidied."""
    numbers: list[int]
    """Theirs, and those of the blank rows among them."""
    has_title: bool
    """Whether any row stands above them."""

    def number_after(self, place: int) -> int | None:
        return next((number for number in self.numbers if number > self.rows[place][0]), None)


def filled_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


def find_header(
    name: str,
    rows: Iterable[Row],
    header_row: int | None = None,
    every_row: bool = False,
    expected: Collection[str] | None = None,
) -> Header:
    """For rows to predict, `expected` names the model's columns. They show where the header is."""
    whole_top = _top(name, rows, header_row or 0)
    top = whole_top.rows
    if header_row and (not top or top[0][0] != header_row):
        message = f"{name}: row {header_row} is empty, so it cannot be the header."
        raise DataError(message, option="header_row", line=header_row)
    if not top:
        raise DataError(f"{name} is empty: it has no rows.")
    start = _header_place(name, top, header_row, expected or ())
    if start is None:
        return Header(0, [""] * len(top[0][1]), [], top[0][0])
    end = start + 1 if every_row else _data_start(top, start + 1)
    names = top[start][1]
    is_joined_below = False
    if start and _completes(top[start - 1][1], names):
        start -= 1
        names = _joined(top[start][1], names)
        is_joined_below = True
    elif end > start + 1 and _completes(top[start + 1][1], names):
        names = _joined(names, top[start + 1][1])
        is_joined_below = True
    if expected is not None:
        # A row to predict may well have new categories. Only words above figures cannot be data.
        data = [cells for _, cells in top[end:]]
        while end > start + 1 + is_joined_below and not fits(top[end - 1][1], data)[Likeness.WORD]:
            end -= 1
    return Header(
        row=top[start][0],
        names=names,
        headings=top[start:end],
        data_row=whole_top.number_after(end - 1),
        has_title=whole_top.has_title or start > 0,
    )


def has_names(cells: Iterable[str], expected: Collection[str]) -> bool:
    """Whether a row has the names of those expected columns that have a heading, and some do."""
    wanted = {fold(name) for name in expected if not IS_UNNAMED.fullmatch(name)}
    return bool(wanted) and wanted <= set(map(fold, column_names(cells)))


def _top(name: str, rows: Iterable[Row], first: int) -> _Top:
    """Read the first rows from this number on."""
    top, numbers, has_title = list[Row](), list[int](), False
    for number, cells in rows:
        is_filled = any(map(str.strip, cells))
        if number < first:
            has_title |= is_filled
            continue
        if top and len(numbers) < TOP_CELLS:
            numbers.append(number)
        if is_filled:
            check_counts(name, columns=len(cells))
            top.append((number, list(map(tidy, cells))))
            if len(top) >= min(TOP_ROWS, max(FEWEST_TOP_ROWS, TOP_CELLS // len(cells))):
                break
    return _Top(top, numbers, has_title)


def _header_place(
    name: str, top: list[Row], header_row: int | None, expected: Collection[str]
) -> int | None:
    """Return the header's place among the top rows, or None if there is no header."""
    if header_row is not None:
        return 0 if header_row else None
    for place, (_, cells) in enumerate(top if expected else ()):
        if has_names(cells, expected):
            return place
    numbered = {UNNAMED.format(place) for place, cell in enumerate(top[0][1], 1) if cell}
    if expected and numbered.issuperset(expected):  # The training file had no header.
        return None
    place = _likely_header(top)
    return None if place == 0 and _is_data(name, top) else place


def _likely_header(top: list[Row]) -> int:
    """The fullest row above the first numbers. A title fills few cells."""
    fullness = [sum(map(bool, cells[1:])) + 1 for _, cells in top]  # pandas omits the first name.
    wide = [place for place, n_filled in enumerate(fullness) if 2 * n_filled > max(fullness)]
    wordy = list(takewhile(lambda place: not any(map(DIGITS.fullmatch, top[place][1])), wide))
    return max(wordy, key=fullness.__getitem__) if 0 < len(wordy) < len(wide) else wide[0]


def _is_data(name: str, top: list[Row]) -> bool:
    """Whether the first row is like the others. Names may count, though: 2023, 2024."""
    number, cells = top[0]
    found = fits(cells, [row for _, row in top[1:] if row != cells])
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    counts_up = len(whole) > 1 and whole == list(range(whole[0], whole[0] + len(whole)))
    if found[Likeness.WORD] or (
        counts_up and len(whole) >= found[Likeness.FIGURE] and not found[Likeness.RECURS]
    ):
        return False
    n_alike = found[Likeness.FIGURE] + found[Likeness.RECURS] + bool(found[Likeness.PROSE])
    if n_alike == found[Likeness.PROSE] == 1 and not found[Likeness.UNSEEN]:
        raise DataError(
            f"{name}: row {number} may be the header or data, since it holds "
            f"{quoted(max(cells, key=len))}. Set the header row to {number}, or to 0 for none.",
            option="header_row",
            line=number,
        )
    return n_alike > max(1, found[Likeness.UNSEEN])


def _data_start(top: list[Row], start: int) -> int:
    """Pass the rows that hold units, questions or options: those unlike the data under them."""
    for end in range(min(start + _MOST_HEADINGS, len(top)) - 1, start, -1):
        data = [cells for _, cells in top[end:]]
        if all(_is_heading(cells, data) for _, cells in top[start:end]):
            return end
    return start


def _is_heading(cells: list[str], data: list[list[str]]) -> bool:
    found = fits(cells, data)
    if found[Likeness.FIGURE] or found[Likeness.RECURS]:
        return False
    has_units = bool(found[Likeness.WORD]) or set(cells) - {""} == {"-"}
    are_units = has_units and found[Likeness.WORD] == found.total() and any(map(is_gap, cells))
    return are_units or found[Likeness.WORD] + found[Likeness.UNSEEN] > 1


def _completes(other: list[str], names: list[str]) -> bool:
    """Whether another row of the header tells columns apart that these names do not."""
    counts = Counter(names)
    pairs = zip(other[1:], names[1:], strict=False)  # An index has no name, under any title.
    lacking = (cell for cell, name in pairs if not name or counts[name] > 1)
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
