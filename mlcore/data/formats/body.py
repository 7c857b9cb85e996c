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
    start = len(tail)
    while start > max(1, len(tail) - _MOST_NOTES) and _is_sparse(tail[start - 1][1], width):
        start -= 1
    is_spaced = [
        below - above > 1 + (unit == "line") * "".join(cells).count("\n")
        for (above, cells), (below, _) in pairwise(tail)
    ]
    for place in range(start, len(tail)):
        data = [cells for _, cells in tail[:place]]
        follows_a_gap = is_spaced[place - 1] and not any(is_spaced[: place - 1])
        is_apart = follows_a_gap or any(map(names_a_total, data[-1][:3]))
        if all(_is_note(cells, data, width, is_apart) for _, cells in tail[place:]):
            return tail[place:]
    return []


def _is_sparse(cells: list[str], width: int) -> bool:
    filled = [cell for cell in cells if cell]
    is_short = len(cells) < width or 2 * len(filled) <= width
    return is_short and bool(filled) and not (DIGITS.fullmatch(filled[0]) or is_gap(filled[0]))


def _is_note(cells: list[str], data: list[list[str]], width: int, is_apart: bool) -> bool:
    found = fits(cells, data)
    if found[Fit.RECURS] or (found[Fit.FIGURE] and len(cells) >= width):
        return False
    if is_apart:
        return True
    if len(cells) < width:  # It may be a row that was cut short.
        is_remark = len(cells) == 1 and " " in cells[0] and not looks_like_date(cells[0])
        is_unlike = bool(found[Fit.WORD] or found[Fit.UNSEEN]) and not found[Fit.FIGURE]
        return is_remark or is_unlike or names_a_total(cells[0])
    # Unlike a text whose labels are blank, a note leaves out what every other row has.
    columns = zip(cells, *data, strict=False)
    n_lacking = sum(not own and all(rest) and len(set(rest)) > 2 for own, *rest in columns)
    return found.total() == 1 and n_lacking + found[Fit.WORD] + found[Fit.UNSEEN] > 1
