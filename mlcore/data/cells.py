"""One column's cells, in the three forms that pass between the stages of reading."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from mlcore.data.columns import Kind
from mlcore.data.spelling import spell, tidy

STRINGS = np.dtypes.StringDType()
MOST_EXACT = 2**53
"""A whole number from here on may lose digits as a float, so it is kept as a word."""

DecimalMark = Literal["none", "doubtful point", ".", ","]
"""A column's decimal mark. A point is doubtful if it could always part thousands, as in 1.234."""


@dataclass(frozen=True, eq=False)
class Written:
    """How a text file wrote a column of plain numbers, in case it is wanted as words after all."""

    strings: pa.ChunkedArray
    mark: DecimalMark

    @cached_property
    def text(self) -> "Text":
        return text_of(self.strings)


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
    """The kinds to try before settling for categories. A text or a list is the file's own word."""
    order: tuple[str, ...] = ()
    """The words from lowest to highest, if the file says."""
    kind: Kind = "category"
    """Once it is settled. A list's word is then `items.as_json`, and ordered words rise."""
    untidied: "Text | None" = None
    """The cells to the letter, if tidying changed any. An id that is copied must be these."""

    def reworded(self, words: Iterable[str | None]) -> "Text":
        """Replace each word, merging those that become equal. None makes a word unknown."""
        codes, distinct = pd.factorize(np.array([*words, None], object))
        recode = codes.astype(_code_type(len(distinct)))
        return self._replace(
            codes=recode[self.codes], words=distinct.astype(STRINGS), untidied=None
        )

    def counts(self) -> NDArray[np.intp]:
        """How many rows have each word. Shape (n_words,)."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.words))

    def first_row(self, chosen: Any) -> int:
        """The first row that holds one of the words marked in `chosen`, of shape (n_words,)."""
        return int(np.append(chosen, False)[self.codes].argmax())

    def word(self, row: int) -> str:
        return str(self.words[self.codes[row]])


class Dates(NamedTuple):
    values: NDArray[np.datetime64]


Cells = Numbers | Text | Dates


def _code_type(n_words: int) -> np.dtype:
    return np.min_scalar_type(-n_words - 1)


def typed_in(codes: NDArray[Any], words: Sequence[str]) -> Text:
    """A column of a table's cells, where padding means nothing and `?` is unknown.

    `codes`, of shape (n_rows,), are places among the distinct `words`.
    """
    text = Text(codes.astype(_code_type(len(words))), np.array(words, STRINGS))
    tidied = list(map(str.strip if "".join(words).isascii() else tidy, words))
    if tidied == words and "?" not in tidied:
        return text
    return text.reworded(None if word == "?" else word for word in tidied)._replace(untidied=text)


def text_of(strings: pa.Array | pa.ChunkedArray) -> Text:
    """A column of Arrow's strings, none of them null."""
    whole = pa.concat_arrays(strings.chunks) if isinstance(strings, pa.ChunkedArray) else strings
    encoded = whole.dictionary_encode()
    words = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    return typed_in(encoded.indices.to_numpy(), words)


def cells_of(values: Sequence[Any]) -> Cells:
    """A column of Python's values. None is blank, and a list is written as JSON."""
    given = [value for value in values if value is not None]
    if {*map(type, given)} <= {int, float} and not any(abs(n) >= MOST_EXACT for n in given):
        return Numbers(np.array(values, np.float64), len(values))
    # JSON can hold half of a surrogate pair, which no file that we write can.
    words = [_spelt(value).encode(errors="replace").decode() for value in values]
    return text_of(pa.array(words, pa.large_string()))


def _spelt(value: object) -> str:
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, list) else spell(value)


def kind_of(cells: Cells) -> Kind:
    if isinstance(cells, Numbers):
        return "number"
    return cells.kind if isinstance(cells, Text) else "date"


def as_text(cells: Cells) -> Text:
    if isinstance(cells, Text):
        return cells
    if isinstance(cells, Numbers) and cells.written:
        return cells.written.text
    codes, values = pd.factorize(cells.dense() if isinstance(cells, Numbers) else cells.values)
    return Text(codes, values).reworded(map(spell, values.tolist()))


def as_written(cells: Cells) -> Text:
    """The cells to the letter, so that 007 is still 007, and a padded id still joins."""
    text = as_text(cells)
    return text.untidied or text


def is_filled(cells: Cells) -> NDArray[np.bool_]:
    """Mark the rows that are neither blank nor unknown. Shape (n_rows,)."""
    if isinstance(cells, Text):
        return np.append(cells.words != "", False)[cells.codes]
    return ~np.isnan(cells.dense() if isinstance(cells, Numbers) else cells.values)


def value_codes(cells: Cells) -> NDArray[np.intp]:
    """Number a column's distinct values. A row that is not filled gets -1. Shape (n_rows,)."""
    if isinstance(cells, Text):
        return np.where(is_filled(cells), cells.codes.astype(np.intp), -1)
    return pd.factorize(cells.dense() if isinstance(cells, Numbers) else cells.values)[0]


def taken(cells: Cells, rows: NDArray[np.intp]) -> Cells:
    """Some rows of a column. A word that none of them has is forgotten."""
    if isinstance(cells, Text):
        text = cells._replace(codes=cells.codes[rows])
        used = zip(text.words.tolist(), text.counts(), strict=True)
        return text.reworded(word if count else None for word, count in used)
    if isinstance(cells, Dates):
        return Dates(cells.values[rows])
    numbers = Numbers(cells.dense()[rows], len(rows))
    if cells.written is None:
        return numbers.compact()
    return numbers._replace(written=Written(cells.written.strings.take(rows), cells.written.mark))


def stacked(first: Cells, second: Cells) -> Cells:
    """One column's rows under another's. If they are not of one form, both become words."""
    if isinstance(first, Dates) and isinstance(second, Dates):
        return Dates(np.concatenate([first.values, second.values]))
    if isinstance(first, Numbers) and isinstance(second, Numbers):
        length = first.length + second.length
        if first.written is None and second.written is None:
            if first.rows is None and second.rows is None:
                return Numbers(np.concatenate([first.values, second.values]), length)
            (rows, values), (more_rows, more_values) = first.stored(), second.stored()
            rows = np.concatenate([rows, more_rows + first.length])
            return Numbers(np.concatenate([values, more_values]), length, rows)
        upper, lower = first.written, second.written
        if upper and lower and (mark := _shared_mark(upper.mark, lower.mark)):
            strings = pa.chunked_array([*upper.strings.chunks, *lower.strings.chunks])
            values = np.concatenate([first.values, second.values])
            return Numbers(values, length, written=Written(strings, mark))
    return stacked_texts([as_text(first), as_text(second)])


def _shared_mark(first: DecimalMark, second: DecimalMark) -> DecimalMark | None:
    if first == "none" or second == "none" or first == second:
        return second if first == "none" else first
    return None if "," in (first, second) else "."


def stacked_texts(texts: Sequence[Text]) -> Text:
    codes, n_words = [], 0
    for text in texts:
        codes.append(np.where(text.codes < 0, -1, text.codes.astype(np.intp) + n_words))
        n_words += len(text.words)
    words = np.concatenate([text.words for text in texts])
    return texts[0]._replace(codes=np.concatenate(codes), words=words).reworded(words.tolist())
