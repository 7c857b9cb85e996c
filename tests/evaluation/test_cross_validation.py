import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from mlcore import DataError, GCClassifier, make_learner
from mlcore.data.splits import folds
from mlcore.evaluation.comparison import Comparison, cross_validation_of, fold_table
from mlcore.trials.runner import run_trials
from tests.runs.making import DATA


def held(splits):
    return [split.test.tolist() for split in splits]


def held_by(by, seed=0):
    return held(
        trial.split
        for trial in cross_validation_of(GCClassifier(random_state=seed), DATA, by).trials
    )


def test_each_row_is_scored_once_as_scikit_learn_would():
    comparison = cross_validation_of(
        model := GCClassifier(generations=2, random_state=3), DATA, None
    )
    splits = [trial.split for trial in comparison.trials]
    assert sorted(np.concatenate(held(splits))) == list(range(200))
    scores, sizes = [], []
    for train, test in splits:
        predicted = model.fit(DATA.X.iloc[train], DATA.Y.iloc[train]).predict(DATA.X.iloc[test])
        scores.append(f1_score(DATA.Y.iloc[test], predicted, average="micro"))
        sizes.append(model.rules_.n_conditions)
    table = fold_table(comparison, dict(run_trials(comparison.trials)))
    mean, spread, baseline = table.loc["micro_f1"]
    assert (mean, spread) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert table["mean"]["size"] == pytest.approx(np.mean(sizes))
    assert 0 < baseline < mean


def test_the_learners_seed_does_not_change_the_folds():
    assert held_by(None, seed=7) == held(folds(DATA, 5, 0))


def test_dates_are_cut_into_periods_and_the_first_is_not_scored():
    scored = held_by(pd.Series(pd.date_range("2024", periods=200)))
    copy_of_row_72 = 127
    assert [rows[0] for rows in scored] == [33, 66, 99, 133, 166]
    assert np.concatenate(scored).tolist() == [n for n in range(33, 200) if n != copy_of_row_72]


def test_a_comparison_has_as_many_folds_as_each_data_sets_years_allow():
    years = pd.Series(1994 + np.arange(200) % 3, name="year")
    learners = {"constant": make_learner("constant")}
    comparison = Comparison({"a": DATA, "b": DATA}, learners, time_limit=None, by={"a": years})
    assert [set(years[trial.split.test]) for trial in comparison.trials[:2]] == [{1995}, {1996}]
    table = comparison.run()
    assert (table["folds"].tolist(), "unfinished" in table) == ([2, 5], False)
    by_year, at_random = comparison.about_folds()
    assert by_year.startswith("a: The rows are cut into periods by 'year', for 2 folds.")
    assert at_random.startswith("b: The rows are dealt at random into 5 folds")


@pytest.mark.parametrize(("n_groups", "n_folds"), [(7, 5), (3, 3)])
def test_a_group_stays_in_one_fold(n_groups, n_folds):
    groups = pd.Series(np.arange(200) % n_groups)
    in_folds = [set(groups[rows]) for rows in held_by(groups)]
    assert len(in_folds) == n_folds
    assert sum(map(len, in_folds)) == n_groups


def test_too_few_groups_are_refused():
    with pytest.raises(DataError, match="4 folds need as many groups"):
        folds(DATA, 4, 0, pd.Series(np.arange(200) % 3))
