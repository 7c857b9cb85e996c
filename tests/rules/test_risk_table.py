from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from mlcore import DataError
from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.decisions.observed_risk import observed_risk
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.expressions import ALWAYS, Condition
from mlcore.rules.ruleset import Decision, Rule, RuleSet
from pages.views.shared import risk_table


def scorecard(points, needs, scale=1.0, intercept=-2.0):
    """Rule i gives its points where column xi is 1."""
    names = [f"x{place}" for place in range(len(points))]
    rules = [
        Rule(Condition(name, ">", 0.0), ("ill",), (float(vote),))
        for name, vote in zip(names, points, strict=True)
    ]
    columns = tuple(Column(name, "number") for name in names)
    baselines = (float(expit(intercept)),)
    return RuleSet(
        tuple(rules), columns, ("ill",), baselines, "weighted", (needs,), points_per_logit=scale
    )


def test_each_possible_total_has_its_risk_and_the_ends_are_pooled():
    table = scorecard([-3, -2, 4, 5], needs=2).risk_table()
    assert list(table.index) == ["−2 or less", "−1", "0", "1", "2", "3", "4", "5", "6 or more"]
    assert table.from_points.tolist() == [-5, -1, 0, 1, 2, 3, 4, 5, 6]
    assert table.to_points.tolist() == [-2, -1, 0, 1, 2, 3, 4, 5, 9]
    assert table.to_risk.tolist() == pytest.approx(expit(table.to_points - 2).tolist())
    assert table.given.tolist() == [False] * 4 + [True] * 5


def test_a_total_that_no_rules_add_up_to_is_not_listed():
    model = scorecard([2, 3], needs=3, scale=2.37)
    assert list(model.risk_table().index) == ["0", "2", "3", "5"]
    always = replace(model, rules=(*model.rules, Rule(ALWAYS, ("ill",), (1.0,))))
    assert list(always.risk_table().index) == ["1", "3", "4", "6"]


@pytest.mark.parametrize("decision", [Decision(), Decision("gfm")])
@pytest.mark.parametrize(("scale", "needs"), [(20, 33), (20, -70), (20, 150), (2.37, 4), (20, 999)])
def test_the_table_is_short_and_agrees_with_the_model_on_every_row(scale, needs, decision):
    random = np.random.default_rng(0)
    points = random.integers(-2 * scale, 3 * scale, 20)
    model = replace(scorecard(points, needs, scale), decision=decision)
    X = pd.DataFrame(random.integers(2, size=(500, 20))).add_prefix("x")
    table = model.risk_table()
    assert len(table) <= 22
    totals = X.to_numpy() @ points
    found = table.iloc[np.searchsorted(table.to_points, totals)]
    assert (found.from_points <= totals).all()
    assert found.given.tolist() == model.predict(X)[:, 0].tolist()
    risks = model.predict_proba(X)[:, 0]
    assert ((found.from_risk <= risks) & (risks <= found.to_risk)).all()


def test_on_the_scale_of_20_totals_are_in_tens_from_the_pass_mark():
    table = scorecard([1, 2, 4, 8, 16, 32, 64, -64], needs=33, scale=20).risk_table()
    assert list(table.index[table.given][:2]) == ["33 to 42", "43 to 52"]


def test_other_models_have_no_table():
    small = scorecard([1], needs=1)
    two_labels = replace(small, labels=("ill", "old"), baselines=(0.1, 0.1), pass_marks=(1, 1))
    for model in (scorecard([1] * 21, needs=1), replace(small, voting="any"), two_labels):
        assert risk_table.html(model) == ""
        with pytest.raises(DataError, match="one label and at most 20 conditions"):
            model.risk_table()


def test_held_out_rows_with_a_known_label_are_counted_by_total():
    X = pd.DataFrame({"x0": [1, 0, 0, 1, 1, 1, 1], "x1": [0, 0, 0, 0, 0, 0, 1]})
    data = Dataset("", X, pd.DataFrame({"ill": [1, 0, 0, 1, 0, np.nan, 1]}))
    tried = Inspection(scorecard([2, 3], needs=2), data, Split(np.arange(1), np.arange(1, 7)))
    table = observed_risk(tried)
    assert table.rows.tolist() == [2, 2, 0, 1]
    assert table.share.tolist() == pytest.approx([0, 0.5, np.nan, 1], nan_ok=True)
    row = '<tr class="given"><td>2</td><td>50%</td><td>yes</td><td>2</td><td>50%</td></tr>'
    assert row in risk_table.html(tried.rules, tried)


def test_no_risk_is_shown_as_certain():
    shown = risk_table.html(scorecard([-20, -2, 7, 40], needs=1))
    assert "<td>−2 or less</td><td>up to 1.8%</td>" in shown
    assert "<td>7 or more</td><td>99.3% or more</td>" in shown
