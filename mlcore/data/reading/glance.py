"""A table as it is written, for a user who is choosing how to read it. It may be a refused one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore.data.cells import Cells, Numbers, Text, as_text, taken
from mlcore.data.dataset import Reading
from mlcore.data.kinds.gaps import is_no_answer, value_key
from mlcore.data.labels.listed import OTHERS_UNKNOWN, read_cells
from mlcore.data.labels.on_off import meanings, read_states
from mlcore.data.labels.pooling import pooled
from mlcore.data.labels.states import MEANINGS, OFF, ON, UNKNOWN, LabelOptions
from mlcore.data.layout.header import filled_rows
from mlcore.data.layout.label_columns import chosen_columns
from mlcore.data.layout.label_guess import guess_label_columns
from mlcore.data.notices import Notices
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.data.reading.document import Document, Layout
from mlcore.data.spelling import spell
from mlcore.support.errors import DataError

_MEANING_OF = {state: meaning for meaning, state in MEANINGS.items()}
_UNREAD = -1
"""The state of a value that is neither on, off nor unknown."""
# Enough to see a title, a header and some data, and to scroll across without waiting.
_TOP_ROWS, _TOP_COLUMNS = 15, 50


class LabelValue(NamedTuple):
    value: str
    """As `label_values` names it."""
    n_cells: int
    meaning: str | None
    """None if it cannot be read, or if it differs between the columns."""


class Untagged(NamedTuple):
    """The rows that have no tag, unless it is a dropped one."""

    n_rows: int
    values: list[str]
    """What their cells hold, as `label_values` names it."""


class Glance:
    """`reading` is what the options led to, if anything. What cannot be found is left empty."""

    def __init__(self, document: Document, options: ReadOptions, reading: Reading | None) -> None:
        self.document, self.options, self.reading = document, options, reading
        self.sheet, self.header_row = options.sheet, options.header_row
        self.encoding, self.delimiter = options.encoding, options.delimiter
        self.columns: list[str] = []
        self.top = pd.DataFrame()
        """A CSV file's or sheet's first cells as text, indexed by row number."""
        self._table: RawTable | None = None
        with suppress(DataError):  # Each step that succeeds leaves its finding.
            self._look(document.layout(options))

    def _look(self, layout: Layout) -> None:
        self.sheet = layout.sheet
        if self.document.is_text:
            self.encoding = layout.text.encoding
        if self.document.format == "CSV":
            self.delimiter = layout.dialect.delimiter
        if self.document.has_header:
            rows = islice(filled_rows(layout.rows()), _TOP_ROWS)
            top = {number: cells[:_TOP_COLUMNS] for number, cells in rows}
            columns = list(zip_longest(*top.values(), fillvalue=""))
            self.top = pd.DataFrame(columns, columns=list(top)).T
            self.header_row, self.columns = layout.header.row, layout.header.columns
        self._table = layout.table
        self.columns = list(layout.table.columns)

    @cached_property
    def label_columns(self) -> list[str]:
        """Those that were chosen, or else those that the file or a guess names."""
        if (table := self._table) is None:
            return []
        if self.reading:
            return self.reading.listing_columns or self.reading.label_columns
        choice = table.labels if self.options.labels is None else self.options.labels
        with suppress(DataError):
            if choice is not None:
                return chosen_columns(table, choice)
            if table.format != "ARFF":
                names = [name for name in table.columns if name not in self.options.drop]
                return guess_label_columns(table, names, self._given_values, Notices())
        return []

    @property
    def lone_column(self) -> str | None:
        """The one column that gives several labels, or may yet."""
        is_on_off = self.reading and not self.reading.listing_column
        return self.label_columns[0] if len(self.label_columns) == 1 and not is_on_off else None

    def first_rows(self, names: Sequence[str], n_rows: int) -> pd.DataFrame:
        """Return some columns' first cells as text."""
        if (table := self._table) is None:
            return pd.DataFrame()
        rows = np.arange(min(n_rows, len(table)))
        return pd.DataFrame({name: _spelt(table.columns[name], rows) for name in names})

    def answers(self, name: str) -> list[str]:
        """Return a column's distinct answers, for a user to put in order or to call gaps."""
        words = as_text(self._table.columns[name]).words.tolist() if self._table else []
        return sorted(word for word in words if not is_no_answer(word))

    @cached_property
    def has_only_bits(self) -> bool:
        """Whether every label cell is 0 or 1, so that nothing needs saying about them."""
        table = self._table
        return table is None or all(_are_bits(table.columns[n]) for n in self.label_columns)

    @cached_property
    def label_values(self) -> list[LabelValue]:
        """What the label cells hold. Values with no meaning are first, and those for on last."""
        counts, spellings, meant = Counter[str](), dict[str, str](), defaultdict(set)
        given = meanings(self._given_values)
        for word, n_cells, state in (
            self._listed_words() if self._are_listed else self._on_off_words()
        ):
            value = spellings.setdefault(key := value_key(word), word)
            counts[value] += n_cells
            meant[value].add(_MEANING_OF.get(given.get(key, state)))
        found = [
            LabelValue(value, n_cells, meant[value].pop() if len(meant[value]) == 1 else None)
            for value, n_cells in counts.most_common()
        ]
        return sorted(found, key=lambda value: (value.meaning is not None, value.meaning == "on"))

    @cached_property
    def untagged(self) -> Untagged:
        if (
            not self.reading
            or self.reading.label_options.get("kind") != "list"
            or self.options.item
        ):
            return Untagged(0, [])
        text, rows = self._listing_cells()
        dropped = set(self.options.drop_labels)
        options = LabelOptions(kind="list", separator=self.reading.label_options.get("separator"))
        listed = read_cells(text, self.label_columns[0], options, Notices())
        is_bare = np.array([names is not None and names <= dropped for names in listed.lists])
        n_tagged = len(np.unique(rows[~is_bare[listed.codes]]))
        used = np.unique(listed.codes[is_bare[listed.codes]])
        return Untagged(int(rows.max()) + 1 - n_tagged, text.words[used].tolist())

    @property
    def _are_listed(self) -> bool:
        return bool(self.reading.listing_columns if self.reading else self.lone_column)

    @property
    def _given_values(self) -> dict[str, str]:
        if self.reading:
            return dict(self.reading.label_options.get("label_values", {}))
        return dict(self.options.label_values)

    def _listing_cells(self) -> tuple[Text, Any]:
        assert self._table is not None
        return pooled(self._table, self.label_columns)

    def _listed_words(self) -> Iterator[tuple[str, int, int]]:
        """Yield each tag, and each cell that names none, with its count and its state."""
        text, _ = self._listing_cells()
        words = [*text.words.tolist(), "?"]
        counts = [*text.counts().tolist(), int(np.count_nonzero(text.codes < 0))]
        if self.reading is None:
            yield from ((word, n, _UNREAD) for word, n in zip(words, counts, strict=True) if n)
            return
        options = replace(LabelOptions(**self.reading.label_options), label_values={})
        lists = read_cells(text, self.label_columns[0], options, Notices()).lists
        for word, n_cells, names in zip(words, counts, lists, strict=True):
            if n_cells and names and options.kind == "list":
                yield from ((name, n_cells, ON) for name in sorted(names - {OTHERS_UNKNOWN}))
            elif n_cells:
                yield word, n_cells, UNKNOWN if names is None else ON if names else OFF

    def _on_off_words(self) -> Iterator[tuple[str, int, int]]:
        """Yield each column's words, with their counts and their states."""
        if (table := self._table) is None:
            return
        for name in self.label_columns:
            text = as_text(table.columns[name])
            states = read_states(table, [name], self._given_values, Notices())[0]
            words = [*text.words.tolist(), "?"]
            distinct = np.unique(text.codes, return_index=True, return_counts=True)
            for code, row, n_cells in zip(*distinct, strict=True):
                word, state = words[code], int(states[row])
                if state == UNKNOWN and code >= 0 and not is_no_answer(word):
                    state = _UNREAD  # Reading it leniently only passed over it.
                yield word, int(n_cells), state


def _spelt(cells: Cells, rows: Any) -> list[str]:
    if isinstance(cells, Numbers) and cells.written:
        cells = as_text(taken(cells, rows))
    if isinstance(cells, Text):
        return ["?" if code < 0 else str(cells.words[code]) for code in cells.codes[rows]]
    values = cells.dense() if isinstance(cells, Numbers) else cells.values
    return ["" if pd.isna(value) else spell(value) for value in pd.Series(values[rows])]


def _are_bits(cells: Cells) -> bool:
    if isinstance(cells, Numbers):
        return bool(((cells.values == 0) | (cells.values == 1)).all())
    text = as_text(cells)
    return set(text.words[:3].tolist()) <= {"0", "1"} and text.codes.min() >= 0
