"""Gathering the columns of delimited text or of a sheet."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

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
    typed_in,
)
from mlcore.data.formats.totals import without_totals
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices, some


def gather(
    name: str, blocks: Callable[[], Iterable[Block]], header: Header, separator: str = ""
) -> RawTable:
    """With no separator the blocks are a sheet's, whose numbers are told from text cell by cell."""
    names, unit = header.columns, "line" if separator else "row"
    check_names(f"{name}, {unit} {header.row}", names)
    notices, width = Notices(_about(name, header, unit)), len(names)
    plain, lines, others = PlainColumns(width, separator), [np.empty(0, np.intp)], None
    for block in _read_ahead(body(name, blocks(), header, unit, notices)):
        lines.append(block.lines)
        cells = block.cells(width)
        if separator:
            plain.add(cells)
        others = others or _Strings(~plain.is_plain | (not separator))
        others.add(cells)
    if others is None:
        raise DataError(f"{name} has no rows of data.")

    @cache
    def the_rest() -> _Strings:
        rest = _Strings(~is_kept)
        for block in body(name, blocks(), header, unit, Notices()):
            rest.add(block.cells(width))
        return rest

    def read_again(place: int) -> Text:
        return the_rest().text(place)

    is_kept, numbers = others.is_kept, dict(plain.columns() if separator else ())
    columns: dict[str, Cells] = {}
    for place, column in enumerate(names):
        if own := numbers.get(place):
            written = Written(partial(read_again, place), *own)
            columns[column] = Numbers(own.values, len(own.values), written=written)
            continue
        text = others.text(place) if is_kept[place] else read_again(place)
        if header.names[place] or text.words.any():
            columns[column] = text
    table = without_totals(RawTable(name, columns, np.concatenate(lines), unit, separator), notices)
    table.notices.extend(notices.sentences())
    return table


def _read_ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Split the next block on another thread, while the caller converts this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


class _Strings:
    """The cells of some columns, as they are written."""

    def __init__(self, is_kept: NDArray[np.bool_]) -> None:
        self.is_kept = is_kept
        self._places = np.flatnonzero(is_kept)
        self._parts: list[pa.DictionaryArray] = []

    def add(self, cells: pa.StringArray) -> None:
        starts = np.arange(0, len(cells), len(self.is_kept))
        places = np.add.outer(starts, self._places).ravel()
        self._parts.append(cells.take(places).dictionary_encode())

    def text(self, place: int) -> Text:
        codes, words = self._encoded
        own, used = pd.factorize(codes[self._places.searchsorted(place) :: len(self._places)])
        return typed_in(own, words.take(used).to_numpy(zero_copy_only=False), is_distinct=True)

    @cached_property
    def _encoded(self) -> tuple[NDArray[np.int32], pa.StringArray]:
        whole, self._parts = pa.concat_arrays(self._parts), []
        return whole.indices.to_numpy(), whole.dictionary


def _about(name: str, header: Header, unit: str) -> Iterator[str]:
    if not header.row:
        yield f"{name} has no header row, so its columns are numbered."
    if header.has_title:
        yield f"The header of {name} is {unit} {header.row}. What is above it was skipped."
    if more := [f"{unit} {number}" for number, _ in header.headings[1:]]:
        yield f"Taken for more of the header of {name}, such as units or questions: {some(more)}."
