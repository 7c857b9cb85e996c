"""Settling 1.234 and 01/02/2024, where a column's own cells can be read in both ways.

The user's word comes first, then that of the model's training data, and then the other columns'.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlcore.data.cells import Numbers, Text
from mlcore.data.formats.endings import WORKBOOKS
from mlcore.data.kinds.dates import looks_like_date, read_dates
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.data.kinds.numbers import spelt_number
from mlcore.data.notation import Notation
from mlcore.data.raw_table import RawTable

OTHER_MARK = {".": ",", ",": "."}
# So many of a column's distinct words nearly always include one that shows its convention.
_SAMPLE = 200


@dataclass
class Conventions:
    """`names` are the columns whose cells count as evidence."""

    table: RawTable
    names: Sequence[str]
    decimal: str | None = None
    day_first: bool | None = None

    def decimal_mark(self, sign: str, known: Notation) -> str | None:
        """Return the decimal mark of a column in which `sign` could be it, or part thousands."""
        if self.decimal:
            return self.decimal
        if sign == known.decimal:
            return sign
        if sign == known.thousands:
            return OTHER_MARK[sign]
        if len(self._marks_shown) == 1:
            return min(self._marks_shown)
        # Where the comma is the decimal mark, files are split by semicolons, or else by tabs.
        if self.table.delimiter in (",", "|"):
            return "."
        may_be_either = self.table.delimiter == "\t" or self.table.format not in ("CSV", *WORKBOOKS)
        return "." if may_be_either and sign == "." else None

    def is_day_first(self, marks: frozenset[str], known: Notation) -> bool | None:
        """`marks` part the numbers of the column's dates."""
        if self.day_first is not None:
            return self.day_first
        if known.day_first is not None:
            return known.day_first
        if marks == {"."}:  # No country writes the month first with points.
            return True
        return min(self._orders_shown) if len(self._orders_shown) == 1 else None

    @cached_property
    def _marks_shown(self) -> set[str]:
        """The decimal marks that some column leaves no doubt about."""
        columns = map(self.table.columns.get, self.names)
        written = (
            cells.written for cells in columns if isinstance(cells, Numbers) and cells.written
        )
        shown = {".", ","}.intersection(found.mark for found in written)
        for words in self._samples():
            fit = [m for m in ".," if not any(np.isnan(spelt_number(w, m)[0]) for w in words)]
            shown.update(fit if len(fit) == 1 else [])
        return shown

    @cached_property
    def _orders_shown(self) -> set[bool]:
        shown = set()
        for words in self._samples():
            if all(map(looks_like_date, words)) and (dates := read_dates(words)).marks - {"."}:
                order = dates.shown_order
                if order is not None and not dates.n_misses(order):
                    shown.add(order)
        return shown

    def _samples(self) -> Iterator[list[str]]:
        for name in self.names:
            if isinstance(text := self.table.columns[name], Text):
                words = text.words[:_SAMPLE].tolist()
                yield [w for w in words if not (w.lower() in GAP_WORDS or self.table.is_typed(w))]
