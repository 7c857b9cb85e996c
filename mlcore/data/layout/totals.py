"""Rows that add up other rows, under a table or inside it."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.cells import Cells, Numbers, Text, is_filled
from mlcore.data.kinds.numbers import spelt_number
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.support.messages import quoted

_SURELY = re.compile(r"(?:sub[- ]?|grand )totals?:?", re.IGNORECASE)
_BARE = re.compile(r"(?:totals?|sum):?", re.IGNORECASE)
_MEAN = re.compile(r"(?:average|mean):?", re.IGNORECASE)
_OF_A_GROUP = re.compile(r"(?:\S+ ){0,4}(?:sub-?)?totals?:?(?: \S+){0,4}", re.IGNORECASE)
_HINT = re.compile("total|sum|average|mean")
NAMING_COLUMNS = 3
"""The word Total stands in one of a table's first columns."""
# Adding up so many columns is evidence enough, however wide the table is.
_ADDED_COLUMNS = 50
# Under fewer rows than this, a last row that has no name may be their sum by chance.
_FEWEST_UNNAMED = 5


def names_a_total(word: str) -> bool:
    return any(form.fullmatch(word) for form in (_SURELY, _BARE, _MEAN, _OF_A_GROUP))


def without_totals(table: RawTable, notices: Notices) -> RawTable:
    """Subtotal may be a category too, so a row is known by its word and by its arithmetic."""
    words, last = _named_rows(table), len(table) - 1
    if last >= _FEWEST_UNNAMED and last not in words and _is_bare_figures(table, last):
        words[last] = ""
    if not words or not last:
        return table
    found = pd.Series(words).sort_index()
    is_lone = ~found.duplicated(keep=False) & (found != "")
    is_bare = is_lone & found.map(_BARE.fullmatch).notna()
    is_sum, is_copy, is_mean = (
        pd.Series(marks, found.index) for marks in _arithmetic(table, found)
    )
    # One row may add up by chance, so rows with the same word, or words of their own, vote.
    voters = found.mask(is_lone, "?")
    is_total = (is_sum | is_copy).groupby(voters).transform("mean") > 0.5
    is_total &= is_sum.groupby(voters).transform("any") & (is_sum | is_copy | ~is_lone)
    is_called = found.map(_SURELY.fullmatch).notna()
    is_total |= is_called & _leave_blanks(table, found.index.to_numpy())
    is_bare |= is_called & is_lone
    may_end = is_total | is_bare | (is_lone & (is_sum | is_mean))
    for row in takewhile(lambda row: may_end.get(row, False), range(last, 0, -1)):
        is_total[row] = True
    for row in found.index[is_total | is_bare]:
        topic = "Skipped as totals" if is_total[row] else "Kept as data, since they do not add up"
        word = f" ({quoted(words[row])})" if words[row] else ""
        notices.add(
            f"{topic}, in {table.name}",
            f"{table.unit} {table.lines[row]}{word}",
            option="every_row" if is_total[row] else None,
            line=table.line(row),
            is_danger=not is_total[row],
        )
    if not is_total.any():
        return table
    return table.of_rows(np.delete(np.arange(len(table)), found.index[is_total]))


def _named_rows(table: RawTable) -> dict[int, str]:
    found: dict[int, str] = {}
    texts = (cells for cells in table.columns.values() if isinstance(cells, Text))
    for text in islice(texts, NAMING_COLUMNS):
        if _HINT.search("\n".join(words := text.words.tolist()).lower()):
            is_named = np.array([*map(names_a_total, words), False])
            found |= {row: text.word(row) for row in is_named[text.codes].nonzero()[0].tolist()}
    return found


def _leave_blanks(table: RawTable, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark those of some rows that leave blank a column which all the other rows fill."""
    leaves_blank = np.zeros(len(rows), bool)
    for cells in _first_columns(table):
        filled = is_filled(cells)
        if np.delete(filled, rows).all():
            leaves_blank |= ~filled[rows]
    return leaves_blank


def _is_bare_figures(table: RawTable, row: int) -> bool:
    """Whether a row has only numbers, and leaves a cell blank where its name would be."""
    values = [_values(cells, np.array([row]))[0] for cells in _first_columns(table)]
    words = [
        cells.word(row)
        for cells, value in zip(_first_columns(table), values, strict=True)
        if isinstance(cells, Text) and np.isnan(value)
    ]
    return bool(np.isnan(values).any()) and not any(words)


def _arithmetic(table: RawTable, words: pd.Series) -> tuple[NDArray[np.bool_], ...]:
    """Return which rows are sums, which repeat a group of one row, and which are means.

    A sum is of the group above or below, or of all the rows above.
    """
    rows = words.index.to_numpy()
    sizes = np.diff(np.r_[-1, rows, len(table)]) - 1
    n_rows = np.array([sizes[:-1], sizes[1:], sizes.cumsum()[:-1]])
    n_telling, n_sums, n_copies, n_means = np.zeros((4, len(rows)), int)
    for cells in _first_columns(table):
        stated = _values(cells, rows)
        if not (is_telling := np.isfinite(stated) & (stated != 0) & (stated != 1)).any():
            continue
        values = _values(cells, np.arange(len(table)))
        values[rows] = np.nan
        with np.errstate(all="ignore"):
            running = np.nancumsum(values)
            groups = np.diff(np.r_[0, running[rows], running[-1]])
            sums = np.array([groups[:-1], groups[1:], running[rows]])
            matches = is_telling & np.isclose(stated, sums, rtol=1e-4, atol=0)
            means = running[rows] / np.cumsum(~np.isnan(values))[rows]
            n_means += is_telling & np.isclose(stated, means, rtol=0.01)
        n_sums += (matches & (n_rows > 1)).any(axis=0)
        n_copies += matches.any(axis=0)
        n_telling += is_telling
    every = np.maximum(n_telling, 1)
    is_sum = n_sums >= np.where(words == "", every, every / 2)
    return (
        is_sum,
        n_copies == every,
        (n_means == every) & words.map(_MEAN.fullmatch).notna().to_numpy(),
    )


def _first_columns(table: RawTable) -> Iterator[Cells]:
    return islice(table.columns.values(), _ADDED_COLUMNS)


def _values(cells: Cells, rows: NDArray[np.intp]) -> NDArray[np.float64]:
    if isinstance(cells, Numbers):
        return cells.dense()[rows]
    assert isinstance(cells, Text)
    codes, places = np.unique(cells.codes[rows], return_inverse=True)
    words = np.append(cells.words, "")[codes].tolist()
    readings = (np.array([spelt_number(word, mark)[0] for word in words]) for mark in ".,")
    return min(readings, key=lambda values: np.isnan(values).sum())[places]
