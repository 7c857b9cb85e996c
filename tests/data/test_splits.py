import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mlcore import DataError
from mlcore.data.dataset import Dataset
from mlcore.data.splits import hold_out, stratify

shares = st.floats(0.01, 0.99)


def labels(n_rows, seed=0):
    return np.random.default_rng(seed).random((n_rows, 6)) < [0.01, 0.02, 0.05, 0.1, 0.3, 0.5]


def dataset(Y, **fields):
    return Dataset("t", pd.DataFrame(index=range(len(Y))), pd.DataFrame(Y, dtype=float), **fields)


def dates(days):
    return pd.Series(pd.to_datetime(days, unit="D"), name="opened")


@pytest.mark.parametrize("weights", [[1] * 5, [0.8, 0.2], [6, 3, 1]])
def test_each_part_has_its_share_of_every_label(weights):
    Y = labels(1000)
    parts = stratify(Y, weights, seed=0)
    for part, share in enumerate(np.divide(weights, sum(weights))):
        assert Y[parts == part].sum(axis=0) == pytest.approx(share * Y.sum(axis=0), abs=1.5)
        assert np.mean(parts == part) == pytest.approx(share, abs=0.01)


def test_a_seed_repeats_and_another_differs():
    Y = labels(100)
    assert (stratify(Y, [1, 1], 3) == stratify(sparse.csr_array(Y), [1, 1], 3)).all()
    assert (stratify(Y, [1, 1], 3) != stratify(Y, [1, 1], 4)).any()


@given(st.lists(shares, min_size=2, max_size=12), st.integers(0, 60), st.integers(0, 99))
def test_every_row_has_a_part_and_no_part_is_empty(weights, extra, seed):
    parts = stratify(labels(len(weights) + extra, seed), weights, seed)
    assert set(parts) == set(range(len(weights)))


def test_labels_of_one_row_each_do_not_starve_the_smaller_part():
    assert 45 <= len(hold_out(dataset(np.eye(200)), 0.25, 0).test) <= 55


@pytest.mark.parametrize("by", [None, pd.Series(np.arange(40) // 4), dates(np.arange(40))])
def test_only_rows_without_any_known_label_are_in_neither_part(by):
    Y = labels(40).astype(float)
    Y[[3, 39]] = Y[5:20, 0] = np.nan
    train, test = hold_out(dataset(Y), 0.25, 0, by)
    assert sorted([*train, *test]) == [row for row in range(39) if row != 3]
    assert 7 <= len(test) <= 12


def test_a_given_test_set_wins():
    data = dataset([[1], [0], [1], [np.nan]], given_test=np.arange(4) >= 2)
    for share in (0, 0.9):
        assert [list(rows) for rows in hold_out(data, share, 0, dates([4, 3, 2, 1]))] == [
            [0, 1],
            [2],
        ]


def test_share_zero_holds_out_nothing():
    assert [list(rows) for rows in hold_out(dataset([[1]]), 0, 0)] == [[0], []]


@given(st.lists(st.sampled_from(["a", "b", "c", "d", None])), shares, st.integers(0, 99))
def test_no_group_is_on_both_sides(more, share, seed):
    groups = pd.Series(["a", "b", *more], dtype="category")
    split = hold_out(dataset(labels(len(groups))), share, seed, groups)
    train, test = (set(groups.cat.codes[rows]) for rows in split)
    assert train
    assert test
    assert not train & test


@given(st.lists(st.integers(0, 6)), shares)
def test_held_out_dates_come_after_the_others(more, share):
    days = dates([5, 1, *more])
    train, test = hold_out(dataset(labels(len(days))), share, 0, days)
    assert days[train].max() < days[test].min()


def test_the_cut_is_nearest_the_share_and_undated_rows_train():
    days = dates([9, 1, None, 8, 2, 8, 3, 4, 5, 6])
    assert list(hold_out(dataset(labels(10)), 0.25, 0, days).test) == [0, 3, 5]


@pytest.mark.parametrize(
    ("data", "share", "by", "message"),
    [
        (dataset([[1], [0]]), 1, None, "below 1"),
        (dataset([[1], [np.nan]]), 0.3, None, "only one labelled row"),
        (dataset([[np.nan]]), 0, None, "No row of t"),
        (dataset([[np.nan], [1]], given_test=np.array([False, True])), 0, None, "Only the test"),
        (dataset([[1], [0]]), 0.3, pd.Series(["a", "a"], name="site"), '"site" has fewer than two'),
        (dataset([[1], [0]]), 0.3, dates([1, None]), "two different dates"),
        (dataset([[1], [0]]), 0.3, dates([1]), "2 rows, but 1"),
    ],
)
def test_impossible_requests_are_refused(data, share, by, message):
    with pytest.raises(DataError, match=message):
        hold_out(data, share, 0, by)


@pytest.mark.parametrize("weights", [[1], [1, 0], [1] * 4])
def test_impossible_parts_are_refused(weights):
    with pytest.raises(DataError, match="need"):
        stratify(labels(3), weights, 0)
