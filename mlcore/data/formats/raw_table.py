"""A file's columns as they are stored, before labels and kinds are settled."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.columns import Kind
from mlcore.support.errors import DataError
from mlcore.support.messages import named, quoted
from mlcore.support.normal_forms import normalize

STRINGS = np.dtypes.StringDType()
UNNAMED = "column_{}"
DURATIONS = "Durations were read as seconds"
MOST_EXACT = 2**53
"""A whole number from here on may lose digits as a float, so it is kept as a word."""
Mark = Literal["none", "doubtful point", ".", ","]
"""A column's decimal mark. A point is doubtful if it could always part thousands, as in 1.234."""


@dataclass(frozen=True, eq=False)
class Written:
    """How a text file wrote a column of plain numbers. Its cells are read again only if needed."""

    read: Callable[[], "Text"]
    values: NDArray[np.float64]
    gap_words: tuple[str, ...]
    mark: Mark

    @cached_property
    def text(self) -> "Text":
        return self.read()

    @cached_property
    def by_value(self) -> "Text":
        if len(self.gap_words) > 1:
            return self.text
        codes, values = pd.factorize(self.values, use_na_sentinel=False)
        words = (self.gap_words[0] if np.isnan(own) else spell(own) for own in values.tolist())
        return typed_in(codes, np.array(list(words), STRINGS))


class Numbers(NamedTuple):
    """NaN is a gap. If `rows` is given, `values` are those rows' and the other rows are 0."""

    values: NDArray[np.float64]
    length: int
    rows: NDArray[Any] | None = None
    written: Written | None = None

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
        if not (len(self) and (self.columns or self.open_ended)):
            raise DataError(f"{self.name} has no rows of data.")

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        name = self.name if row < len(self) - self.test_rows else self.test_name
        return f"{name}, {self.unit} {self.lines[row]}"

    def of_rows(self, rows: NDArray[np.intp]) -> "RawTable":
        columns = {name: taken(cells, rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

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
    return re.sub(r"[\s_]+", " ", normalize("NFKC", name).casefold()).strip()


def tidy(word: str) -> str:
    """Remove the differences that nobody can see."""
    if not word.isascii():
        word = normalize("NFC", word).replace("\xa0", " ").strip("\u200b\ufeff")
    return word.strip()


def typed_in(codes: NDArray[Any], words: NDArray[Any], *, is_distinct: bool = False) -> Text:
    """A column of a table's cells, where padding means nothing and `?` is unknown."""
    cells = words.tolist()
    tidied = map(str.strip if "".join(cells).isascii() else tidy, cells)
    if (kept := [None if word == "?" else word for word in tidied]) == cells and is_distinct:
        return Text(codes.astype(np.min_scalar_type(-len(cells) - 1)), words.astype(STRINGS))
    return Text(codes, words).reworded(kept)


def cells_of(values: Sequence[Any]) -> Cells:
    """A column of Python's values. None is blank, and a list is written as JSON."""
    given = [value for value in values if value is not None]
    if {*map(type, given)} <= {int, float} and not any(abs(own) >= MOST_EXACT for own in given):
        return Numbers(np.array(values, np.float64), len(values))
    spelt = (
        json.dumps(v) if isinstance(v, list) else "" if v is None else spell(v) for v in values
    )
    words = np.array([word.encode(errors="replace").decode() for word in spelt], object)
    return typed_in(*pd.factorize(words))


def taken(cells: Cells, rows: NDArray[np.intp]) -> Cells:
    if isinstance(cells, Text):
        text = cells._replace(codes=cells.codes[rows])
        used = zip(text.words.tolist(), text.counts(), strict=True)
        return text.reworded(word if count else None for word, count in used)
    if isinstance(cells, Dates):
        return Dates(cells.values[rows])
    values = cells.dense()[rows]
    if not (whole := cells.written):
        return Numbers(values, len(rows)).compact()
    written = replace(whole, read=lambda: as_text(taken(whole.text, rows)), values=values)
    return Numbers(values, len(rows), written=written)


def check_names(where: str, names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise DataError(f"{where}: two columns are named {quoted(twice)}. Rename one of them.")


def as_text(cells: Cells) -> Text:
    if isinstance(cells, Text):
        return cells
    if isinstance(cells, Numbers) and cells.written:
        return cells.written.text
    codes, values = pd.factorize(cells.dense() if isinstance(cells, Numbers) else cells.values)
    return Text(codes, values).reworded(map(spell, values.tolist()))


def by_value(cells: Cells) -> Text:
    """As text, where it does not matter whether 1 was written as 1.0."""
    return (
        cells.written.by_value if isinstance(cells, Numbers) and cells.written else as_text(cells)
    )


def n_filled(cells: Cells) -> int:
    if not isinstance(cells, Text):
        values = cells.dense() if isinstance(cells, Numbers) else cells.values
        return int(np.count_nonzero(~np.isnan(values)))
    return int(cells.counts()[cells.words != ""].sum())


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
        if first.written or second.written:
            return _joined_as_written(first, second)
        (rows, values), (more_rows, more) = first.stored(), second.stored()
        rows = np.concatenate([rows, more_rows + first.length])
        return Numbers(np.concatenate([values, more]), first.length + second.length, rows)
    if isinstance(first, Dates) and isinstance(second, Dates):
        return Dates(np.concatenate([first.values, second.values]))
    return _joined_texts(as_text(first), as_text(second))


def _joined_as_written(first: Numbers, second: Numbers) -> Cells:
    def read() -> Text:
        return _joined_texts(as_text(first), as_text(second))

    if not ((one := first.written) and (other := second.written)):
        return read()
    lesser, mark = sorted([one.mark, other.mark], key=get_args(Mark).index)
    if mark == "," and lesser not in ("none", ","):
        return read()
    values = np.concatenate([one.values, other.values])
    written = Written(read, values, tuple({*one.gap_words, *other.gap_words}), mark)
    return Numbers(values, len(values), written=written)


def _joined_texts(first: Text, second: Text) -> Text:
    shifted = np.where(second.codes < 0, -1, second.codes.astype(np.intp) + len(first.words))
    words = np.concatenate([first.words, second.words])
    both = first._replace(codes=np.concatenate([first.codes, shifted]), words=words)
    return both.reworded(words.tolist())
