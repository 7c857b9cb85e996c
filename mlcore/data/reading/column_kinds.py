"""Reading a column as numbers, dates or strings, and never silently as the wrong one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, cast, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.columns import SEARCHED, Kind
from mlcore.data.formats.raw_table import Cells, Dates, Numbers, RawTable, Text, as_text
from mlcore.data.reading import strings
from mlcore.data.reading.cell_parsing import (
    GAP_WORDS,
    is_number,
    looks_like_date,
    plain_dates,
    plain_numbers,
    shared_unit,
    spelt_dates,
    spelt_number,
)
from mlcore.data.string_kinds import guess_column
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices, quoted

KindChoice = Kind | Sequence[str]
"""A kind, or an ordered column's answers from lowest to highest."""

_CODE = re.compile(r"0\d+|\d{17,}")  # as a number it would lose a zero or its last digits
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_DECIMAL_COMMA = "Read with a decimal comma"
_TRUTHS = {"false": "0", "true": "1"}
_STRAY_SHARE = 0.05
_PART_OF_A_FIGURE = re.compile(r"\d|inf|[-\u2013\u2014]", re.IGNORECASE)
_SAMPLE, _MANY_WORDS = 200, 1000


def kind_of(cells: Cells) -> Kind:
    if isinstance(cells, Numbers):
        return "number"
    return cells.kind if isinstance(cells, Text) else "date"


