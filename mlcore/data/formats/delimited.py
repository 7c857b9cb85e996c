"""Splitting CSV, TSV and their kin into cells.

Arrow splits the text, a block at a time. It takes only rows of equal width, and passes over a stray
quote in silence. So a block with either goes to Python's `csv`, which is slower and can say on
which line the fault is.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from mlcore.data.formats.grid import Grid, Row, arrow_table
from mlcore.data.formats.text import TextFile, without_padding
from mlcore.support.errors import DataError

NO_DELIMITER = "\x1f"
"""For a file of one column. It is ASCII's own mark between cells, which no text holds."""

DECLARATION = re.compile(r'"?sep=([^"\n ])"?[,;\s]*', re.IGNORECASE)
"""The first line by which Excel is told the delimiter."""

# Python's default is 131,072 characters. Our own limit on a cell is checked later.
_LONGEST_CELL = 2**24
# A block of this size stays in the processor's cache. Arrow also spends some microseconds on each
# column of each block, so a wide file gets blocks of a few hundred rows.
_BLOCK_CHARACTERS, _CHARACTERS_PER_COLUMN = 2**21, 2**12
# A block that ends within a cell is made longer by up to this much. If that fails, it is just slow.
_MOST_LINES_IN_A_CELL = 100
# Arrow would index its words for null, true and false anew for each column of each block.
_AS_STRINGS = pyarrow.csv.ConvertOptions(
    default_column_type=pa.string(),
    check_utf8=False,
    null_values=[],
    true_values=[],
    false_values=[],
)


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    """Empty if no character quotes."""

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        quoting: dict[str, Any] = {"quotechar": self.quote or None}
        if not self.quote:
            quoting["quoting"] = csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=True, strict=strict, **quoting
        )

    def leaves_open(self, text: str) -> bool:
        """Whether a text has an odd number of quotes."""
        return bool(self.quote) and self.quote in text and text.count(self.quote) % 2 == 1


def read_rows(text: TextFile, dialect: Dialect) -> Iterator[Row]:
    """Yield the rows one by one, which suits a look at the first few."""
    lines = text.lines()
    lines = chain(["" if DECLARATION.fullmatch(line) else line for line in islice(lines, 1)], lines)
    return (row for row, _ in _records(text.name, lines, dialect, 1))


def read_grids(text: TextFile, dialect: Dialect, number: int, width: int) -> Iterator[Grid]:
    """Yield the same rows as `read_rows`, from the line `number` on, and many at a time."""
    with text.open() as stream:
        for _ in islice(stream, number - 1):
            pass
        size = max(_BLOCK_CHARACTERS, _CHARACTERS_PER_COLUMN * width)
        while block := stream.read(size) + stream.readline():
            if dialect.leaves_open(block):
                block += _rest_of_cell(stream, dialect)
            block = without_padding(block)
            if not block:
                return
            if not block.endswith("\n"):
                block += "\n"
            grid, number = _split_by_arrow(block, dialect, number, width) or _split_by_python(
                text.name, block, map(without_padding, stream), dialect, number, width
            )
            yield grid


def _rest_of_cell(stream: Iterable[str], dialect: Dialect) -> str:
    lines = []
    for line in islice(stream, _MOST_LINES_IN_A_CELL):
        lines.append(line)
        if dialect.leaves_open(line):
            break
    return "".join(lines)


def _split_by_arrow(
    block: str, dialect: Dialect, number: int, width: int
) -> tuple[Grid, int] | None:
    """Return the block's rows and the next line's number, or None if Arrow might misread them."""
    # Python takes a run of spaces for one delimiter, and Arrow would not.
    if dialect.delimiter == " " or not (dialect.delimiter + dialect.quote).isascii():
        return None
    content = block.encode()
    has_quotes = bool(dialect.quote) and dialect.quote in block
    if has_quotes and not _has_regular_quotes(content, dialect):
        return None
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, autogenerate_column_names=True
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            _AS_STRINGS,
        )
    except pa.ArrowInvalid:
        return None
    n_columns = cells.num_columns
    if n_columns != width and (cells := _with_width(cells, width)) is None:
        return None
    n_lines = _n_lines(cells, block) if has_quotes else np.ones(len(cells), np.intp)
    starts = n_lines.cumsum() - n_lines
    widths = np.full(len(cells), min(n_columns, width))
    # Arrow gives an empty line as many blank cells as the other rows have.
    if len(suspects := np.flatnonzero(pc.binary_length(cells.column(0)).to_numpy() == 0)):
        lines = block.split("\n")
        widths[suspects[[not lines[start] for start in starts[suspects]]]] = 0
    return Grid(cells, number + starts, widths), number + int(n_lines.sum())


def _has_regular_quotes(content: bytes, dialect: Dialect) -> bool:
    """Whether each quote that opens a cell is at its very start, and closes at its very end."""
    quote, delimiter = (f"\\x{ord(mark):02x}" for mark in (dialect.quote, dialect.delimiter))
    quoted_cell = f"{quote}(?:[^{quote}]|{quote}{quote})*{quote}"
    bare_cell = f" *(?:[^ {quote}{delimiter}\\n][^{delimiter}\\n]*)?"
    pattern = f"^(?:(?:{quoted_cell}|{bare_cell})[{delimiter}\\n])*$"
    return bool(
        pc.match_substring_regex(pa.array([content], pa.large_binary()), pattern)[0].as_py()
    )


def _with_width(cells: pa.Table, width: int) -> pa.Table | None:
    """Add blank columns, or drop them. Return None if one that would be dropped is not blank."""
    columns = cells.columns
    if any(pc.max(pc.binary_length(column)).as_py() for column in columns[width:]):
        return None
    return arrow_table(columns[:width] + [pa.repeat("", len(cells))] * (width - len(columns)))


def _n_lines(cells: pa.Table, block: str) -> NDArray[np.intp]:
    """Return how many lines each row takes. Shape (n_rows,)."""
    n_lines = np.ones(len(cells), np.intp)
    if block.count("\n") > len(cells):
        for column in cells.columns:
            n_lines += pc.count_substring(column, "\n").to_numpy()
    return n_lines


def _split_by_python(
    name: str, block: str, rest: Iterable[str], dialect: Dialect, number: int, width: int
) -> tuple[Grid, int]:
    """A cell that the block leaves open goes on in the `rest` of the lines."""
    lines, rows = io.StringIO(block).readlines(), []
    for row, following in _records(name, chain(lines, rest), dialect, number):
        rows.append(row)
        if following >= number + len(lines):
            break
    return Grid.of_rows(rows, width), following


def _records(
    name: str, lines: Iterable[str], dialect: Dialect, number: int
) -> Iterator[tuple[Row, int]]:
    """Yield each row, and the number of the line after its end."""
    record: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            record.append(line)
            yield line

    try:
        for cells in dialect.reader(recorded()):
            if len(record) > 1 or dialect.leaves_open(record[0]):
                # A stray quote swallows rows. Only strict parsing sees it, but it refuses padding.
                padding = "" if dialect.delimiter == " " else " "
                next(dialect.reader((line.replace(padding, "") for line in record), strict=True))
            yield (number, cells), number + len(record)
            number += len(record)
            record.clear()
    except csv.Error as error:
        raise DataError(
            f"{name}, line {number}: a quote is opened and not closed at the cell's end. Close it, "
            f"and write a quote inside a cell as {dialect.quote * 2}. If quotes are just text in "
            "this file, set the quote to none.",
            option="quote",
            line=number,
        ) from error
