"""The rows under a header, without empty rows, repeats of the header, and notes at the end."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mlcore.data.formats.blocks import Block
from mlcore.data.formats.header import TOP_ROWS, Header, Row
from mlcore.data.formats.likeness import DIGITS, Fit, fits, is_figure, is_gap
from mlcore.data.formats.raw_table import tidy
from mlcore.data.formats.totals import names_a_total
from mlcore.data.reading.cell_parsing import looks_like_date
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices, counted, quoted

_MOST_NOTES = 20
_TAIL_CELLS = 2**16


def body(
    name: str, blocks: Iterable[Block], header: Header, unit: str, notices: Notices
) -> Iterator[Block]:
    width = len(header.names)
    needed = max((place for place, cell in enumerate(header.names, 1) if cell), default=width)
    n_last = max(4, min(TOP_ROWS, _TAIL_CELLS // width))
    filled = (_without_repeats(name, b.without(b.blank_from(0)), header, notices) for b in blocks)
    for block, is_last in _marking_the_last(filled, n_last):
        rows = block
        if is_last:
            tail = block.part(-n_last)
            cells = ([*map(tidy, row)] for row in tail.rows.to_pylist())
            notes = _notes(list(zip(tail.lines.tolist(), cells, strict=True)), needed, unit)
            for number, note in notes:
                where = f"{unit} {number} ({quoted(next(filter(None, note)))})"
                notices.add(f"Skipped as notes under the table of {name}", where)
            rows = block.part(0, len(block.lines) - len(notes))
        is_wrong = rows.widths > width
        if is_wrong.any():
            is_wrong[rows.blank_from(width)] = False
        if (is_wrong := is_wrong | (rows.widths < needed)).any():
            raise DataError(
                f"{name}, {unit} {rows.lines[is_wrong][0]}: the row has "
                f"{counted(rows.widths[is_wrong][0], 'cell')}, but there are {width:,} columns. "
                "Give each column one cell, and put quotes around a cell that holds the separator."
            )
        yield rows


def _without_repeats(name: str, block: Block, header: Header, notices: Notices) -> Block:
    for _, heading in header.headings:
        place = next(place for place, cell in enumerate(heading) if cell)
        suspects = block.having(place, heading[place])
        if len(suspects) and not any(map(is_figure, heading)):
            rows = block.rows.take(suspects).to_pylist()
            if len(repeats := suspects[[[*map(tidy, row)] == heading for row in rows]]):
                notices.say(f"{name} repeats its header among the rows. The repeats were skipped.")
                block = block.without(repeats)
    return block


def _marking_the_last(blocks: Iterable[Block], n_rows: int) -> Iterator[tuple[Block, bool]]:
    """The last block has at least so many rows, if the table has."""
    held = None
    for block in (block for block in blocks if len(block.lines)):
        if held is None:
            held = block
        elif len(block.lines) < n_rows:
            held = Block(pa.concat_arrays([held.rows, block.rows]), np.r_[held.lines, block.lines])
        else:
            yield held, False
            held = block
    if held is not None:
        yield held, True


def _notes(tail: list[Row], width: int, unit: str) -> list[Row]:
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


def _is_total(cells: list[str]) -> bool:
    return any(map(names_a_total, cells[:3])) and any(map(is_figure, cells))


def _is_sparse(cells: list[str], width: int) -> bool:
    filled = [cell for cell in cells if cell]
    is_short = len(cells) < width or 2 * len(filled) <= width
    return is_short and bool(filled) and not (DIGITS.fullmatch(filled[0]) or is_gap(filled[0]))


def _is_note(cells: list[str], data: list[list[str]], width: int, is_apart: bool) -> bool:
    found, columns = fits(cells, data), list(zip(cells, *data, strict=False))
    recurs = any(own in rest and not (is_gap(own) or is_figure(own)) for own, *rest in columns)
    if recurs or not _is_sparse(cells, width):
        return False
    n_unlike = found[Fit.WORD] + found[Fit.UNSEEN]
    if len(cells) < width:  # It may be a row that was cut short.
        is_remark = len(cells) == 1 and " " in cells[0] and not looks_like_date(cells[0])
        return is_apart or is_remark or _is_total(cells) or (n_unlike > 0 and not found[Fit.FIGURE])
    # Unlike a text whose labels are blank, a note leaves out what every other row has.
    n_lacking = sum(not own and all(rest) and len(set(rest)) > 2 for own, *rest in columns)
    if is_apart:
        return n_lacking > 0 or not found[Fit.FIGURE]
    return found.total() == 1 and not found[Fit.FIGURE] and n_lacking + n_unlike > 1
