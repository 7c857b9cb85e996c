"""A file's columns as they are stored, before labels and kinds are settled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.columns import Kind
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted

STRINGS = np.dtypes.StringDType()
UNNAMED = "column_{}"


class Numbers(NamedTuple):
    """NaN is a gap. If `rows` is given, `values` are those rows' and the other rows are 0."""

    values: NDArray[np.float64]
    length: int
    rows: NDArray[Any] | None = None

    def dense(self) -> NDArray[np.float64]:
        if self.rows is None:
            return self.values
        values = np.zeros(self.length)
        values[self.rows] = self.values
        return values

    def stored(self) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The rows that are not 0, and their values."""
        if self.rows is not None:
            return self.rows, self.values
        rows = self.values.nonzero()[0].astype(np.int32)
        return rows, self.values[rows]

    def compact(self) -> "Numbers":
        if self.rows is not None or 2 * np.count_nonzero(self.values) > self.length:
            return self
        rows, values = self.stored()
        return Numbers(values, self.length, rows)


class Text(NamedTuple):
    """Each row's place among the distinct `words`, or -1 for a value marked as unknown."""

    codes: NDArray[Any]
    words: NDArray[Any]
    may_be: tuple[Kind, ...] = ("number", "date")
    """The kinds to try before settling for categories."""
    order: tuple[str, ...] = ()
    """The words from lowest to highest, if the file says."""
    kind: Kind = "category"
    """Once it is settled. A list's word is then `items.as_json`, and ordered words rise."""

    def reworded(self, words: Iterable[str | None]) -> "Text":
        """Replace each word, merging those that become equal. None makes a word unknown."""
        codes, distinct = pd.factorize(np.array([*words, None], object))
        recode = codes.astype(np.min_scalar_type(-len(distinct) - 1))
        return self._replace(codes=recode[self.codes], words=distinct.astype(STRINGS))

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.words))

    def first_row(self, chosen: Any) -> int:
        """The first row that holds one of the words marked in `chosen`."""
        return int(np.append(chosen, False)[self.codes].argmax())

    def word(self, row: int) -> str:
        return str(self.words[self.codes[row]])


class Dates(NamedTuple):
    values: NDArray[np.datetime64]


Cells = Numbers | Text | Dates


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str
    columns: dict[str, Cells]
    lines: NDArray[Any]
    """Where each row stands in its file, counted from 1."""
    unit: str = "line"
    separator: str = ""
    """Between cells, if the format is one whose numbers follow its writer's locale."""
    text_cells: frozenset[str] = frozenset()
    """A sheet's cells with a point that are stored as text, and so follow that locale too."""
    labels: Sequence[str] | int | None = None
    """The labels according to the file: their names, or MEKA's -C."""
    open_ended: re.Pattern[str] | None = None
    """Matches the names of columns that are 0 throughout if the file does not mention them."""
    notices: list[str] = field(default_factory=list)
    test_name: str = ""
    test_rows: int = 0

    def __post_init__(self) -> None:
        if not len(self):
            raise DataError(f"{self.name} has no rows of data.")

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        name = self.name if row < len(self) - self.test_rows else self.test_name
        return f"{name}, {self.unit} {self.lines[row]}"

    def is_exact(self, word: str) -> bool:
        """Whether a point in this word can only be a decimal point."""
        return "." in word and not self.separator and word not in self.text_cells

    def match(self, name: str) -> str | None:
        """The column of this name, or the only one that differs from it in case and spacing."""
        if name in self.columns:
            return name
        alike = self._by_folded_name.get(fold(name), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, name: str, asker: str = "") -> str:
        if (found := self.match(name)) is not None:
            return found
        close = get_close_matches(name, self.columns, n=1)
        hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {named(self.columns)}."
        raise DataError(f"{self.name} has no column {quoted(name)}{asker}. {hint}")

    def implied(self, name: str) -> Numbers | None:
        if self.open_ended and self.open_ended.fullmatch(name):
            return Numbers(np.empty(0), len(self), np.empty(0, np.int32))
        return None

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(fold(name), []).append(name)
        return names


def fold(name: str) -> str:
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def tidy(word: str) -> str:
    """Remove the differences that nobody can see."""
    if not word.isascii():
        word = unicodedata.normalize("NFC", word).replace("\xa0", " ").strip("\u200b\ufeff")
    return word.strip()


def typed_in(codes: NDArray[Any], words: NDArray[Any]) -> Text:
    """A column of a table's cells, where padding means nothing and `?` is unknown."""
    cells = words.tolist()
    tidied = map(str.strip if "".join(cells).isascii() else tidy, cells)
    return Text(codes, words).reworded([None if word == "?" else word for word in tidied])


def check_names(where: str, names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise DataError(f"{where}: two columns are named {quoted(twice)}. Rename one of them.")


def as_text(cells: Cells) -> Text:
    if isinstance(cells, Text):
        return cells
    codes, values = pd.factorize(cells.dense() if isinstance(cells, Numbers) else cells.values)
    return Text(codes, values).reworded(map(spell, values.tolist()))


def spell(value: object) -> str:
    """A typed value as a person would write it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    return value if isinstance(value, str) else str(value).removesuffix(" 00:00:00")


def with_test_rows(table: RawTable, test: RawTable) -> RawTable:
    """Append a test file's rows, so that both files are read by the same choices."""
    names = list(table.columns)
    if table.open_ended and test.open_ended:
        either = {*names, *filter(table.implied, test.columns)}
        names = sorted(either, key=lambda name: (name[0], int(name.partition("_")[2])))
    columns = {}
    for name in names:
        own = table.columns.get(name) or table.implied(name)
        assert own is not None
        other = test.columns.get(name) or test.implied(name)
        other = other or test.columns[test.find(name, f", as {table.name} has")]
        columns[name] = _joined(own, other)
    labels = table.labels
    if table.open_ended and isinstance(labels, list) and isinstance(test.labels, list):
        listed = {*labels, *test.labels}
        labels = [name for name in names if name in listed]
    return replace(
        table,
        columns=columns,
        lines=np.concatenate([table.lines, test.lines]),
        labels=labels,
        text_cells=table.text_cells | test.text_cells,
        notices=table.notices + test.notices,
        test_name=test.name,
        test_rows=len(test),
    )


def _joined(first: Cells, second: Cells) -> Cells:
    if isinstance(first, Numbers) and isinstance(second, Numbers):
        (rows, values), (more_rows, more) = first.stored(), second.stored()
        rows = np.concatenate([rows, more_rows + first.length])
        return Numbers(np.concatenate([values, more]), first.length + second.length, rows)
    if isinstance(first, Dates) and isinstance(second, Dates):
        return Dates(np.concatenate([first.values, second.values]))
    first, second = as_text(first), as_text(second)
    shifted = np.where(second.codes < 0, -1, second.codes.astype(np.intp) + len(first.words))
    words = np.concatenate([first.words, second.words])
    both = first._replace(codes=np.concatenate([first.codes, shifted]), words=words)
    return both.reworded(words.tolist())
