"""The notes under a table, such as its source or the date of its export."""

from itertools import pairwise

from mlcore.data.formats.grid import Row
from mlcore.data.kinds.dates import looks_like_date
from mlcore.data.kinds.gaps import is_gap
from mlcore.data.layout.likeness import DIGITS, Likeness, fits, is_figure
from mlcore.data.layout.totals import NAMING_COLUMNS, names_a_total

# A longer run of sparse rows is likelier to be data with many gaps.
_MOST_NOTES = 20


def notes_under(tail: list[Row], width: int, unit: str) -> list[Row]:
    """Return the last rows, if they fill few cells and are set apart from the table."""
    rows = [cells for _, cells in tail]
    start = len(rows)
    while start > max(1, len(rows) - _MOST_NOTES) and (
        _is_sparse(rows[start - 1], width) or _is_total(rows[start - 1])
    ):
        start -= 1
    is_spaced = [
        below - above > 1 + (unit == "line") * "".join(cells).count("\n")
        for (above, cells), (below, _) in pairwise(tail)
    ]
    for place in range(start, len(rows)):
        data, (first, *rest) = rows[:place], rows[place:]
        is_apart = (is_spaced[place - 1] and not any(is_spaced[: place - 1])) or _is_total(data[-1])
        others = (cells for cells in rest if not _is_total(cells))
        if all(_is_note(cells, data, width, is_apart) for cells in (first, *others)):
            return tail[place:]
    return []


def cannot_be_data(note: list[str], data: list[list[str]], width: int) -> bool:
    """Whether a note lacks cells, or has a word under figures."""
    return len(note) < width or fits(note, data)[Likeness.WORD] > 0


def _is_total(cells: list[str]) -> bool:
    return any(map(names_a_total, cells[:NAMING_COLUMNS])) and any(map(is_figure, cells))


def _is_sparse(cells: list[str], width: int) -> bool:
    filled = [cell for cell in cells if cell]
    is_short = len(cells) < width or 2 * len(filled) <= width
    return is_short and bool(filled) and not (DIGITS.fullmatch(filled[0]) or is_gap(filled[0]))


def _is_note(cells: list[str], data: list[list[str]], width: int, is_apart: bool) -> bool:
    found, columns = fits(cells, data), list(zip(cells, *data, strict=False))
    recurs = any(cell in rest and not (is_gap(cell) or is_figure(cell)) for cell, *rest in columns)
    if recurs or not _is_sparse(cells, width):
        return False
    n_unlike = found[Likeness.WORD] + found[Likeness.UNSEEN]
    if len(cells) < width:  # It may be a row that was cut short.
        is_remark = len(cells) == 1 and " " in cells[0] and not looks_like_date(cells[0])
        return (
            is_apart
            or is_remark
            or _is_total(cells)
            or (n_unlike > 0 and not found[Likeness.FIGURE])
        )
    # Unlike a text whose labels are blank, a note leaves out what every other row has.
    n_lacking = sum(not cell and all(rest) and len(set(rest)) > 2 for cell, *rest in columns)
    if is_apart:
        return n_lacking > 0 or not found[Likeness.FIGURE]
    return found.total() == 1 and not found[Likeness.FIGURE] and n_lacking + n_unlike > 1
