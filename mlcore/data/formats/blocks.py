"""Many rows at a time in Arrow's memory, so that no cell needs a Python string."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.formats.header import Row

_BLOCK_CELLS = 2**17


class Block(NamedTuple):
    rows: pa.ListArray
    """Of strings."""
    lines: NDArray[np.intp]

    @property
    def widths(self) -> NDArray[Any]:
        return np.diff(self.rows.offsets.to_numpy())

    def part(self, start: int, stop: int | None = None) -> "Block":
        return Block(self.rows[start:stop], self.lines[start:stop])

    def without(self, places: NDArray[np.intp]) -> "Block":
        if not len(places):
            return self
        kept = np.delete(np.arange(len(self.lines)), places)
        return Block(self.rows.take(kept), self.lines[kept])

    def blank_from(self, place: int) -> NDArray[np.intp]:
        """Return the rows that have nothing in this column or after it."""
        if not len(suspects := self.having(place, "")):
            return suspects
        joined = pc.binary_join(pc.list_slice(self.rows.take(suspects), place), "")
        return suspects[_are(joined, "")]

    def having(self, place: int, word: str) -> NDArray[np.intp]:
        """Return the rows with this word in a column. A row that is too short has a blank."""
        cells, starts = self.rows.values, self.rows.offsets.to_numpy()[:-1] + place
        begins, ends = (offsets_of(cells).take(at, mode="clip") for at in (starts, starts + 1))
        # Most rows are ruled out by the cell's first byte, unless that may be padding.
        first, is_short = bytes_of(cells).take(begins, mode="clip"), self.widths <= place
        may_be = (first <= ord(" ")) | (first > ord("~")) | (first == f"{word} ".encode()[0])
        suspects = np.flatnonzero(may_be | is_short | (begins == ends))
        found = cells.take(pa.array(starts[suspects], mask=is_short[suspects]))
        return suspects[_are(found.fill_null(_word("")), word)]

    def cells(self, width: int) -> pa.StringArray:
        """Return so many cells of each row, row after row."""
        if (self.widths == width).all():
            return self.rows.flatten()
        padded = pc.list_slice(self.rows, 0, width, return_fixed_size_list=True)
        return padded.flatten().fill_null("")


def block_of(rows: Sequence[Row]) -> Block:
    lists = pa.array([cells for _, cells in rows], pa.list_(pa.string()))
    return Block(lists, np.array([number for number, _ in rows], np.intp))


def blocks_of(rows: Iterable[Row]) -> Iterator[Block]:
    held: list[Row] = []
    for row in rows:
        held.append(row)
        if len(held) * len(row[1]) >= _BLOCK_CELLS:
            yield block_of(held)
            held = []
    yield block_of(held)


def offsets_of(cells: pa.StringArray) -> NDArray[np.int32]:
    return np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]


def bytes_of(cells: pa.StringArray) -> NDArray[np.uint8]:
    return np.frombuffer(cells.buffers()[2] or b"\0", np.uint8)


def _word(word: str) -> pa.Scalar:
    return pa.scalar(word, pa.string())  # Arrow is slow to infer a type.


def _are(cells: pa.StringArray, word: str) -> NDArray[np.bool_]:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), _word(word)), bool)
