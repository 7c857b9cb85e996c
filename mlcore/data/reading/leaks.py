"""Columns that would make rules look better than they are: give-aways, and repeated ids."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.cells import Cells, Dates, Numbers, Text
from mlcore.data.items import Items
from mlcore.data.labels.states import OFF, ON, UNKNOWN, Labels
from mlcore.data.notices import Notices
from mlcore.support.messages import in_full, quoted

MOST_ROWS = 10_000
_SORTED_COLUMNS = 100
"""The checks that need a column's order look only at so many."""
_FEWEST_ROWS, _FEWEST_IF_EXACT = 10, 5
_MOST_CATEGORIES, _MOST_ITEMS = 20, 500
"""Each category or item is a test of its own, so these bound the time."""
_WIDEST = 0.75
"""A test, or a side of a label, that holds in a larger share of the rows tells little."""
_COLUMNS_AT_A_TIME = 200
"""So many columns of MOST_ROWS numbers take 16 MB."""
_DOUBT_LEFT = 0.1
_FEWEST_IDS, _LARGEST_GROUP = 20, 30
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])u?id$|^id[\W_])|[a-z]I[Dd]$")


class _LeakTest(NamedTuple):
    column: str
    rows: NDArray[Any]
    is_about_gaps: bool


def give_aways(labels: Labels, features: Mapping[str, Cells], notices: Notices) -> list[str]:
    """Return the features that settle a label: by one value, item or threshold, or by a gap."""
    step = 1 + (labels.states.shape[1] - 1) // MOST_ROWS
    states = labels.states[:, ::step]
    tests = list(_all_tests(features, step))
    found: dict[str, str] = {}
    for test, label in _matches(tests, states):
        how = "being known gives away" if test.is_about_gaps else "copies"
        found.setdefault(test.column, f"{how} {quoted(labels.names[label])}")
    dense = ((n, c) for n, c in features.items() if isinstance(c, Numbers) and c.rows is None)
    for name, cells in islice(dense, _SORTED_COLUMNS):
        for label in _parted_by(cells.values[::step], states):
            found.setdefault(name, f"alone settles {quoted(labels.names[label])}")
    names = [name for name in features if name in found]
    for name in names:
        notices.add(
            "Features that give a label away, and should be left out unless they are known first",
            f"{in_full(name)} {found[name]}",
            option="drop",
            column=name,
            is_danger=True,
        )
    return names


def repeated_id(labels: Labels, columns: Mapping[str, Cells]) -> str | None:
    """Return the column that best tells whose each row is, if some have several rows.

    Rows of one id share their labels, while rows of neighbouring ids do not. That tells an id from
    a measure, whatever its name.
    """
    shuffled = np.random.default_rng(0).permutation(min(labels.states.shape[1], MOST_ROWS))
    states, found = labels.states[:_SORTED_COLUMNS], {}
    for place, (name, cells) in enumerate(columns.items()):
        is_named = bool(_ID_NAME.search(name))
        if (is_named or place < _SORTED_COLUMNS) and (ids := _ids(cells)) is not None:
            rows = shuffled[~np.isnan(ids[shuffled])]
            rows = rows[ids[rows].argsort()]
            same = np.diff(ids[rows]) == 0
            n_ids = np.count_nonzero(~same) + 1
            if n_ids < _FEWEST_IDS or same.sum() < max(_FEWEST_IDS, len(rows) / 20):
                continue
            if len(rows) > n_ids * _LARGEST_GROUP and not is_named:
                continue
            changes = (np.diff(states[:, rows] == ON, axis=1)).sum(axis=0)
            within, between = changes[same].mean(), changes[~same].mean()
            if within < between / 2 or (is_named and len(rows) <= n_ids * _LARGEST_GROUP):
                found[name] = is_named, -within, n_ids
    return max(found, key=found.__getitem__, default=None)


def _ids(cells: Cells) -> NDArray[np.float64] | None:
    if isinstance(cells, Text) and cells.kind == "category" and len(cells.words) >= _FEWEST_IDS:
        return np.where(cells.codes[:MOST_ROWS] < 0, np.nan, cells.codes[:MOST_ROWS])
    if isinstance(cells, Numbers) and cells.rows is None:
        values = cells.values[:MOST_ROWS]
        return None if (values > np.floor(values)).any() else values
    return None


def _all_tests(features: Mapping[str, Cells], step: int) -> Iterator[_LeakTest]:
    """Test every `step`th row. Dense numbers are tested many columns at a time, for speed."""
    dense = []
    for name, cells in features.items():
        if not isinstance(cells, Numbers):
            yield from _word_tests(name, cells, step)
        elif cells.rows is not None and len(cells.rows) < (1 - _WIDEST) * cells.length:
            rows = cells.rows if step == 1 else cells.rows[cells.rows % step == 0] // step
            yield _LeakTest(name, rows, bool(np.isnan(cells.values).all()))
        else:
            dense.append((name, cells))
    for start in range(0, len(dense), _COLUMNS_AT_A_TIME):
        names, columns = zip(*dense[start : start + _COLUMNS_AT_A_TIME], strict=True)
        values = np.array([cells.dense()[::step] for cells in columns])
        yield from _both_sides(names, np.isnan(values), is_about_gaps=True)
        is_lowest = values == np.fmin.reduce(values, axis=1, keepdims=True)
        yield from _both_sides(names, is_lowest, is_about_gaps=False)


