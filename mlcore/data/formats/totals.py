"""Rows that add up other rows, under a table or inside it."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.formats.raw_table import Cells, Numbers, RawTable, Text
from mlcore.data.reading.cell_parsing import spelt_number
from mlcore.support.messages import Notices, quoted

_SURELY = re.compile(r"(?:sub[- ]?|grand )totals?:?", re.IGNORECASE)
_BARE = re.compile(r"(?:totals?|sum):?", re.IGNORECASE)
_MEAN = re.compile(r"(?:average|mean):?", re.IGNORECASE)
_OF_A_GROUP = re.compile(r"(?:\S+ ){0,4}(?:sub-?)?totals?:?(?: \S+){0,4}", re.IGNORECASE)
_HINT = re.compile("total|sum|average|mean")
_NAMING_COLUMNS, _ADDED_COLUMNS, _FEWEST_UNNAMED = 3, 50, 5


def names_a_total(word: str) -> bool:
    return any(form.fullmatch(word) for form in (_SURELY, _BARE, _MEAN, _OF_A_GROUP))


def without_totals(table: RawTable, notices: Notices) -> RawTable:
    """Total may be a category too, so a row is known by its word and by its arithmetic."""
    words, last = _named_rows(table), len(table) - 1
    if last >= _FEWEST_UNNAMED and last not in words and _is_bare_figures(table, last):
        words[last] = ""
    if not words or not last:
        return table
    found = pd.Series(words).sort_index()
    adds_up = pd.Series(_add_up(table, found), found.index)
    is_total = adds_up.groupby(found).transform("mean") > 0.5
    is_total |= found.map(_SURELY.fullmatch).notna()
    is_lone = ~found.duplicated(keep=False) & (found != "")
    for row in range(last, 0, -1):
        if row not in words or not (
            is_total[row] or (is_lone[row] and _BARE.fullmatch(words[row]))
        ):
            break
        is_total[row] = True
    for row in found.index[is_total | (is_lone & found.map(_BARE.fullmatch).notna())]:
        topic = "Skipped as totals" if is_total[row] else "Kept as data, since they do not add up"
        word = f" ({quoted(words[row])})" if words[row] else ""
        notices.add(f"{topic}, in {table.name}", f"{table.unit} {table.lines[row]}{word}")
    if not is_total.any():
        return table
    return table.of_rows(np.delete(np.arange(len(table)), found.index[is_total]))


def _named_rows(table: RawTable) -> dict[int, str]:
    found: dict[int, str] = {}
    texts = (cells for cells in table.columns.values() if isinstance(cells, Text))
    for text in islice(texts, _NAMING_COLUMNS):
        if _HINT.search("\n".join(words := text.words.tolist()).lower()):
            is_named = np.array([*map(names_a_total, words), False])
            found |= {row: text.word(row) for row in is_named[text.codes].nonzero()[0].tolist()}
    return found


def _is_bare_figures(table: RawTable, row: int) -> bool:
    """Whether a row has only numbers, and leaves a cell blank where its name would be."""
    values = [_values(cells, np.array([row]))[0] for cells in _first_columns(table)]
    words = [
        cells.word(row)
        for cells, value in zip(_first_columns(table), values, strict=True)
        if isinstance(cells, Text) and np.isnan(value)
    ]
    return bool(np.isnan(values).any()) and not any(words)


def _add_up(table: RawTable, words: pd.Series) -> NDArray[np.bool_]:
    """Whether most of a row's numbers sum up a group beside it, or all the rows above."""
    rows, is_mean = words.index.to_numpy(), words.map(_MEAN.fullmatch).notna().to_numpy()
    n_telling, n_matched = np.zeros((2, len(rows)), int)
    for cells in _first_columns(table):
        own = _values(cells, rows)
        if not (is_telling := np.isfinite(own) & (own != 0) & (own != 1)).any():
            continue
        values = _values(cells, np.arange(len(table))).copy()
        values[rows] = np.nan
        with np.errstate(all="ignore"):
            running = np.nancumsum(values)
            groups = np.diff(np.r_[0, running[rows], running[-1]])
            sums = np.array([groups[:-1], groups[1:], running[rows]])
            mean = running[rows] / np.cumsum(~np.isnan(values))[rows]
            is_sum = np.isclose(own, sums, rtol=1e-4, atol=0).any(axis=0)
            n_matched += is_telling & np.where(is_mean, np.isclose(own, mean, rtol=0.01), is_sum)
        n_telling += is_telling
    return (n_matched > 0) & (n_matched >= np.where(words == "", n_telling, n_telling / 2))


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
