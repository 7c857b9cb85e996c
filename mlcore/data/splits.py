"""Dividing rows into folds, or into a training and a held-out part.

Both follow one choice, `by`, which gives each row a group or a date, or is None for a split at
random. Whatever the choice, no row is scored after a copy of it was trained on.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.copied_rows import first_copies
from mlcore.data.dataset import Dataset, column_of
from mlcore.data.stratification import stratify
from mlcore.support.arrays import Ints
from mlcore.support.errors import DataError

__all__ = ["hold_out"]


USUAL_SHARE = 0.25
# So many groups give each of five folds two. A rarer pair is dealt with the rest of its label.
_COMMON_PAIR = 10
# Whole numbers outside these years are more likely the numbers of groups.
_FIRST_YEAR, _LAST_YEAR = 1800, 2100
# How a whole number writes a year, a month or a day, by what divides it down to the year.
_DATE_FORMATS = {1: "%Y", 100: "%Y%m", 10_000: "%Y%m%d"}


class Split(NamedTuple):
    """Row numbers, in rising order."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def hold_out(data: Dataset, share: float, seed: int, by: pd.Series | None = None) -> Split:
    """Hold out about `share` of the rows that have a known label, or the data's own test rows.

    The rows are stratified by label, unless `by` gives each row a date, a year or a group. With
    dates or years the latest rows are held out, and undated rows are trained on. With groups whole
    groups are held out, and the rows that have none stay together. No date or group is on both
    sides.

    Copies of a row stay on one side. Where the dates or groups don't allow that, the copies that
    would be held out are in neither part.
    """
    if not 0 <= share < 1:
        raise DataError(f"The held-out share must be at least 0 and below 1, not {share}.")
    _check_length(data, by)
    rows = np.flatnonzero(data.annotated)
    if not len(rows):
        raise DataError(f"No row of {data.name} has a known label, so none can be trained on.")
    if data.given_test is not None:
        held = data.given_test[rows]
        if held.all():
            raise DataError(f"Only the test rows of {data.name} have labels. Swap the two files.")
        return Split(rows[~held], rows[held])
    if share == 0:
        return Split(rows, rows[:0])
    return hold_out_among(data, rows, share, seed, by)


def hold_out_among(
    data: Dataset, rows: Ints, share: float, seed: int, by: pd.Series | None
) -> Split:
    """Divide some labelled rows as `hold_out` divides them all. `by` is for the whole table."""
    if len(rows) == 1:
        raise DataError(f"{data.name} has only one labelled row. Set the held-out share to 0.")
    if by is None:
        held = _at_random(data, rows, share, seed)
    elif (dates := as_dates(by)) is not None:
        held = _latest(_date_ranks(dates, rows), share)
    else:
        held = _whole_groups(_group_numbers(data, by, rows), share, seed)
    split = _without_seen_rows(data, Split(rows[~held], rows[held]))
    if not len(split.test):
        raise _only_copies(data)
    return split


def extended(data: Dataset, old: Split, share: float, by: pd.Series | None) -> Split:
    """Add to a split the labelled rows that it lacks. The old rows stay on their sides.

    A new row follows an old copy of it, or its group. The others are divided among themselves, with
    `share` of them held out, unless they are too few for that.
    """
    is_labelled = data.annotated
    train, test = (rows[is_labelled[rows]] for rows in old)
    new = np.setdiff1d(np.flatnonzero(is_labelled), np.concatenate(old))
    has_groups = by is not None and as_dates(by) is None
    groups = groups_of(data, by) if has_groups else None
    groups = first_copies(data) if groups is None else groups
    joins_train = np.isin(groups[new], groups[train])
    joins_test = np.isin(groups[new], groups[test]) & ~joins_train
    free = new[~joins_train & ~joins_test]
    divided = Split(free, free[:0])
    if share and len(free) > 1:
        with suppress(DataError):  # They are all of one date or group, or copies of one row.
            divided = hold_out_among(data, free, share, 0, by)
    train = np.sort(np.concatenate([train, new[joins_train], divided.train]))
    test = np.sort(np.concatenate([test, new[joins_test], divided.test]))
    return _without_seen_rows(data, Split(train, test))