def _word_tests(name: str, cells: Text | Dates, step: int) -> Iterator[_LeakTest]:
    values: Any = cells[0][::step]
    gaps = np.isnat(values) if isinstance(cells, Dates) else values < 0
    if gaps.any():
        yield from _both_sides([name], gaps[np.newaxis], is_about_gaps=True)
    if isinstance(cells, Text) and cells.kind == "list":
        marks = np.array([*_item_rows(cells, values)], bool).reshape(-1, len(values))
    elif isinstance(cells, Text) and len(cells.words) <= _MOST_CATEGORIES:
        n_tested = 1 if len(cells.words) == 2 else len(cells.words)
        marks = values == np.arange(n_tested)[:, np.newaxis]
    else:
        return
    yield from _both_sides([name] * len(marks), marks, is_about_gaps=False)


def _both_sides(names: Sequence[str], marks: Any, is_about_gaps: bool) -> Iterator[_LeakTest]:
    """Make tests of the marked rows, and of the others. `marks` has shape (n_names, n_rows)."""
    n_rows = marks.shape[1]
    for place, count in enumerate(marks.sum(axis=1).tolist()):
        if min(count, n_rows - count) >= _FEWEST_IF_EXACT:
            if count <= _WIDEST * n_rows:
                yield _LeakTest(names[place], marks[place].nonzero()[0], is_about_gaps)
            if count >= (1 - _WIDEST) * n_rows:
                yield _LeakTest(names[place], (~marks[place]).nonzero()[0], is_about_gaps)


def _item_rows(text: Text, codes: NDArray[Any]) -> Iterator[NDArray[np.bool_]]:
    """Mark, for each of a list's commonest items, those of some rows' `codes` that have it."""
    with_item: dict[str, list[int]] = {}
    for code in np.unique(codes[codes >= 0]).tolist():
        for item in Items.from_json(text.words[code]):
            with_item.setdefault(item, []).append(code)
    for item_codes in sorted(with_item.values(), key=len, reverse=True)[:_MOST_ITEMS]:
        yield np.isin(codes, item_codes)


def _matches(
    tests: Sequence[_LeakTest], states: NDArray[np.uint8]
) -> Iterator[tuple[_LeakTest, int]]:
    """A test must leave little doubt of a label's side, and hold in most of that side's rows."""
    sides = []
    for label, of_label in enumerate(states):
        n_cells = np.count_nonzero(of_label != UNKNOWN)
        both_sides = ((of_label == state).nonzero()[0] for state in (ON, OFF))
        fit = (rows for rows in both_sides if _FEWEST_IF_EXACT <= len(rows) <= _WIDEST * n_cells)
        sides += [(label, rows, n_cells) for rows in fit]
    if not (tests and sides):
        return
    length = states.shape[1]
    by_side = _matrix([rows for _, rows, _ in sides], length)
    together = (_matrix([test.rows for test in tests], length) @ by_side.T).tocoo()
    sizes, n_known = np.diff(by_side.indptr), np.array([n for *_, n in sides])
    needed = np.array([0.5 if test.is_about_gaps else 0.95 for test in tests])
    n_tested = np.array([len(test.rows) for test in tests])[together.row]
    is_close = together.data >= needed[together.row] * sizes[together.col]
    is_close &= n_tested - (length - n_known[together.col]) <= 2 * together.data
    for place, side, both in zip(
        *(entries[is_close] for entries in (*together.coords, together.data)), strict=True
    ):
        test, label = tests[place], sides[side][0]
        covered = np.count_nonzero(states[label][test.rows] != UNKNOWN)
        is_sure = 1 - both / covered <= _DOUBT_LEFT * (1 - sizes[side] / n_known[side])
        if (is_sure and both >= _FEWEST_ROWS) or both == covered == sizes[side]:
            yield test, label


def _matrix(rows: Sequence[NDArray[Any]], length: int) -> sparse.csr_array:
    starts = np.cumsum([0, *map(len, rows)])
    ones = np.ones(starts[-1], np.int16)  # MOST_ROWS fits.
    return sparse.csr_array((ones, np.concatenate(rows), starts), (len(rows), length))


def _parted_by(values: NDArray[np.float64], states: NDArray[np.uint8]) -> Iterator[int]:
    """Yield the labels that are on above some value and off below it, or the other way round."""
    if not (known := ~np.isnan(values)).any():
        return
    ends = states[:, [np.nanargmin(values), np.nanargmax(values)]]
    for label in np.flatnonzero(ends.sum(axis=1) == ON + OFF):
        low, high = (values[known & (states[label] == state)] for state in ends[label])
        if min(len(low), len(high)) >= 2 * _FEWEST_ROWS and low.max() < high.min():
            yield int(label)
