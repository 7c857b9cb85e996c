"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from mlcore.data.formats.archives import File
from mlcore.data.formats.blocks import Block, block_of
from mlcore.data.formats.header import FEWEST_TOP_ROWS, TOP_ROWS, Row
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts

# The rarer a separator is inside cells, the earlier it stands.
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^"\n ])"?[,;\s]*', re.IGNORECASE)
_LONGEST_CELL = 2**24
_TOP_CHARACTERS, _BLOCK_CHARACTERS = 2**19, 2**20
_MOST_LINES_IN_A_CELL = 100
_QUOTE, _NEWLINE = b'"\n'


def find_separator(file: File) -> str:
    """The one that Excel's `sep=` line names, or that splits most rows into equal parts."""
    top: list[str] = []
    for line in islice(filter(str.strip, file.lines()), TOP_ROWS):
        top.append(line)
        if len(top) >= FEWEST_TOP_ROWS and sum(map(len, top)) > _TOP_CHARACTERS:
            break
    if top and (declared := _DECLARED.fullmatch(top[0])):
        return declared[1]
    check_counts(file.name, columns=max(map(top[0].count, _SEPARATORS)) if top else 0)

    def agreement(separator: str) -> float:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(top, delimiter=separator, skipinitialspace=True):
                widths[len(cells)] += 1
        return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def read_rows(file: File, separator: str) -> Iterator[Row]:
    lines = enumerate(file.lines())
    undeclared = (
        "" if not number and _DECLARED.fullmatch(line) else line for number, line in lines
    )
    return ((number, cells) for number, _, cells in _records(file.name, undeclared, separator, 1))


def read_blocks(file: File, separator: str, number: int) -> Iterator[Block]:
    """Read the same rows as `read_rows`, from a line on, and many at a time."""
    with file.as_text() as stream:
        for _ in islice(stream, number - 1):
            pass
        while text := stream.read(_BLOCK_CHARACTERS) + stream.readline():
            if '"' in text and text.count('"') % 2:
                text += _up_to_an_odd_quote(stream)
            if split := _split(text.removesuffix("\n").encode() + b"\n", separator, number):
                block, number = split
            else:
                block, number = _split_slowly(file.name, text, stream, separator, number)
            yield block


def _up_to_an_odd_quote(stream: Iterable[str]) -> str:
    lines = []
    for line in islice(stream, _MOST_LINES_IN_A_CELL):
        lines.append(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


def _split(text: bytes, separator: str, number: int) -> tuple[Block, int] | None:
    """Return the rows and the next line's number, if every quote stands around a whole cell.

    Arrow's own reader cannot say on which line a row is, and is slow with many columns.
    """
    if not separator.isascii():
        return None
    data = np.frombuffer(text, np.uint8)
    is_newline = data == _NEWLINE
    is_mark = is_newline | (data == ord(separator))
    if b'"' in text:
        is_quote = data == _QUOTE
        quotes = np.flatnonzero(is_quote)
        outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
        if len(quotes) % 2 or not (is_mark[outside] | is_quote[outside]).all():
            return None
        is_mark &= ~np.logical_xor.accumulate(is_quote)
        is_mark[quotes] = True
        is_mark[quotes[::2]] = ~is_quote[quotes[::2] - 1]  # Of "" in a cell, one stays.
        marks = np.flatnonzero(is_mark)
        places = np.flatnonzero(~is_quote[marks])
        ends = marks[places]
        letters = (data * ~is_mark).tobytes().translate(None, b"\0")
    else:
        ends = np.flatnonzero(is_mark)
        places = np.arange(len(ends))
        letters = text.translate(None, f"{separator}\n".encode())
    offsets = np.zeros(len(ends) + 1, np.int32)
    np.subtract(ends, places, out=offsets[1:], casting="unsafe")
    cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(letters))
    lasts = np.flatnonzero(is_newline[ends])
    n_lines = np.arange(1, len(lasts) + 1)
    if np.count_nonzero(is_newline) > len(lasts):
        n_lines = np.flatnonzero(is_newline).searchsorted(ends[lasts]) + 1
    rows = pa.ListArray.from_arrays(np.append(0, lasts + 1).astype(np.int32), cells)
    return Block(rows, number + np.append(0, n_lines[:-1])), number + int(n_lines[-1])


def _split_slowly(
    name: str, text: str, rest: Iterable[str], separator: str, number: int
) -> tuple[Block, int]:
    """A cell that the text leaves open goes on in the rest."""
    lines, rows = io.StringIO(text).readlines(), []
    for start, following, cells in _records(name, chain(lines, rest), separator, number):
        rows.append((start, cells))
        if following >= number + len(lines):
            break
    return block_of(rows), following


def _records(
    name: str, lines: Iterable[str], separator: str, number: int
) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the line that each row starts on, the line after its end, and its cells."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    record: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            record.append(line)
            yield line

    try:
        for cells in csv.reader(recorded(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1 or record[0].count('"') % 2:
                # A stray quote swallows rows. Only strict parsing sees it, but it refuses padding.
                bare = (line.replace(" ", "") for line in record)
                next(csv.reader(bare, delimiter=separator, strict=True))
            yield number, number + len(record), cells
            number += len(record)
            record.clear()
    except csv.Error as error:
        raise DataError(
            f"{name}, line {number}: a quote is opened and not closed at the cell's end. "
            'Close it, and write a quote inside a cell as "".'
        ) from error