def folds(data: Dataset, n_folds: int, seed: int, by: pd.Series | None = None) -> list[Split]:
    """Divide the labelled rows into stratified folds, each with whole groups and all their copies.

    With dates, the rows are cut into `n_folds + 1` periods instead, whatever the seed. Each period
    but the first is scored after training on those before it. A fold is left out if it has only
    copies of its training rows to score.
    """
    rows = np.flatnonzero(data.annotated)
    if n_folds > (most := most_folds(data, by)):
        if as_dates(by) is not None:
            need = f"{n_folds + 1} different dates. {data.name} has {most + 1}"
        else:
            need = f"as many {'different rows' if by is None else 'groups'}. {data.name} has {most}"
        raise DataError(f"{n_folds} folds need {need}.")
    if (dates := as_dates(by)) is not None:
        period = _periods(_date_ranks(dates, rows), n_folds + 1)
        splits = [Split(rows[period < n], rows[period == n]) for n in range(1, n_folds + 1)]
    else:
        groups = first_copies(data)[rows] if by is None else _group_numbers(data, by, rows)
        fold = _stratify_groups(data, rows, groups, [1] * n_folds, seed)
        splits = [Split(rows[fold != n], rows[fold == n]) for n in range(n_folds)]
    splits = [_without_seen_rows(data, split) for split in splits]
    if not any(len(split.test) for split in splits):
        raise _only_copies(data)
    return [split for split in splits if len(split.test)]


def most_folds(data: Dataset, by: pd.Series | None) -> int:
    """Return how many folds the labelled rows, or their groups or dates, are enough for."""
    _check_length(data, by)
    rows = np.flatnonzero(data.annotated)
    if by is None:
        return len(np.unique(first_copies(data)[rows]))
    if (dates := as_dates(by)) is not None:
        return int(_date_ranks(dates, rows).max())
    return int(_group_numbers(data, by, rows).max()) + 1


def groups_of(data: Dataset, by: pd.Series | None) -> Ints | None:
    """Number the rows from 0, so that rows with different numbers are independent.

    Rows share a number if they share a group of `by`, or without groups the reading's repeated id.
    Copies do too, unless they would chain most groups into one. The result has shape (n_rows,), and
    is None if every row stands alone.
    """
    _check_length(data, by)
    ids = column_of(data, data.reading.repeated_id if data.reading else None)
    if by is not None and as_dates(by) is None:
        groups = _joined(pd.factorize(by, use_na_sentinel=False)[0], first_copies(data))
    elif ids is not None:
        codes, _ = pd.factorize(ids)
        alone = len(codes) + np.arange(len(codes))
        groups = _joined(np.where(codes < 0, alone, codes), first_copies(data))
    else:
        groups = first_copies(data)
    numbers, distinct = pd.factorize(groups)
    return numbers if len(distinct) < len(numbers) else None


def as_dates(column: pd.Series | None) -> pd.Series | None:
    """Return a column as dates if it says when each row is from, and otherwise None.

    Besides dates, those are whole numbers that are all years (1994), months (199407) or days
    (19940731). A year or a month becomes its first day. Categories are never dates.
    """
    if column is None or pd.api.types.is_datetime64_any_dtype(column):
        return column
    if column.dtype.kind not in "iuf":
        return None
    if len(column) and pd.notna(first := column.iloc[0]) and first < _FIRST_YEAR:
        return None  # A page asks this of every column, and most need no closer look.
    codes, distinct = pd.factorize(column.to_numpy(np.float64, na_value=np.nan))
    if not len(distinct) or (distinct != np.floor(distinct)).any():
        return None
    for divisor, date_format in _DATE_FORMATS.items():
        if _FIRST_YEAR * divisor <= distinct.min() and distinct.max() < (_LAST_YEAR + 1) * divisor:
            written = distinct.astype(np.int64).astype(str)
            dates = pd.to_datetime(written, format=date_format, errors="coerce")
            if not dates.hasnans:
                with_gap = np.append(dates.to_numpy(), np.datetime64("NaT"))
                return pd.Series(with_gap[codes], column.index, name=column.name)
    return None


def _check_length(data: Dataset, by: pd.Series | None) -> None:
    if by is not None and len(by) != len(data.Y):
        raise DataError(f"There are {len(data.Y)} rows, but {len(by)} groups or dates for them.")


# At random.


def _at_random(data: Dataset, rows: Ints, share: float, seed: int) -> NDArray[np.bool_]:
    """Mark those of some rows that are held out."""
    copies = first_copies(data)[rows]
    # A row with more copies than the held-out part has room for would be all that is scored.
    fits = np.bincount(copies)[copies] <= max(share * len(rows), 1)
    if len(np.unique(copies[fits])) < 2 or fits.mean() < share:
        fits[:] = True
    held = np.zeros(len(rows), bool)
    held[fits] = _stratify_groups(data, rows[fits], copies[fits], [1 - share, share], seed) == 1
    return held


