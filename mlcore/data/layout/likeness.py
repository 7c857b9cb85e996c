"""Whether a row is like the rows near it. That tells headings and notes from data."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from mlcore.data.kinds.dates import looks_like_date
from mlcore.data.kinds.durations import looks_like_time
from mlcore.data.kinds.gaps import is_gap
from mlcore.data.kinds.numbers import is_number

DIGITS = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")
# Looking at every column of a wide table would be slow, and tell no more.
_OUTER_COLUMNS = 50
# After so many cells that all recur, a column has likely shown all its values.
_ENOUGH_TO_KNOW_ALL = 10
# A heading seldom has so many words, unless it is a question.
_PROSE_WORDS = 6


class Likeness(Enum):
    """How a filled cell compares with the others of its column."""

    FIGURE = auto()
    """A number or a date, as they are."""
    RECURS = auto()
    PROSE = auto()
    WORD = auto()
    """A word, though they are figures."""
    UNSEEN = auto()
    """New, though they all repeat a few values."""
    UNCLEAR = auto()


def fits(cells: Sequence[str], others: Sequence[Sequence[str]]) -> Counter[Likeness]:
    """Count a row's filled cells by their fit. In a wide row, those at both ends speak for all."""
    places = range(len(cells))
    return Counter(
        _fit(cells[place], [row[place] for row in others if place < len(row)])
        for place in {*places[:_OUTER_COLUMNS], *places[-_OUTER_COLUMNS:]}
        if not is_gap(cells[place])
    )


def is_figure(cell: str) -> bool:
    if DIGITS.fullmatch(cell):
        return True
    return is_number(cell) or looks_like_date(cell) or looks_like_time(cell)


def _fit(cell: str, column: list[str]) -> Likeness:
    counts = Counter(other for other in column if not is_gap(other))
    if 4 * sum(count for other, count in counts.items() if is_figure(other)) > 3 * counts.total():
        return Likeness.FIGURE if is_figure(cell) else Likeness.WORD
    if len(counts) < 2:  # A survey's option heads a column that holds nothing else.
        return Likeness.UNCLEAR
    if cell in counts:
        return Likeness.RECURS
    if counts.total() >= _ENOUGH_TO_KNOW_ALL and min(counts.values()) > 1:
        return Likeness.UNSEEN
    is_prose = _is_prose(cell) and 2 * sum(map(_is_prose, counts)) > len(counts)
    return Likeness.PROSE if is_prose and not cell.endswith(("?", ":")) else Likeness.UNCLEAR


def _is_prose(cell: str) -> bool:
    return sum(word[0].isalpha() for word in cell.split()) >= _PROSE_WORDS
