"""A whole column's words as numbers or as dates, under the one notation that fits them best."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import Text
from mlcore.data.kinds import durations
from mlcore.data.kinds.conventions import OTHER_MARK, Conventions
from mlcore.data.kinds.dates import looks_like_date, read_dates
from mlcore.data.kinds.numbers import (
    MAY_BE_THOUSANDS,
    as_fractions,
    is_same_unit,
    main_unit,
    plain_values,
    spelt_number,
)
from mlcore.data.notation import Notation
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.support.messages import in_full, quoted

_MAY_BE_THOUSANDS = re.compile(MAY_BE_THOUSANDS)
_ORDERS = {True: "the day first", False: "the month first"}
# If none of so many words is a date or a time, the column is not of that kind.
_SAMPLE = 200


class DistinctWords(NamedTuple):
    """A column's distinct words that are no gap, and how many rows have each."""

    name: str
    text: Text
    words: list[str]
    counts: NDArray[np.intp]

    def row_of(self, place: int) -> int:
        return self.text.first_row(self.text.words == self.words[place])


class Parsed(NamedTuple):
    values: NDArray[Any]
    """Shape (n_words,). NaN or NaT marks a stray: a word that is not of the kind."""
    notation: Notation = Notation()
    has_other_unit: NDArray[np.bool_] | None = None
    """Marks the strays that are numbers, but not in the column's unit. Shape (n_words,)."""


@dataclass
class FigureParser:
    """Refuses a column that can be read in two ways. Strays are left to its caller."""

    conventions: Conventions
    notices: Notices
    known: Mapping[str, Notation] | None
    """For rows to predict: how the model's columns were written in its training data."""

    @property
    def table(self) -> RawTable:
        return self.conventions.table

    def has_decimal_points(self, name: str) -> bool:
        """Whether 1.234 has decimals in a column whose own cells leave that open."""
        return self.conventions.decimal_mark(".", self._known(name)) == "."

    def _known(self, name: str) -> Notation:
        return (self.known or {}).get(name, Notation())

    def numbers(self, column: DistinctWords) -> Parsed:
        words, known = column.words, self._known(column.name)
        if (plain := plain_values(words)) is not None:
            with_point = [word for word in words if "." in word and not self.table.is_typed(word)]
            if not (with_point and all(map(_MAY_BE_THOUSANDS.fullmatch, with_point))):
                return Parsed(plain, Notation(decimal="." if with_point else ""))
        if times := self._times(column, known):
            return times
        values, units, notation = self._amounts(column, known)
        unit = known.unit or self._main_unit(units, column.counts)
        has_other_unit = np.array([bool(u) and not is_same_unit(u, unit) for u in units], bool)
        values[has_other_unit] = np.nan
        is_stored = [
            found == "%" and self.table.is_typed(w) for w, found in zip(words, units, strict=True)
        ]
        notation = notation._replace(unit=unit if any(units) else "", is_fraction=any(is_stored))
        if self.known is None and unit == "%":
            n_over_one = column.counts[np.abs(values) > 1].sum()
            notation = notation._replace(exceeds_one=bool(2 * n_over_one > column.counts.sum()))
        elif unit == "%" and known.unit != "%":
            # The model knows the column as plain numbers, and a sheet's plain number is 0.45.
            values[is_stored] = as_fractions(values[is_stored])
            notation = notation._replace(unit="", is_fraction=False)
            topic = "Written as percentages, which the training data was not"
            example = f"{in_full(column.name)} ({words[0]} was read as {values[0]:g})"
            self.notices.add(topic, example, column=column.name, is_danger=True)
        return Parsed(values, notation, has_other_unit)

    def _times(self, column: DistinctWords, known: Notation) -> Parsed | None:
        were_times = known.unit in durations.UNITS
        if not (were_times or any(map(durations.looks_like_time, column.words[:_SAMPLE]))):
            return None
        seconds, unit = durations.read_times(column.words, known.unit)
        if not were_times and 2 * column.counts[np.isnan(seconds)].sum() >= column.counts.sum():
            return None
        return Parsed(seconds, Notation(unit=unit))

    def _amounts(self, column: DistinctWords, known: Notation) -> tuple[Any, list[str], Notation]:
        """Return the words' values and units, under the decimal mark that fits more of them."""
        words, is_typed = column.words, self.table.is_typed
        amounts = {m: [self._amount(w, "." if is_typed(w) else m) for w in words] for m in ".,"}
        values = {mark: np.array([value for value, _ in found]) for mark, found in amounts.items()}
        misses = {mark: np.isnan(found).sum() for mark, found in values.items()}
        mark = min(misses, key=misses.__getitem__)
        differ = (values["."] < values[","]) | (values["."] > values[","])
        if misses["."] == misses[","] and differ.any():
            mark = self._decimal_mark(column, int(differ.argmax()), known)
        # The marks matter only in the words that the other decimal mark would read otherwise.
        telling = "".join(compress(words, ~np.isnan(values[mark]) & (values["."] != values[","])))
        notation = Notation(
            decimal=mark if mark in telling else "",
            thousands=OTHER_MARK[mark] if OTHER_MARK[mark] in telling else "",
        )
        return values[mark], [unit for _, unit in amounts[mark]], notation

    # A subclass replaces these two to read amounts by other rules.
    _amount = staticmethod(spelt_number)
    _main_unit = staticmethod(main_unit)

    def _decimal_mark(self, column: DistinctWords, place: int, known: Notation) -> str:
        """Settle the word at a place, such as 1.234, or refuse it."""
        name, word = column.name, column.words[place]
        sign = "," if "," in word else "."
        if (mark := self.conventions.decimal_mark(sign, known)) is None:
            problem = (
                f"{in_full(name)} is {quoted(word)}, which may have decimals or thousands. "
                "Set the decimal mark (decimal) to '.' or ','."
            )
            raise self.table.refusal(column.row_of(place), name, problem, "decimal")
        if mark != sign and not self.conventions.decimal and sign != known.thousands:
            topic, example = "Read with a thousands separator", f"{in_full(name)} ({word})"
            self.notices.add(topic, example, option="decimal", column=name)
        return mark

    def dates(self, column: DistinctWords) -> Parsed:
        name, words = column.name, column.words
        if not any(map(looks_like_date, words[:_SAMPLE])):
            return Parsed(np.full(len(words), None, "datetime64[us]"))
        dates = read_dates(words)
        day_first = dates.shown_order
        if day_first is None:
            day_first = self.conventions.is_day_first(dates.marks, self._known(name))
        elif self.conventions.day_first not in (None, day_first) and dates.marks != {"."}:
            fits_shown_order = ~np.isnat(dates.in_order(day_first))
            fits_chosen_order = ~np.isnat(dates.in_order(not day_first))
            place = int((fits_shown_order & ~fits_chosen_order).argmax())
            problem = (
                f"{in_full(name)} is {quoted(words[place])}, which cannot have "
                f"{_ORDERS[not day_first]}. Set the date order (day_first) the other way."
            )
            raise self.table.refusal(column.row_of(place), name, problem, "day_first")
        if day_first is None and dates.differ.any():
            place = int(dates.differ.argmax())
            problem = (
                f"{in_full(name)} is {quoted(words[place])}, which may have the day or the month "
                "first. Set the date order (day_first), or write dates as 2024-12-31."
            )
            raise self.table.refusal(column.row_of(place), name, problem, "day_first")
        notation = Notation(day_first=day_first if dates.marks else None)
        return Parsed(dates.in_order(bool(day_first)), notation)