@dataclass
class Converter:
    """Converts the named columns of a table. They settle each other's 1.234 and 01/02/2024."""

    table: RawTable
    names: Sequence[str]
    notices: Notices
    decimal: str | None = None
    day_first: bool | None = None
    guesses_strings: bool = True
    """Whether strings may be taken for text, lists or ordered answers unasked."""

    amount = staticmethod(spelt_number)
    shared_unit = staticmethod(shared_unit)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise DataError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")

    def convert(self, name: str, kind: KindChoice | None = None, *, strict: bool = False) -> Cells:
        """Where a kind is given, a cell of another kind is a gap or, if `strict`, an error."""
        if not isinstance(kind, list | tuple | None) and kind not in get_args(Kind):
            raise DataError(
                f"The kind of {quoted(name)} must be one of {', '.join(get_args(Kind))}, "
                "or its answers in order."
            )
        raw = self.table.columns[name]
        if kind is None and self.guesses_strings and isinstance(raw, Text):
            kind = "ordered" if raw.order else "text" if raw.kind == "text" else None
        if kind not in (None, "number", "date", "category"):
            text = categories(as_text(raw))
            column = strings.chosen(self.table, name, text, kind or ())
            return strings.read_as(self.table, column, text)
        cells = self._plain(name, cast("Kind | None", kind), strict)
        # An ARFF file declares its categories, and leaves nothing that they may be.
        if kind is None and self.guesses_strings and isinstance(cells, Text) and cells.may_be:
            return strings.read_as(self.table, strings.guessed(name, cells, self.notices), cells)
        return cells

    def _plain(self, name: str, kind: Kind | None, strict: bool) -> Cells:
        cells = self.table.columns[name]
        written = cells.written if isinstance(cells, Numbers) else None
        is_doubtful = (
            written and written.mark == "doubtful point" and self._settled_mark(".") != "."
        )
        if is_doubtful or (kind is not None and kind != kind_of(cells)):
            cells = as_text(cells)
        if isinstance(cells, Text):
            cells = self._from_text(name, cells, kind, strict)
        elif written:
            if written.mark == "," and self.decimal is None:
                self.notices.add(_DECIMAL_COMMA, quoted(name))
            return Numbers(written.values, len(written.values))
        if isinstance(cells, Numbers) and np.count_nonzero(infinite := np.isinf(cells.values)):
            where = self.table.where(int(np.isinf(cells.dense()).argmax()))
            self.notices.add("Infinite values were read as gaps", f"{quoted(name)} ({where})")
            return cells._replace(values=np.where(infinite, np.nan, cells.values))
        return cells

    def _from_text(self, name: str, text: Text, kind: Kind | None, strict: bool) -> Cells:
        if kind == "category" or (kind is None and not text.may_be):
            return categories(text) if text.may_be else text
        if kind == "number" and len(text.words) < _SAMPLE:  # As a frame's truth values are.
            text = text.reworded(_TRUTHS.get(own.lower(), own) for own in text.words.tolist())
        words = text.words.tolist()
        filled = ~np.fromiter(map(GAP_WORDS.__contains__, map(str.lower, words)), bool)
        words = list(compress(words, filled.tolist()))
        for attempt in (kind,) if kind else self._worth_trying(name, text, words):
            found, unit = (self._numbers if attempt == "number" else self._dates)(name, text, words)
            values = np.full(len(filled) + 1, None, found.dtype)
            values[:-1][filled] = found
            if (strays := np.isnan(values[:-1]) & filled).any():
                counts = text.counts()
                n_strays, n_filled = counts[strays].sum(), counts[filled].sum()
                if kind is None and (2 * n_strays >= n_filled or self._is_scale(name, text)):
                    continue
                if kind is None:
                    refuse = n_strays <= max(1, _STRAY_SHARE * n_filled)
                    self._report_stray(name, text, strays, attempt, refuse, as_gap=False)
                    continue
                refuse = strict or n_strays == n_filled
                self._report_stray(name, text, strays, attempt, refuse, as_gap=True)
            if unit:
                self.notices.add("Read as numbers without their unit", f"{quoted(name)} ({unit})")
            if attempt == "date":
                return Dates(values[text.codes])
            return Numbers(values[text.codes], len(text.codes)).compact()
        return categories(text)

    def _is_scale(self, name: str, text: Text) -> bool:
        """Among 0, 1 and 2, the answer 3+ is no stray."""
        text = categories(text)
        column = guess_column(name, text.words.tolist(), text.counts())
        return self.guesses_strings and column.kind == "ordered"

    def _report_stray(
        self, name: str, text: Text, strays: NDArray[Any], kind: Kind, refuse: bool, *, as_gap: bool
    ) -> None:
        """Refuse, or remark on, the first cell that is not of the kind that is being read."""
        row = text.first_row(strays)
        where, column, word = self.table.where(row), quoted(name), quoted(text.word(row))
        if as_gap:
            topic, cure = f"Cells that are not {kind}s were read as gaps", "leave it empty"
        else:
            topic = f"Read as categories, since not every cell is a {kind}"
            cure = f"set the column's kind: {kind} makes such cells gaps, and category keeps them"
        if refuse:
            raise DataError(
                f"{where}: {column} is {word}, which is not a {kind}. Correct the cell, or {cure}."
            )
        self.notices.add(topic, f"{column} ({word} in {where})")

    def _worth_trying(self, name: str, text: Text, words: list[str]) -> Sequence[Kind]:
        digits = "number" in text.may_be and all(map(str.isdigit, words))
        if digits and any(map(_CODE.fullmatch, words)):
            self.notices.add("Read as categories, since they look like codes", quoted(name))
            return ()
        if not words and text.words.any():  # NA alone is a category
            return ()
        if plain_numbers(words[:1]) is not None:  # 20240101 is a date only on request
            return [kind for kind in text.may_be if kind != "date"]
        if words and not _PART_OF_A_FIGURE.search("".join(words)):
            return ()
        if len(words) > _MANY_WORDS:  # Asking each of so many is slow, and a sample is as sure.
            rows = np.random.default_rng(0).choice(np.flatnonzero(text.codes >= 0), _MANY_WORDS)
            sample = [
                w for w in text.words[text.codes[rows]].tolist() if w.lower() not in GAP_WORDS
            ]
            if len(sample) >= _SAMPLE and 10 * sum(map(is_number, sample)) < len(sample):
                return [kind for kind in text.may_be if kind != "number"]
        return text.may_be

    def _numbers(self, name: str, text: Text, words: list[str]) -> tuple[NDArray[Any], str]:
        plain = plain_numbers(words)
        exact = self.table.is_exact
        if plain is not None:
            doubts = (_MAYBE_THOUSANDS.fullmatch(w) for w in words if "." in w and not exact(w))
            if not (next(doubts, None) and all(doubts)):
                return plain, ""
        readings = {m: [self.amount(w, "." if exact(w) else m) for w in words] for m in ".,"}
        values = {mark: np.array([v for v, _ in found]) for mark, found in readings.items()}
        misses = {mark: np.isnan(found).sum() for mark, found in values.items()}
        mark = min(misses, key=misses.__getitem__)
        differ = (values["."] < values[","]) | (values["."] > values[","])
        if misses["."] == misses[","] and differ.any():
            mark = self._decimal_mark(name, text, words[differ.argmax()])
        elif mark == "," and self.decimal is None:
            self.notices.add(_DECIMAL_COMMA, quoted(name))
        units = np.array([unit for _, unit in readings[mark]], object)
        if (unit := self.shared_unit(units)) is None:
            return np.where(units != "", np.nan, values[mark]), ""
        return values[mark], unit

    def _decimal_mark(self, name: str, text: Text, word: str) -> str:
        if (mark := self._settled_mark(word)) is None:
            raise DataError(
                f"{self._where(text, word)}: {quoted(name)} is {quoted(word)}, which may have "
                "decimals or thousands. Set the decimal mark (decimal) to '.' or ','."
            )
        if mark not in word and not self.decimal:
            self.notices.add("Read with a thousands separator", f"{quoted(name)} ({word})")
        return mark

    def _settled_mark(self, word: str) -> str | None:
        if self.decimal:
            return self.decimal
        if len(self._marks_shown) == 1:
            return min(self._marks_shown)
        separator = self.table.separator
        return "." if separator in (",", "|") or (separator == "\t" and "," not in word) else None

    def _dates(self, name: str, text: Text, words: list[str]) -> tuple[NDArray[Any], str]:
        if not any(map(looks_like_date, words[:_SAMPLE])):
            return np.full(len(words), None, "datetime64[us]"), ""
        if (plain := plain_dates(words)) is not None:
            return plain, ""
        dates = {order: spelt_dates(words, order) for order in (True, False)}
        misses = {order: np.isnat(found).sum() for order, found in dates.items()}
        differ = (dates[True] < dates[False]) | (dates[True] > dates[False])
        if self.day_first is not None:
            return dates[self.day_first], ""
        if misses[True] != misses[False] or not differ.any():
            return dates[min(misses, key=misses.__getitem__)], ""
        if len(self._orders_shown) == 1:
            return dates[min(self._orders_shown)], ""
        word = words[differ.argmax()]
        raise DataError(
            f"{self._where(text, word)}: {quoted(name)} is {quoted(word)}, which may have the day "
            "or the month first. Set the date order (day_first), or write dates as 2024-12-31."
        )

    @cached_property
    def _marks_shown(self) -> set[str]:
        """The decimal marks that some column leaves no doubt about."""
        columns = map(self.table.columns.get, self.names)
        written = (own.written for own in columns if isinstance(own, Numbers) and own.written)
        shown = {".", ","}.intersection(own.mark for own in written)
        for words in self._samples():
            fit = [m for m in ".," if not any(np.isnan(spelt_number(w, m)[0]) for w in words)]
            shown.update(fit if len(fit) == 1 else [])
        return shown

    @cached_property
    def _orders_shown(self) -> set[bool]:
        shown = set()
        for words in self._samples():
            if all(map(looks_like_date, words)):
                fit = [o for o in (True, False) if not np.isnat(spelt_dates(words, o)).any()]
                shown.update(fit if len(fit) == 1 else [])
        return shown

    def _samples(self) -> Iterator[list[str]]:
        for name in self.names:
            if isinstance(text := self.table.columns[name], Text):
                words = text.words[:_SAMPLE].tolist()
                yield [w for w in words if not (w.lower() in GAP_WORDS or self.table.is_exact(w))]

    def _where(self, text: Text, word: str) -> str:
        return self.table.where(text.first_row(text.words == word))


def leniently(converter: Converter, name: str, kind: KindChoice | None) -> Cells:
    """A column that is left out must not stop the reading, or be remarked on."""
    quiet = replace(converter, notices=Notices())
    try:
        return quiet.convert(name, kind)
    except DataError:
        if kind not in (None, *SEARCHED):  # Those fail only by their length.
            raise
        return quiet.convert(name, "category")


def categories(text: Text) -> Text:
    """Sort the words, and make an empty cell a gap."""
    order = pc.sort_indices(pa.array(text.words.tolist(), pa.large_string())).to_numpy()
    order = order[int(len(order) and not text.words[order[0]]) :]
    ranks = np.full(len(text.words) + 1, -1, np.min_scalar_type(-len(order) - 1))
    ranks[order] = np.arange(len(order))
    return text._replace(codes=ranks[text.codes], words=text.words[order])
