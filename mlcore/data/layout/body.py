"""From the rows under a header to a table: leaving out the rows that are not data."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.cells import Cells, text_of
from mlcore.data.formats.grid import Grid, Row
from mlcore.data.kinds.plain_numbers import plain_numbers
from mlcore.data.layout.header import TOP_ROWS, Header
from mlcore.data.layout.likeness import is_figure
from mlcore.data.layout.notes import cannot_be_data, notes_under
from mlcore.data.layout.totals import without_totals
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import tidy
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, quoted, some

# A note shows itself in a table's first columns.
_FIRST_COLUMNS = 100


@dataclass(frozen=True)
class Body:
    """Knows which rows of a CSV file or a sheet are data.

    Rows to predict must each get an answer, in their own place. So of those, a row of gaps, a
    total and a likely note all stay, and only what cannot be a row is left out.
    """

    name: str
    header: Header
    delimiter: str
    """Empty for a sheet."""
    every_row: bool
    """The user says that nothing under the header is a note or a total."""
    expected: Collection[str] | None
    """For rows to predict, the names of the model's columns."""

    @property
    def _unit(self) -> str:
        return "line" if self.delimiter else "row"

    def table(self, grids: Iterable[Grid]) -> RawTable:
        notices = self._about_header()
        if not (parts := list(grids)):
            raise self._no_rows()
        grid = self._data_rows(Grid.joined(parts), notices, is_last=True)
        if not grid.n_rows:
            raise self._no_rows()
        table = self._table_of(grid)
        if self.expected is None and not self.every_row:
            table = without_totals(table, notices)
        return replace(table, notices=notices.sentences())

    def batches(self, grids: Iterable[Grid]) -> Iterator[RawTable]:
        """Yield the rows to predict a part at a time."""
        notices, n_rows = self._about_header(), 0
        for whole, is_last in _marking_the_last(grids):
            if (grid := self._data_rows(whole, notices, is_last)).n_rows:
                yield replace(self._table_of(grid), notices=notices.sentences())
                notices, n_rows = Notices(), n_rows + grid.n_rows
        if not n_rows:
            raise self._no_rows()

    def _no_rows(self) -> DataError:
        return DataError(f"{self.name} has no rows of data.")

    def _about_header(self) -> Notices:
        name, header, notices = self.name, self.header, Notices()
        if not header.row:
            notices.say(
                f"{name} has no header row, so its columns are numbered.", option="header_row"
            )
        if header.has_title:
            sentence = (
                f"The header of {name} is {self._unit} {header.row}. What is above it was skipped."
            )
            notices.say(sentence, option="header_row", line=header.row)
        if more := [f"{self._unit} {number}" for number, _ in header.headings[1:]]:
            topic = f"Taken for more of the header of {name}, such as units or questions"
            line, shifts_rows = header.headings[1][0], self.expected is not None
            notices.add(topic, some(more), option="every_row", line=line, is_danger=shifts_rows)
        for heading, column in zip(header.names, header.columns, strict=True):
            if heading and heading != column:
                notices.add("Numbered, since their headings repeat", quoted(column), column=column)
        return notices

    def _data_rows(self, grid: Grid, notices: Notices, is_last: bool) -> Grid:
        is_blank = _are_blank(grid)
        is_data = ~is_blank
        if not self.every_row:
            is_data &= ~self._repeats_header(grid, notices)
            if is_last:
                is_data[self._notes(grid, np.flatnonzero(is_data), notices)] = False
        self._check_widths(grid, is_data)
        if self.expected is not None:
            # An empty line is a row of gaps only in a lone column. Elsewhere that has its commas.
            is_data |= is_blank & ((grid.widths > 0) | (len(self.header.names) == 1))
        return grid.only(is_data)

    def _repeats_header(self, grid: Grid, notices: Notices) -> NDArray[np.bool_]:
        """Mark the header's copies, which files that were joined end to end have."""
        is_repeat = np.zeros(grid.n_rows, bool)
        if len(self.header.names) == 1:  # A message may be the word "message".
            return is_repeat
        for _, heading in self.header.headings:
            place = next(place for place, cell in enumerate(heading) if cell)
            if place >= grid.cells.num_columns:
                continue
            suspects = np.flatnonzero(_are(grid.cells.column(place), heading[place]))
            if len(suspects) and not any(map(is_figure, heading)):
                for suspect, (number, cells) in zip(suspects, grid.rows(suspects), strict=True):
                    if _without_blank_end(map(tidy, cells)) == _without_blank_end(heading):
                        is_repeat[suspect] = True
                        topic = f"Skipped, since {self.name} repeats its header there"
                        notices.add(
                            topic, f"{self._unit} {number}", option="every_row", line=number
                        )
        return is_repeat

    def _notes(self, grid: Grid, places: NDArray[np.intp], notices: Notices) -> NDArray[np.intp]:
        """Return those of some rows' places that are notes under the table."""
        places = places[-TOP_ROWS:]
        if len(self.header.names) == 1:  # With no other cells, a note is like any row.
            return places[:0]
        narrow = grid._replace(
            cells=grid.cells.select(range(min(_FIRST_COLUMNS, len(self.header.names))))
        )
        tail: list[Row] = [(number, [*map(tidy, cells)]) for number, cells in narrow.rows(places)]
        width = min(_FIRST_COLUMNS, self._n_named)
        notes = notes_under(tail, width, self._unit)
        if self.expected is not None:
            data = [cells for _, cells in tail[: len(tail) - len(notes)]]
            while notes and not cannot_be_data(notes[0][1], data, width):
                notes = notes[1:]
        for number, cells in notes:
            example = f"{self._unit} {number} ({quoted(next(filter(None, cells), ''))})"
            topic = f"Skipped as notes under the table of {self.name}"
            notices.add(topic, example, option="every_row", line=number)
        return places[len(places) - len(notes) :]

    @property
    def _n_named(self) -> int:
        """The number of columns up to the last that has a heading."""
        names = self.header.names
        return len(_without_blank_end(names)) or len(names)

    def _check_widths(self, grid: Grid, is_data: NDArray[np.bool_]) -> None:
        width = len(self.header.names)
        is_wrong = is_data & ((grid.widths > width) | (grid.widths < self._n_named))
        if is_wrong.any():
            place = int(is_wrong.argmax())
            line = int(grid.lines[place])
            n_cells = counted(grid.widths[place], "cell")
            raise DataError(
                f"{self.name}, {self._unit} {line}: the row has {n_cells}, but there are {width:,} "
                "columns. Give each column one cell, and put quotes around a cell that holds "
                f"{self.delimiter!r}. If the file is written in another way, set the delimiter or "
                "the quote.",
                option="delimiter",
                line=line,
            )

    def _table_of(self, grid: Grid) -> RawTable:
        strings = grid.cells.columns
        # A sheet's numbers must be told from its text cell by cell, so they take no shortcut.
        plain = plain_numbers(strings, self.delimiter) if self.delimiter else [None] * len(strings)
        columns: dict[str, Cells] = {}
        for heading, name, column, numbers in zip(
            self.header.names, self.header.columns, strings, plain, strict=True
        ):
            if numbers is not None:
                columns[name] = numbers
                continue
            text = text_of(column)
            if heading or text.words.any() or name in (self.expected or ()):
                columns[name] = text
        return RawTable(
            self.name,
            columns,
            grid.lines,
            self._unit,
            header_row=self.header.row,
            delimiter=self.delimiter,
        )


