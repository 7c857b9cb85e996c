import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mlcore import DataError, load_dataset
from mlcore.data.dataset import Dataset
from mlcore.data.splits import as_dates, folds, groups_of, hold_out
from mlcore.data.stratification import stratify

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


def messages(numbers, **columns):
    """Make a table of texts. Equal numbers give copies, whose labels are the same coin flips."""
    numbers = np.asarray(numbers)
    flips = np.random.default_rng(0).integers(2, size=(numbers.max() + 1, 2))[numbers]
    texts = [f"message {n} is about the card of customer {n * n}" for n in numbers]
    table = pd.DataFrame({"text": texts, **columns, "a": flips[:, 0], "b": flips[:, 1]})
    return load_dataset(table, ["a", "b"], kinds={"text": "text"}, drop=list(columns))


def shared(values, split):
    return set(np.asarray(values)[split.train]) & set(np.asarray(values)[split.test])


def chances(Y, share, n_seeds=200):
    data = dataset(Y)
    held = np.concatenate([hold_out(data, share, seed).test for seed in range(n_seeds)])
    return np.bincount(held, minlength=len(Y)) / n_seeds


@pytest.mark.parametrize("share", [0.1, 0.25, 0.5, 0.7])
@pytest.mark.parametrize("sizes", [[1, 2, 3, 6, 89], [1] * 20 + [18] * 10 + [101]])
def test_a_row_of_a_small_class_has_the_same_chance_as_any_other(sizes, share):
    classes = np.repeat(range(len(sizes)), sizes)
    size_of_row = np.take(sizes, classes)
    by_size = pd.Series(chances(np.eye(len(sizes))[classes], share)).groupby(size_of_row)
    for _, found in by_size:
        # Three standard errors of 200 coin flips, for one row. More rows leave less to chance.
        assert found.mean() == pytest.approx(share, abs=0.11 / len(found) ** 0.5)


def test_rare_labels_that_share_rows_leave_the_chances_equal():
    Y = np.zeros((200, 80))
    for pair in range(40):
        Y[2 * pair, pair] = Y[[2 * pair, 2 * pair + 1], 40 + pair] = 1
    found = chances(Y, 0.25, n_seeds=50)
    assert [found[:80:2].mean(), found[1:80:2].mean()] == pytest.approx([0.25, 0.25], abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_copies_stay_together_and_the_labels_keep_their_shares(seed):
    numbers = np.random.default_rng(seed).permutation(np.arange(300).repeat(1 + np.arange(300) % 4))
    data = messages(numbers, id=range(750))
    for split in [hold_out(data, 0.2, seed), *folds(data, 5, seed)]:
        assert not shared(numbers, split)
        assert len(split.train) + len(split.test) == 750
        assert len(split.test) == pytest.approx(150, abs=20)
        shares = data.Y.iloc[split.test].mean().tolist()
        assert shares == pytest.approx(data.Y.mean().tolist(), abs=0.06)


def test_a_row_with_more_copies_than_are_held_out_is_trained_on():
    data = messages([0] * 100 + [*range(1, 101)])
    for seed in range(10):
        assert hold_out(data, 0.25, seed).test.min() >= 100


def test_groups_that_share_a_copy_stay_together():
    numbers, patients = np.r_[:200, :200:20], pd.Series(np.r_[np.arange(200) // 5, 40:50])
    data = messages(numbers)
    for split in [hold_out(data, 0.25, 0, patients), *folds(data, 5, 0, patients)]:
        assert not shared(numbers, split) | shared(patients, split)
        assert len(split.train) + len(split.test) == 210
    assert groups_of(data, patients)[200:].tolist() == list(range(0, 40, 4))


def test_a_message_that_every_group_sends_does_not_chain_them():
    numbers, customers = np.where(np.arange(200) % 5, range(200), 0), pd.Series(np.arange(200) // 5)
    data = messages(numbers)
    split = hold_out(data, 0.25, 0, customers)
    assert (len(split.train), len(split.test)) == (150, 40)
    assert not shared(numbers, split) | shared(customers, split)
    assert groups_of(data, customers).tolist() == customers.tolist()


def test_a_later_copy_of_a_training_row_is_not_scored():
    numbers, days = np.r_[:90, :10], dates(np.arange(100))
    data = messages(numbers)
    assert [list(rows) for rows in hold_out(data, 0.25, 0, days)] == [
        [*range(75)],
        [*range(75, 90)],
    ]
    assert list(folds(data, 4, 0, days)[-1].test) == list(range(80, 90))
    with pytest.raises(DataError, match="is a copy of a training row"):
        hold_out(data, 0.1, 0, days)


@given(st.lists(st.none() | st.integers(0, 9)), st.integers(1, 3))
def test_folds_by_date_score_each_later_row_once_after_all_before_it(more, n_folds):
    days = dates([3, 0, 9, 5, *more])
    splits = folds(dataset(labels(len(days))), n_folds, 0, days)
    assert len(splits) == n_folds
    seen = list(splits[0].train)
    for train, test in splits:
        assert sorted(seen) == list(train)
        assert days[test].notna().all()
        assert days[train].max() < days[test].min()
        seen += list(test)
    assert len(seen) == len(days)


def test_each_seed_deals_the_groups_anew():
    data, groups = dataset(labels(200)), pd.Series(np.arange(200) // 5)
    assert list(folds(data, 5, 0, groups)[0].test) != list(folds(data, 5, 1, groups)[0].test)


@pytest.mark.parametrize(
    ("values", "dtype", "first"),
    [
        ([1994, 1996], "int64", "1994-01-01"),
        ([1994, None], "Int64", "1994-01-01"),
        ([199407, None], "float64", "1994-07-01"),
        ([19940731, 20240229], "int64", "1994-07-31"),
        ([1994, 1996], "category", None),
        ([1994, 1995.5], "float64", None),
        ([1994, 12], "int64", None),
        ([199407, 199413], "int64", None),
        ([None, None], "float64", None),
    ],
)
def test_whole_numbers_are_dates_only_if_they_all_can_be(values, dtype, first):
    found = as_dates(pd.Series(values, dtype=dtype))
    if first is None:
        assert found is None
    else:
        assert (found[0], pd.isna(found[1])) == (pd.Timestamp(first), values[1] is None)


@pytest.mark.parametrize("seed", range(5))
def test_the_latest_year_is_held_out(seed):
    years = pd.Series([1996, 1994, 1995] * 20)
    assert set(years[hold_out(dataset(labels(60)), 0.25, seed, years).test]) == {1996}


def test_rows_are_grouped_by_the_choice_or_else_by_the_repeated_id():
    visits = np.r_[np.arange(120) // 3, np.nan, np.nan]
    data = messages(range(122), patient_id=visits)
    by_patient = [*np.arange(120) // 3, 40, 41]
    assert groups_of(data, None).tolist() == by_patient
    assert groups_of(data, pd.Series(1990 + np.arange(122) % 3)).tolist() == by_patient
    assert groups_of(data, pd.Series(["b", "a"] * 61)).tolist() == [0, 1] * 61
    assert groups_of(messages(range(122)), None) is None
    assert groups_of(messages([*range(60), 7]), None).tolist() == [*range(60), 7]
