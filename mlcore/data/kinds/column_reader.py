"""Reading a column as numbers, dates or strings, and never silently as the wrong one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import cast, get_args

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import Cells, Dates, Numbers, Text, as_text, kind_of
from mlcore.data.columns import SEARCHED, Kind
from mlcore.data.formats.typed_columns import TIMES_AS_SECONDS
from mlcore.data.kinds import durations, strings
from mlcore.data.kinds.conventions import OTHER_MARK, Conventions
from mlcore.data.kinds.figures import DistinctWords, FigureParser, Parsed
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.data.kinds.numbers import is_number, plain_values
from mlcore.data.kinds.string_kinds import guess_column
from mlcore.data.notation import Notation
from mlcore.data.notices import Notices
from mlcore.data.options import KindChoice
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full, quoted

_PART_OF_A_FIGURE = re.compile(r"\d|inf|[-\u2013\u2014]", re.IGNORECASE)
_TRUTHS = {"false": "0", "true": "1"}
_PLAIN_NOTATIONS = {
    "none": Notation(),
    "doubtful point": Notation(decimal="."),
    ".": Notation(decimal="."),
    ",": Notation(decimal=","),
}
# Up to this share of a column's rows, odd cells are taken for slips. More are a pattern.
_STRAY_SHARE = 0.05
# So many words tell a column's kind as surely as all of them, and far sooner.
_SAMPLE, _MANY_WORDS = 200, 1000
# A float keeps 15 or 16 digits.
_TOO_MANY_DIGITS = 17
# 007 is padded on purpose, while a lone 07 may be a slip.
_SHORTEST_CODE = 3


@dataclass
class ColumnReader:
    """Reads columns of a table. Those in `names` settle each other's 1.234 and 01/02/2024."""

    table: RawTable
    names: Sequence[str]
    notices: Notices
    decimal: str | None = None
    day_first: bool | None = None
    known: Mapping[str, Notation] | None = None
    """For rows to predict: how the model's columns were written in its training data."""
    guesses_strings: bool = True
    """Whether strings may be taken for text, lists or ordered answers unasked."""
    notations: dict[str, Notation] = field(default_factory=dict)
    """How the numbers and dates that have been read were written."""
    parser_class: type[FigureParser] = FigureParser

    def read(self, name: str, kind: KindChoice | None = None, *, strict: bool = False) -> Cells:
        """Where a kind is given, a cell of another kind is a gap or, if `strict`, an error."""
        if not isinstance(kind, list | tuple | None) and kind not in get_args(Kind):
            raise DataError(
                f"The kind of {in_full(name)} must be one of {', '.join(get_args(Kind))}, "
                "or its answers in order.",
                option="kinds",
                column=name,
            )
        raw = self.table.columns[name]
        if kind is None and self.guesses_strings and isinstance(raw, Text):
            kind = "ordered" if raw.order else next((k for k in raw.may_be if k in SEARCHED), None)
        if kind not in (None, "number", "date", "category"):
            text = strings.as_categories(as_text(raw))
            column = strings.chosen(self.table, name, text, kind or ())
            return strings.read_as(self.table, column, text)
        cells = self._figures_or_categories(name, cast("Kind | None", kind), strict)
        # An ARFF file declares its categories, and leaves nothing that they may be.
        if kind is None and self.guesses_strings and isinstance(cells, Text) and cells.may_be:
            return strings.read_as(self.table, strings.guessed(name, cells, self.notices), cells)
        return cells

    def read_leniently(self, name: str, kind: KindChoice | None = None) -> Cells:
        """A column that is left out must not stop the reading, or be remarked on."""
        quiet = replace(self, notices=Notices(), notations={})
        try:
            return quiet.read(name, kind)
        except DataError:
            if kind not in (None, *SEARCHED):  # Those fail only by their length.
                raise
            return quiet.read(name, "category")

    @cached_property
    def _parser(self) -> FigureParser:
        conventions = Conventions(self.table, self.names, self.decimal, self.day_first)
        return self.parser_class(conventions, self.notices, self.known)

    def _figures_or_categories(self, name: str, kind: Kind | None, strict: bool) -> Cells:
        cells = self.table.columns[name]
        mark = cells.written.mark if isinstance(cells, Numbers) and cells.written else None
        if kind not in (None, kind_of(cells)) or (
            mark == "doubtful point" and not self._parser.has_decimal_points(name)
        ):
            cells = as_text(cells)
        if isinstance(cells, Text):
            cells = self._from_text(name, cells, kind, strict)
        elif mark and isinstance(cells, Numbers):
            self._record(name, _PLAIN_NOTATIONS[mark])
            return Numbers(cells.values, cells.length)
        if isinstance(cells, Numbers) and np.count_nonzero(infinite := np.isinf(cells.values)):
            row = int(np.isinf(cells.dense()).argmax())
            example = f"{in_full(name)} ({self.table.where(row)})"
            topic = "Infinite values were read as gaps"
            self.notices.add(topic, example, column=name, line=self.table.line(row))
            return cells._replace(values=np.where(infinite, np.nan, cells.values))
        return cells

    def _from_text(self, name: str, text: Text, kind: Kind | None, strict: bool) -> Cells:
        if kind == "category" or (kind is None and not text.may_be):
            return strings.as_categories(text) if text.may_be else text
        if kind == "number" and len(text.words) < _SAMPLE:  # As a frame's truth values are.
            text = text.reworded(_TRUTHS.get(word.lower(), word) for word in text.words.tolist())
        every_word = text.words.tolist()
        is_filled = ~np.fromiter(map(GAP_WORDS.__contains__, map(str.lower, every_word)), bool)
        words = list(compress(every_word, is_filled.tolist()))
        if kind is None and words and not _PART_OF_A_FIGURE.search("".join(words)):
            return strings.as_categories(text)
        column = DistinctWords(name, text, words, text.counts()[is_filled])
        for attempt in (kind,) if kind else self._worth_trying(column):
            parsed = (self._parser.numbers if attempt == "number" else self._parser.dates)(column)
            if np.isnan(parsed.values).any():
                if kind is None:
                    self._refuse_or_remark(column, parsed, attempt)
                    continue
                self._refuse_or_make_gaps(column, parsed, attempt, strict)
            self._record(name, parsed.notation)
            values = np.full(len(every_word) + 1, None, parsed.values.dtype)
            values[:-1][is_filled] = parsed.values
            if attempt == "date":
                return Dates(values[text.codes])
            return Numbers(values[text.codes], len(text.codes)).compact()
        return strings.as_categories(text)

    def _worth_trying(self, column: DistinctWords) -> Sequence[Kind]:
        name, text, words, counts = column
        if "number" in text.may_be and _are_codes(words, counts):
            topic = "Read as categories, since they look like codes"
            self.notices.add(topic, in_full(name), option="kinds", column=name)
            return ()
        if not words and text.words.any():  # NA alone is a category
            return ()
        if plain_values(words[:1]) is not None:  # 20240101 is a date only on request
            return [kind for kind in text.may_be if kind != "date"]
        if len(words) > _MANY_WORDS:
            places = np.random.default_rng(0).choice(len(words), _SAMPLE, p=counts / counts.sum())
            sample = [words[place] for place in places]
            n_numbers = sum(is_number(word) or durations.looks_like_time(word) for word in sample)
            if 10 * n_numbers < len(sample):
                return [kind for kind in text.may_be if kind != "number"]
        return text.may_be

    def _record(self, name: str, notation: Notation) -> None:
        """Remember how a column was written, and say what was made of it."""
        self.notations[name] = notation
        if notation.decimal and self.decimal == OTHER_MARK[notation.decimal]:
            topic = (
                f"Read with the decimal mark {notation.decimal!r}, since the cells allow no other"
            )
            self.notices.add(topic, in_full(name), option="decimal", column=name, is_danger=True)
        elif notation.decimal == "," and self.decimal is None:
            self.notices.add(
                "Read with a decimal comma", in_full(name), option="decimal", column=name
            )
        if notation.unit in durations.UNITS:
            self.notices.add(TIMES_AS_SECONDS, f"{in_full(name)} ({notation.unit})", column=name)
        elif notation.unit:
            example = f"{in_full(name)} ({notation.unit})"
            self.notices.add("Read as numbers without their unit", example, column=name)

    # Strays.

    def _refuse_or_remark(self, column: DistinctWords, parsed: Parsed, kind: Kind) -> None:
        """With no kind given, a few strays are the user's to settle, and more make categories."""
        n_strays, n_filled = column.counts[np.isnan(parsed.values)].sum(), column.counts.sum()
        if 2 * n_strays >= n_filled or self._is_scale(column):
            return
        if n_strays <= max(1, _STRAY_SHARE * n_filled):
            cure = f"set the column's kind: {kind} makes such cells gaps, and category keeps them"
            raise self._stray_error(column, parsed, kind, cure)
        self._remark(column, parsed, f"Read as categories, since not every cell is a {kind}")

    def _refuse_or_make_gaps(
        self, column: DistinctWords, parsed: Parsed, kind: Kind, strict: bool
    ) -> None:
        if strict or np.isnan(parsed.values).all():
            raise self._stray_error(column, parsed, kind, "leave it empty")
        if parsed.has_other_unit is not None and parsed.notation.unit:
            n_others = column.counts[parsed.has_other_unit].sum()
            if n_others > max(1, _STRAY_SHARE * column.counts.sum()):  # They are no slips.
                others = parsed._replace(values=np.where(parsed.has_other_unit, np.nan, 0))
                raise self._stray_error(column, others, kind, "give the whole column one unit")
        self._remark(column, parsed, f"Cells that are not {kind}s were read as gaps")

    def _is_scale(self, column: DistinctWords) -> bool:
        """Among 0, 1 and 2, the answer 3+ is no stray."""
        if not self.guesses_strings:
            return False
        text = strings.as_categories(column.text)
        guess = guess_column(column.name, text.words.tolist(), text.counts())
        return guess.kind == "ordered"

    def _stray_error(
        self, column: DistinctWords, parsed: Parsed, kind: Kind, cure: str
    ) -> DataError:
        place, row = _first_stray(column, parsed)
        fault = f"which is not a {kind}"
        if (
            parsed.notation.unit
            and parsed.has_other_unit is not None
            and parsed.has_other_unit[place]
        ):
            fault = f"but the column is in {parsed.notation.unit}"
        problem = f"{in_full(column.name)} is {quoted(column.words[place])}, {fault}."
        return self.table.refusal(
            row, column.name, f"{problem} Correct the cell, or {cure}.", "kinds"
        )

    def _remark(self, column: DistinctWords, parsed: Parsed, topic: str) -> None:
        place, row = _first_stray(column, parsed)
        example = (
            f"{in_full(column.name)} ({quoted(column.words[place])} in {self.table.where(row)})"
        )
        line = self.table.line(row)
        self.notices.add(
            topic, example, option="kinds", column=column.name, line=line, is_danger=True
        )


def _first_stray(column: DistinctWords, parsed: Parsed) -> tuple[int, int]:
    """Return the place among the words of the stray that stands highest, and its row."""
    strays = list(compress(column.words, np.isnan(parsed.values)))
    is_stray = np.fromiter(map(set(strays).__contains__, column.text.words.tolist()), bool)
    row = column.text.first_row(is_stray)
    return column.words.index(column.text.word(row)), row


def _are_codes(words: list[str], counts: NDArray[np.intp]) -> bool:
    """Whether digits would lose a meant zero as numbers, or their last places."""
    if not (words and all(map(str.isdigit, words))):
        return False
    if max(map(len, words)) >= _TOO_MANY_DIGITS:
        return True
    is_padded = [word.startswith("0") and bool(word.strip("0")) for word in words]
    if not any(is_padded):
        return False
    width = min(map(len, compress(words, is_padded)))
    has_fixed_width = width >= _SHORTEST_CODE and min(map(len, words)) >= width
    return has_fixed_width or bool(counts[is_padded].sum() > _STRAY_SHARE * counts.sum())