def _are(cells: pa.ChunkedArray, word: str) -> NDArray[np.bool_]:
    """Mark the cells that hold a word, perhaps padded. Shape (n_rows,)."""
    content = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    # Looking for padding is quicker than trimming. A no-break space is padding too.
    if any(not part.isascii() or any(blank in part for blank in b" \t\n") for part in content):
        cells = pc.utf8_trim_whitespace(cells)
    return np.asarray(pc.equal(cells, pa.scalar(word, pa.string())), bool)


def _are_blank(grid: Grid) -> NDArray[np.bool_]:
    is_blank = grid.widths == 0
    may_be = _are(grid.cells.column(0), "") & ~is_blank & (grid.widths <= grid.cells.num_columns)
    if may_be.any():
        may_be &= _are(grid.cells.column(-1), "")
    if len(suspects := np.flatnonzero(may_be)):
        joined = pc.binary_join_element_wise(*grid.cells.take(suspects).columns, "")
        is_blank[suspects] = _are(joined, "")
    return is_blank


def _without_blank_end(cells: Iterable[str]) -> list[str]:
    kept = list(cells)
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _marking_the_last(grids: Iterable[Grid]) -> Iterator[tuple[Grid, bool]]:
    """The last two grids are joined, so that notes have rows above them to be compared with."""
    held: list[Grid] = []
    for grid in grids:
        if len(held) == 2:
            yield held.pop(0), False
        held.append(grid)
    if held:
        yield Grid.joined(held), True
