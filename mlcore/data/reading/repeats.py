"""Finding the rows of a new file that a data set has already, as a cumulative export holds them.

Every column here has the old rows, and the new file's under them. A result gives, for each of the
new file's rows, the old row that it repeats or else `NEW`. Its shape is (n_new,).
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.cells import Cells, value_codes

Codes = NDArray[np.intp]
NEW = -1

# Rows are distinctive if no more than this share of them would have an equal by chance.
_SELDOM = 0.05
# Where rows are not, a repeated table must show it by its order. It may differ from the old one in
# this share of the rows in which unrelated tables would, since labels get corrected.
_CORRECTED = 0.1
# Unrelated tables must be expected to differ in so many rows. That they differ in a tenth as many
# then has a chance of about 1 in 2,000.
_TELLING_ROWS = 10


def repeats_by_id(
    ids: Cells, features: Collection[Cells], n_old: int, is_called_id: bool
) -> Codes | None:
    """Return None if equal values of `ids` do not stand for the same row.

    Each file may number its rows from the start, two people may share a name, and a customer may
    have a row each month. So a column is believed only if the rows that it pairs are alike.
    """
    codes = value_codes(ids)
    has_id = codes[n_old:] >= 0
    if not has_id.any():
        return None
    repeats = np.where(has_id, _paired(codes, n_old), NEW)
    are_all_new = is_called_id and (repeats == NEW).all()
    if not (are_all_new or _are_alike(features, repeats, n_old)):
        return None
    if 2 * np.count_nonzero(repeats != NEW) > n_old and not has_id.all():
        # The file repeats the table, and so its rows that have no id too.
        by_cells = _paired(_row_codes([codes, *map(value_codes, features)]), n_old)
        repeats = np.where(has_id, repeats, by_cells)
    return repeats


def repeats_by_cells(
    features: Collection[Cells], states: NDArray[np.uint8], n_old: int
) -> Codes | None:
    """Find repeats only where the file clearly has the old table, or much of it.

    Return None if it has an equal of every old row, but that may be chance. `states` are the
    labels that both have, in shape (n_labels, n_old + n_new).
    """
    rows, by_chance = np.zeros(states.shape[1], np.intp), float(n_old)
    for codes in map(value_codes, features):
        rows = _row_codes([rows, codes])
        by_chance *= _chance_of_equal(codes[:n_old])
    repeats = _paired(rows, n_old)
    n_new, n_repeats = len(repeats), np.count_nonzero(repeats != NEW)
    # Columns that go together make equal rows commoner than independent ones would.
    with_an_equal = 1 - len(np.unique(rows[:n_old])) / n_old
    are_distinctive = by_chance <= _SELDOM and with_an_equal <= 2 * _SELDOM
    if are_distinctive and 2 * n_repeats >= min(n_old, n_new):
        return repeats
    repeats = np.full(n_new, NEW)
    if n_new < n_old:
        return repeats
    whole_rows = _row_codes([rows, *states.astype(np.intp)])
    old, new = whole_rows[:n_old], whole_rows[n_old:]
    n_expected = n_old * (1 - _chance_of_equal(old))
    for start in (0, n_new - n_old):  # An export has its newest rows last, or first.
        block = slice(start, start + n_old)
        n_differing = np.count_nonzero(new[block] != old)
        if n_expected >= _TELLING_ROWS and n_differing <= _CORRECTED * n_expected:
            repeats[block] = np.arange(n_old)
            return repeats
    return None if (_paired(whole_rows, n_old) != NEW).sum() == n_old else repeats


def _paired(codes: Codes, n_old: int) -> Codes:
    """Pair the first new row that has a code with the first old one, the second with the second."""

    def numbered(part: Codes) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([part, pd.Series(part).groupby(part).cumcount()])

    return numbered(codes[:n_old]).get_indexer(numbered(codes[n_old:]))


def _are_alike(features: Collection[Cells], repeats: Codes, n_old: int) -> bool:
    """Whether paired rows differ in at most half as many cells as unrelated rows do."""
    new_rows = np.flatnonzero(repeats != NEW)
    old_rows = repeats[new_rows]
    unrelated_rows = (old_rows + n_old // 2) % n_old
    n_differing = n_unrelated = 0
    for codes in map(value_codes, features):
        n_differing += int((codes[n_old + new_rows] != codes[old_rows]).sum())
        n_unrelated += int((codes[n_old + new_rows] != codes[unrelated_rows]).sum())
    return len(new_rows) > 0 and 2 * n_differing <= n_unrelated


def _row_codes(columns: list[Codes]) -> Codes:
    """Number the distinct rows of some columns of codes, in which a gap is -1."""
    rows = np.zeros(len(columns[0]), np.intp)
    for codes in columns:
        rows = pd.factorize(rows * (codes.max() + 2) + codes + 1)[0]
    return rows


def _chance_of_equal(codes: Codes) -> float:
    """Return the chance that two different rows, drawn at random, have the same code."""
    counts = np.bincount(codes + 1)
    return float((counts * (counts - 1)).sum() / max(1, len(codes) * (len(codes) - 1)))