def _stratify_groups(
    data: Dataset, rows: Ints, groups: Ints, shares: list[float], seed: int
) -> Ints:
    """Give each of some rows a part's number, which is the same throughout its group.

    A group is dealt as one row that has all the labels of its rows. So that each part also gets
    its share of the large groups, a size class counts as one more label, and so does each common
    pair of a size class and a label.
    """
    groups, _ = pd.factorize(groups)
    sizes = np.bincount(groups)
    members = sparse.csr_array((np.ones(len(rows)), (groups, np.arange(len(rows)))))
    labels = members @ sparse.csr_array((data.Y.to_numpy() == 1)[rows])
    size_classes = np.round(2 * np.log2(sizes))  # Each class is 1.4 times as large as the last.
    strata = [labels]
    for size_class in np.unique(size_classes[sizes > 1]):
        in_class = (size_classes == size_class)[:, np.newaxis]
        pairs = sparse.csc_array(labels.multiply(in_class) != 0)
        strata += [sparse.csr_array(in_class), pairs[:, pairs.sum(axis=0) >= _COMMON_PAIR]]
    return stratify(sparse.hstack(strata), shares, seed)[groups]


# By date.


def _date_ranks(dates: pd.Series, rows: Ints) -> Ints:
    """Number some rows' dates from the earliest. An undated row gets -1, and so comes first."""
    ranks, distinct = pd.factorize(dates.iloc[rows], sort=True)
    if len(distinct) < 2:
        raise DataError(_too_few(dates, "dates"))
    return ranks


def _latest(ranks: Ints, share: float) -> NDArray[np.bool_]:
    rows_from = np.bincount(ranks[ranks >= 0])[::-1].cumsum()[::-1]
    return ranks > np.abs(rows_from[1:] - share * len(ranks)).argmin()


def _periods(ranks: Ints, n_periods: int) -> Ints:
    """Give each row a period's number. Periods have whole dates, and about equally many rows."""
    rows_until = np.bincount(ranks.clip(0)).cumsum()
    last_dates: list[int] = []
    first, rows_before = 0, 0
    for n_left in range(n_periods, 1, -1):
        goal = rows_before + (len(ranks) - rows_before) / n_left
        ends = rows_until[first : len(rows_until) - n_left + 1]  # Each later period needs a date.
        last = first + int(np.abs(ends - goal).argmin())
        last_dates.append(last)
        first, rows_before = last + 1, rows_until[last]
    return np.searchsorted(last_dates, ranks)


# By group.


def _group_numbers(data: Dataset, by: pd.Series, rows: Ints) -> Ints:
    """Number some rows' groups from 0. Groups that share a copied row count as one."""
    groups, distinct = pd.factorize(by.iloc[rows], use_na_sentinel=False)
    if len(distinct) < 2:
        raise DataError(_too_few(by, "groups"))
    return _joined(groups, first_copies(data)[rows])


def _joined(groups: Ints, copies: Ints) -> Ints:
    """Join the groups that have copies of one row. All three arrays have shape (n_rows,).

    A stock message, which many customers send, can chain most groups into one that no split could
    divide. Then none are joined.
    """
    _, first, copied_row = np.unique(copies, return_index=True, return_inverse=True)
    n_groups = groups.max() + 1
    links = (np.ones(len(groups)), (groups, groups[first[copied_row]]))
    _, component = scipy.sparse.csgraph.connected_components(
        sparse.csr_array(links, (n_groups, n_groups)), False
    )
    joined, _ = pd.factorize(component[groups])
    is_chained = np.bincount(joined).max() > max(len(groups) / 2, np.bincount(groups).max())
    return groups if is_chained else joined


def _whole_groups(codes: Ints, share: float, seed: int) -> NDArray[np.bool_]:
    sizes = np.bincount(codes)
    held = np.zeros(len(sizes), bool)
    wanted, training = share * len(codes), len(codes)
    for group in np.random.default_rng(seed).permutation(len(sizes)):
        # Take a group if that comes nearer to the share, and leaves something to train on.
        if sizes[group] < min(2 * wanted, training):
            held[group] = True
            wanted -= sizes[group]
            training -= sizes[group]
    if not held.any():
        held[sizes.argmin()] = True
    return held[codes]


def _without_seen_rows(data: Dataset, split: Split) -> Split:
    """Take the copies of training rows out of the held-out part.

    They are not trained on either, since that would put a date or a group on both sides.
    """
    copies = first_copies(data)
    return split._replace(test=split.test[~np.isin(copies[split.test], copies[split.train])])


def _only_copies(data: Dataset) -> DataError:
    return DataError(
        f"Every row of {data.name} that would be held out is a copy of a training row. "
        "Choose another column, or hold out rows at random."
    )


def _too_few(by: pd.Series, what: str) -> str:
    column = "The column" if by.name is None else f'"{by.name}"'
    return (
        f"{column} has fewer than two different {what} in the labelled rows. "
        "Choose another column, or hold out rows at random."
    )
