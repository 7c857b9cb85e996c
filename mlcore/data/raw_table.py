"""A file's rows of data under their columns' names, before labels and kinds are settled."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import Cells, Numbers, stacked, taken
from mlcore.data.formats.endings import WORKBOOKS
from mlcore.data.notices import Notice
from mlcore.data.spelling import fold, tidy
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full, suggestion

UNNAMED = "column_{}"
"""The name of a column that has no heading, by its place from 1."""
IS_UNNAMED = re.compile(UNNAMED.format(r"\d+"))
_REPEATED = "{} ({})"
"""The name of the second and later columns under one heading."""


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str
    columns: dict[str, Cells]
    lines: NDArray[Any]
    """Where each row stands in its file, counted from 1. Shape (n_rows,)."""
    unit: str = "line"
    """What `lines` count: lines, rows or records."""
    format: str = ""
    sheet: str | None = None
    header_row: int | None = None
    encoding: str = ""
    """Of a text file."""
    delimiter: str = ""
    """Of a CSV file. It hints at the decimal mark."""
    text_cells: frozenset[str] = frozenset()
    """A sheet's cells with a point or a percent sign that are stored as text."""
    labels: Sequence[str] | int | None = None
    """The labels according to the file: their names, or MEKA's -C."""
    bookkeeping: frozenset[str] = frozenset()
    """The columns in which an annotation tool keeps its own records."""
    open_ended: re.Pattern[str] | None = None
    """Matches the names of columns that are 0 throughout if the file does not mention them."""
    notices: list[Notice] = field(default_factory=list)
    test_name: str = ""
    test_rows: int = 0
    """So many of the last rows are those of the test file."""

    def __post_init__(self) -> None:
        if not (len(self) and (self.columns or self.open_ended)):
            raise DataError(f"{self.name} has no rows of data.")

    def __len__(self) -> int:
        return len(self.lines)

    def line(self, row: int) -> int:
        return int(self.lines[row])

    def where(self, row: int) -> str:
        name = self.name if row < len(self) - self.test_rows else self.test_name
        return f"{name}, {self.unit} {self.lines[row]}"

    def refusal(self, row: int, column: str, problem: str, option: str | None) -> DataError:
        """Make the error about one cell."""
        message = f"{self.where(row)}: {problem}"
        return DataError(message, option=option, column=column, line=self.line(row))

    def of_rows(self, rows: NDArray[np.intp]) -> "RawTable":
        columns = {name: taken(cells, rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

    def is_typed(self, word: str) -> bool:
        """Whether a word may be our spelling of a sheet's number, and so follows no locale."""
        is_figure = "." in word or word.endswith("%")
        return is_figure and self.format in WORKBOOKS and word not in self.text_cells

    def match(self, name: str) -> str | None:
        """The column of this name, or the only one that differs from it in case and spacing."""
        if name in self.columns:
            return name
        alike = self._by_folded_name.get(fold(name), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str, option: str | None = None, asker: str = "") -> str:
        """Like `match`, but refuse a name that is not there. `option` or `asker` gave it."""
        if (found := self.match(name)) is not None:
            return found
        hint = suggestion(name, self.columns, in_full)
        message = f"{self.name} has no column {in_full(name)}{asker}. {hint}"
        raise DataError(message, option=option, column=name)

    def under_heading(self, name: str) -> list[str]:
        """This column, and any that repeat its heading."""
        names = [name]
        while (repeat := _REPEATED.format(name, len(names) + 1)) in self.columns:
            names.append(repeat)
        return names

    def implied(self, name: str) -> Numbers | None:
        """The zeros of a column that a sparse file does not mention."""
        if self.open_ended and self.open_ended.fullmatch(name):
            return Numbers(np.empty(0), len(self), np.empty(0, np.int32))
        return None

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(fold(name), []).append(name)
        return names


def column_names(headings: Iterable[str]) -> list[str]:
    """Give each column a name of its own: number those with no heading, and suffix repeats."""
    names = [tidy(heading) or UNNAMED.format(place) for place, heading in enumerate(headings, 1)]
    taken_names = set(names)
    n_uses: dict[str, int] = {}
    for place, heading in enumerate(names):
        if heading not in n_uses:
            n_uses[heading] = 1
            continue
        while names[place] in taken_names:
            n_uses[heading] += 1
            names[place] = _REPEATED.format(heading, n_uses[heading])
        taken_names.add(names[place])
    return names


def with_test_rows(table: RawTable, test: RawTable) -> RawTable:
    """Append a test file's rows, so that both files are read by the same choices."""
    names, labels = list(table.columns), table.labels
    if table.open_ended and test.open_ended:
        either = {*names, *filter(table.implied, test.columns)}
        names = sorted(either, key=lambda name: (name[0], int(name.partition("_")[2])))
        if isinstance(labels, list) and isinstance(test.labels, list):
            listed = {*labels, *test.labels}
            labels = [name for name in names if name in listed]
    if lacking := [name for name in names if not (test.match(name) or test.implied(name))]:
        if len(lacking) == 1:
            test.find(lacking[0], asker=f", as {table.name} has")
        raise DataError(
            f"{test.name} lacks columns that {table.name} has: {in_full(*lacking)}.",
            column=lacking[0],
            others=lacking[1:],
        )

    def cells(part: RawTable, name: str) -> Cells:
        return part.columns.get(name) or part.implied(name) or part.columns[part.find(name)]

    return replace(
        table,
        columns={name: stacked(cells(table, name), cells(test, name)) for name in names},
        lines=np.concatenate([table.lines, test.lines]),
        labels=labels,
        text_cells=table.text_cells | test.text_cells,
        notices=table.notices + test.notices,
        test_name=test.name,
        test_rows=len(test),
    )
