"""Gathering the columns of delimited text or of a sheet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa

from mlcore.data.formats.blocks import Block
from mlcore.data.formats.body import body
from mlcore.data.formats.header import Header
from mlcore.data.formats.plain_columns import PlainColumns
from mlcore.data.formats.raw_table import (
    Cells,
    Numbers,
    RawTable,
    Text,
    Written,
    check_names,
    typed_in_bulk,
)
from mlcore.data.formats.totals import without_totals
from mlcore.support.messages import Notices, some


def gather(
    name: str, blocks: Callable[[], Iterable[Block]], header: Header, separator: str = ""
) -> RawTable:
    """Go through the blocks for the plain numbers, and then again for the other columns.

    With no separator they are a sheet's, whose numbers are told from its text cell by cell.
    """
    names, unit = header.columns, "line" if separator else "row"
    check_names(f"{name}, {unit} {header.row}", names)
    notices = Notices(_about(name, header, unit))
    plain, lines = PlainColumns(len(names)), [np.empty(0, np.intp)]
    for block in body(name, blocks(), header, unit, notices):
        lines.append(block.lines)
        if separator:
            plain.add(block.cells(len(names)))

    def strings(places: Sequence[int]) -> Callable[[int], Text]:
        rows = (block.cells(len(names)) for block in body(name, blocks(), header, unit, Notices()))
        return _strings(rows, len(names), places)

    found = dict(plain.columns())
    others = strings([place for place in range(len(names)) if place not in found])
    read_again = cache(partial(strings, list(found)))

    def as_written(place: int) -> Text:
        return read_again()(place)

    columns: dict[str, Cells] = {}
    for place, column in enumerate(names):
        if own := found.get(place):
            written = Written(partial(as_written, place), *own)
            columns[column] = Numbers(own.values, len(own.values), written=written)
        elif (text := others(place)).words.any() or header.names[place]:
            columns[column] = text
    table = without_totals(RawTable(name, columns, np.concatenate(lines), unit, separator), notices)
    table.notices.extend(notices.sentences())
    return table


def _strings(
    blocks: Iterator[pa.StringArray], width: int, places: Sequence[int]
) -> Callable[[int], Text]:
    """Keep the cells of some columns, and return a function that gives each by its place."""
    parts = []
    for cells in blocks if places else ():
        wanted = np.add.outer(np.arange(0, len(cells), width), places).ravel()
        parts.append(cells if len(places) == width else cells.take(wanted))
    kept = pa.concat_arrays([pa.array([], pa.string()), *parts])
    ranks = {place: rank for rank, place in enumerate(places)}
    return lambda place: typed_in_bulk(kept.take(np.arange(ranks[place], len(kept), len(ranks))))


def _about(name: str, header: Header, unit: str) -> Iterator[str]:
    if not header.row:
        yield f"{name} has no header row, so its columns are numbered."
    if header.has_title:
        yield f"The header of {name} is {unit} {header.row}. What is above it was skipped."
    if more := [f"{unit} {number}" for number, _ in header.headings[1:]]:
        yield f"Taken for more of the header of {name}, such as units or questions: {some(more)}."
