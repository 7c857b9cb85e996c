"""What ARFF and LIBSVM share: splitting many lines at once, and gathering non-zero entries."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.cells import Numbers
from mlcore.support.errors import DataError

NumberedLine = tuple[int, str]
Refusal = Callable[[int], DataError]
"""Makes the error for the word at a place."""

_BLOCK_CHARACTERS = 2**20


def _in_blocks(lines: Iterable[NumberedLine]) -> Iterator[list[NumberedLine]]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        size += len(line[1])
        if size > _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block


def split_words(lines: list[str]) -> tuple[pa.Array, NDArray[Any]]:
    """All the words of stripped lines, and how many each line has."""
    lists = pc.ascii_split_whitespace(pa.array([line or None for line in lines], pa.string()))
    return lists.flatten(), np.diff(lists.offsets.to_numpy())


def cast(words: pa.Array, kind: pa.DataType, refusal: Refusal) -> NDArray[Any]:
    try:
        return np.asarray(words.cast(kind).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        start, end = 0, len(words)
    while end - start > 1:  # the error does not say which word it was
        middle = (start + end) // 2
        try:
            words[start:middle].cast(kind)
            start = middle
        except pa.ArrowInvalid:
            end = middle
    raise refusal(start)


def check_distinct(rows: NDArray[Any], columns: NDArray[Any], refusal: Refusal) -> None:
    keys = rows.astype(np.int64) << 32 | columns
    if (keys[1:] <= keys[:-1]).any():
        order = keys.argsort(kind="stable")
        if len(repeats := order[1:][np.diff(keys[order]) == 0]):
            raise refusal(repeats[0])


class BlockReader:
    """Reads lines into a matrix, a block at a time. Zeros take no room."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: list[int] = []
        """The numbers of the lines before `block`."""
        self.block: list[NumberedLine] = []
        self._parts: list[tuple[NDArray[Any], ...]] = []

    def blocks(self, lines: Iterable[NumberedLine]) -> Iterator[list[NumberedLine]]:
        for block in _in_blocks(lines):
            self.block = block
            yield block
            self.lines += [number for number, _ in block]

    def error(self, row: int, problem: str) -> DataError:
        line = self.block[row][0]
        return DataError(f"{self.name}, line {line}: {problem}", line=line)

    def add(self, rows: NDArray[Any], columns: NDArray[Any], values: NDArray[Any]) -> None:
        """`rows` are places in the block that is being read."""
        kept = values != 0
        rows = (rows[kept] + len(self.lines)).astype(np.int32)
        self._parts.append((values[kept], rows, columns[kept].astype(np.int32)))

    def stored(self, width: int) -> list[Numbers]:
        if not self._parts:
            return []
        values, rows, columns = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts.clear()
        length = len(self.lines)
        matrix = sparse.csc_array((values, (rows, columns)), (length, width))
        values, rows = matrix.data, matrix.indices
        return [
            Numbers(values[start:end], length, rows[start:end])
            for start, end in pairwise(matrix.indptr.tolist())
        ]
