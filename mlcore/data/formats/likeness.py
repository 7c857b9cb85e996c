"""Whether a row is like the rows near it. That tells headings and notes from data."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from mlcore.data.reading.cell_parsing import GAP_WORDS, is_number, looks_like_date

DIGITS = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_OUTER_COLUMNS = 50
_ENOUGH_TO_KNOW_ALL = 10
_PROSE_WORDS = 6


class Fit(Enum):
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


def fits(cells: Sequence[str], others: Sequence[Sequence[str]]) -> Counter[Fit]:
    """Count a row's filled cells by their fit. In a wide row, those at both ends speak for all."""
    places = range(len(cells))
    return Counter(
        _fit(cells[place], [row[place] for row in others if place < len(row)])
        for place in {*places[:_OUTER_COLUMNS], *places[-_OUTER_COLUMNS:]}
        if not is_gap(cells[place])
    )


def is_gap(cell: str) -> bool:
    return cell == "?" or cell.lower() in GAP_WORDS


def is_figure(cell: str) -> bool:
    return bool(DIGITS.fullmatch(cell)) or is_number(cell) or looks_like_date(cell)


def _fit(cell: str, column: list[str]) -> Fit:
    counts = Counter(other for other in column if not is_gap(other))
    if 4 * sum(count for other, count in counts.items() if is_figure(other)) > 3 * counts.total():
        return Fit.FIGURE if is_figure(cell) else Fit.WORD
    if len(counts) < 2:  # A survey's option heads a column that holds nothing else.
        return Fit.UNCLEAR
    if cell in counts:
        return Fit.RECURS
    if counts.total() >= _ENOUGH_TO_KNOW_ALL and min(counts.values()) > 1:
        return Fit.UNSEEN
    is_prose = _is_prose(cell) and 2 * sum(map(_is_prose, counts)) > len(counts)
    return Fit.PROSE if is_prose and not cell.endswith(("?", ":")) else Fit.UNCLEAR


def _is_prose(cell: str) -> bool:
    return sum(word[0].isalpha() for word in cell.split()) >= _PROSE_WORDS
