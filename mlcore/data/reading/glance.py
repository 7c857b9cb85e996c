"""A table as it is written, for a user who is choosing how to read it. It may be a refused one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore.data.dataset import Reading
from mlcore.data.formats.raw_table import Cells, Numbers, RawTable, Text, as_text, by_value, spell
from mlcore.data.reading.cell_parsing import is_no_answer
from mlcore.data.reading.label_guess import guess_label_columns
from mlcore.data.reading.labels import MEANINGS, OFF, ON, UNKNOWN, LabelOptions, label_columns
from mlcore.data.reading.lone_column import read_listed
from mlcore.data.reading.on_off import meanings, read_states, value_key
from mlcore.data.reading.source import Source
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices

_MEANING_OF = {state: meaning for meaning, state in MEANINGS.items()}


class LabelValue(NamedTuple):
    value: str
    """As `label_values` names it."""
    n_cells: int
    meaning: str | None
    """None if it cannot be read, or if it differs between the columns."""


class Glance:
    """`reading` is what the choices led to, if anything. What cannot be found is left empty."""

    def __init__(self, source: Source, choices: Mapping[str, Any], reading: Reading | None) -> None:
        self.source, self.choices, self.reading = source, choices, reading
        self.sheet: str | None = choices.get("sheet")
        self.header_row: int | None = choices.get("header_row")
        self.columns: list[str] = []
        self.top = pd.DataFrame()
        """As in `Outline`."""
        self._table: RawTable | None = None
        try:
            outline = source.outline(sheet=self.sheet, header_row=self.header_row)
        except DataError:
            with suppress(DataError):
                outline = source.outline(sheet=self.sheet, header_row=0)
                self.sheet, self.top = outline.sheet, outline.top
            return
        self.sheet, self.header_row = outline.sheet, outline.header_row
        self.columns, self.top = outline.columns, outline.top
        with suppress(DataError):
            self._table = source.table(self.sheet, choices.get("header_row"))[0]

    @cached_property
    def label_columns(self) -> list[str]:
        """Those that were chosen, or else those that the file or a guess names."""
        if (table := self._table) is None:
            return []
        choice = self.choices.get("labels", table.labels)
        if self.reading:
            choice = self.reading.listing_column or self.reading.label_columns
        with suppress(DataError):
            if choice is not None:
                return label_columns(table, choice)
            if self.source.format != "ARFF":
                names = [name for name in table.columns if name not in self.choices.get("drop", ())]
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
        return pd.DataFrame({name: _first_cells(table.columns[name], n_rows) for name in names})

    def answers(self, name: str) -> list[str]:
        """Return a column's distinct answers, for a user to put in order."""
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
        for word, n_cells, state in self._label_words():
            value = spellings.setdefault(value_key(word), word)
            counts[value] += n_cells
            meant[value].add(_MEANING_OF.get(state))
        found = [
            LabelValue(value, n_cells, meant[value].pop() if len(meant[value]) == 1 else None)
            for value, n_cells in counts.most_common()
        ]
        return sorted(found, key=lambda own: (own.meaning is not None, own.meaning == "on"))

    @property
    def _given_values(self) -> dict[str, str]:
        return (self.reading.label_options if self.reading else self.choices).get(
            "label_values", {}
        )

    def _label_words(self) -> Iterator[tuple[str, int, int]]:
        """Yield each column's words, with their numbers of cells and their states, or -1."""
        if (table := self._table) is None:
            return
        given = meanings(self._given_values)
        for name in self.label_columns:
            if self.lone_column:
                text, states = as_text(table.columns[name]), self._listed_states(table, name)
            else:
                text = by_value(table.columns[name])
                states = read_states(table, [name], self._given_values, Notices())[0]
            words = [*text.words.tolist(), "?"]
            for code, row, n_cells in zip(
                *np.unique(text.codes, return_index=True, return_counts=True), strict=True
            ):
                word, state = words[code], int(states[row])
                if state == UNKNOWN and code >= 0 and not is_no_answer(word):
                    state = -1  # Reading it leniently only passed over it.
                yield word, int(n_cells), given.get(value_key(word), state)

    def _listed_states(self, table: RawTable, name: str) -> Any:
        if self.reading is None:
            return np.full(len(table), -1)
        listed = read_listed(table, name, LabelOptions(**self.reading.label_options), Notices())
        states = [UNKNOWN if own is None else ON if own else OFF for own in listed.lists]
        return np.array(states)[listed.codes]


def _first_cells(cells: Cells, n_rows: int) -> list[str]:
    if isinstance(cells, Numbers) and cells.written and cells.written.mark == "doubtful point":
        cells = cells.written.text  # Its value is not settled yet.
    if isinstance(cells, Text):
        return ["?" if code < 0 else str(cells.words[code]) for code in cells.codes[:n_rows]]
    values = cells.dense() if isinstance(cells, Numbers) else cells.values
    return ["" if pd.isna(value) else spell(value) for value in pd.Series(values[:n_rows])]


def _are_bits(cells: Cells) -> bool:
    if isinstance(cells, Numbers):
        return bool(((cells.values == 0) | (cells.values == 1)).all())
    text = as_text(cells)
    return set(text.words[:3].tolist()) <= {"0", "1"} and text.codes.min() >= 0
