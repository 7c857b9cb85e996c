from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlcore import DataError, rule_scores
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import breakdown
from mlcore.evaluation.performance.segments import pooled, segments_of
from tests.evaluation.claims import RULES, claims


def divided(values, **options):
    segments = segments_of(pd.Series(values, np.arange(len(values))[::-1]), **options)
    return {segment.title: segment.rows.tolist() for segment in segments}


def test_each_kind_of_column_is_divided_as_a_person_would():
    assert divided(["b", "a", None, "a"]) == {"a": [1, 3], "b": [0], "(missing)": [2]}
    assert list(divided([1996.0, 1994.0, 1996.0])) == ["1994", "1996"]
    assert list(divided(pd.Categorical(["hi", "lo", "hi"], ["lo", "mid", "hi"], True))) == [
        "lo",
        "hi",
    ]
    assert divided([("x", "y"), ("y",), None]) == {"y": [0, 1], "x": [0], "(missing)": [2]}
    assert divided(pd.arrays.SparseArray([0, 1, 0])) == {"0": [0, 2], "1": [1]}
    assert divided([True, False]) == {"False": [1], "True": [0]}
    bands = divided(np.arange(1, 101) + 0.0)
    assert list(bands)[:2] == ["20 or less", "over 20, up to 40"]
    assert bands["over 80"] == list(range(80, 100))
    texts = divided(["a"] * 5 + ["long text"], is_text=True)
    assert texts == {"1 characters or less": [0, 1, 2, 3, 4], "over 1 characters": [5]}


@pytest.mark.parametrize(
    ("n_days", "first"),
    [
        (9, "2024-01-01"),
        (90, "week to 2024-01-07"),
        (500, "2024-01"),
        (1500, "2024 Q1"),
        (15000, "2024"),
    ],
)
def test_dates_go_by_the_shortest_period_that_gives_few_enough(n_days, first):
    periods = divided(pd.date_range("2024-01-01", periods=n_days))
    assert next(iter(periods)) == first
    assert [row for rows in periods.values() for row in rows] == list(range(n_days))


def test_the_segments_that_are_not_kept_are_pooled():
    segments = pooled(
        segments_of(pd.Series(["north"] * 10 + ["x", "y"])), lambda s: len(s.rows) > 1
    )
    assert [(s.name, len(s.rows)) for s in segments] == [("north", 10), ("(others)", 2)]


def test_a_breakdown_by_a_left_out_column_has_the_counts_that_pandas_gives():
    tried = claims()
    table = tried.data.aside.assign(fraud=tried.data.Y.fraud, flagged=tried.data.X.amount > 0.8)
    expected = table[table.fraud == 1].groupby("policy").flagged.agg(["sum", "size"])
    found = {title: list(c.recall[:2]) for title, c in breakdown.by_column(tried, "policy")}
    assert found == expected.T.to_dict("list")
    assert len(breakdown.by_column(tried, "filed")) == 12


def test_a_blind_spot_is_pointed_out_unasked():
    tried = claims()
    (finding,) = (own for own in breakdown.search(tried).findings if own.column != "amount")
    assert finding.sentence(tried).startswith("Where policy is collision, the rules ")
    assert finding.inside.value < 0.15 < 0.5 < finding.outside.value


@pytest.mark.parametrize("n_copies", [1, 5])
def test_columns_of_noise_are_seldom_pointed_out(n_copies):
    alarms = 0
    for seed in range(60):
        data = claims(600, seed, blind_spot=False).data
        rows = np.arange(600).repeat(n_copies)
        data = replace(data, X=data.X.iloc[rows], Y=data.Y.iloc[rows], aside=data.aside.iloc[rows])
        split = claims(len(rows)).split
        findings = breakdown.search(Inspection(RULES, data, split, rows)).findings
        alarms += any(finding.column != "amount" for finding in findings)
    assert alarms <= 5


def test_rule_scores_by_group_are_those_of_each_groups_rows():
    data = claims().data
    policy, weights = data.aside.policy, np.arange(len(data.Y)) % 3 + 1
    table = rule_scores(RULES, data.X, data.Y, weights, by=policy)
    assert table.index.names == ["group", "label", "rule"]
    for name in policy.cat.categories:
        rows = (policy == name).to_numpy()
        alone = rule_scores(RULES, data.X[rows], data.Y[rows], weights[rows])
        pd.testing.assert_frame_equal(
            table.loc[name].drop(columns="rows"), alone.drop(columns="rows")
        )
    with pytest.raises(DataError, match="a value for each of the 2000 rows"):
        rule_scores(RULES, data.X, data.Y, by="policy")


@pytest.mark.parametrize("is_grouped", [False, True])
def test_one_small_failing_site_among_forty_is_found_and_listed(is_grouped):
    tried = claims(8000, blind_spot=False)
    site = np.where(np.arange(8000) < 120, 39, np.arange(8000) % 39)
    labels = tried.data.Y.assign(fraud=np.where(site == 39, 1, tried.data.Y.fraud))
    aside = pd.DataFrame({"site": pd.Categorical([f"site {number}" for number in site])})
    data = replace(tried.data, Y=labels, aside=aside)
    tried = Inspection(RULES, data, tried.split, site if is_grouped else None)
    found = [
        each.segment.name for each in breakdown.search(tried).findings if each.column == "site"
    ]
    assert found == ["site 39"]
    assert "site 39" in dict(breakdown.by_column(tried, "site"))
