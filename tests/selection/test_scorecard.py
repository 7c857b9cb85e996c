"""A scorecard is good at every size, its probabilities are true, and a small one fits a pocket."""

from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from mlcore import GCClassifier
from mlcore.rules.expressions import conditions
from mlcore.selection.selectors.scorecard.pocket import pocket_points


def loans(n_rows, seed):
    """Twelve flags that matter less and less, and an amount that settles it for a few rows."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(1 * (random.random((n_rows, 20)) < 0.3)).add_prefix("flag")
    X["amount"] = random.lognormal(5, 1, n_rows).round()
    effects = np.r_[np.linspace(1.6, 0.4, 12) * np.tile([1, -1], 6), np.zeros(8)]
    log_odds = X.iloc[:, :20] @ effects + 7 * (X.amount > 800) - 1.5
    return X, pd.DataFrame({"default": random.random(n_rows) < expit(log_odds)})


X, Y = loans(6000, 0)
NEW_X, NEW_Y = loans(20_000, 1)


@cache
def model_of(budget, voting="weighted"):
    return GCClassifier(voting=voting, max_conditions=budget, random_state=0).fit(X, Y)


def auc(rules):
    return roc_auc_score(NEW_Y.default, rules.predict_proba(NEW_X)[:, 0])


def test_a_budget_is_spent_on_the_conditions_that_matter_most():
    used = {column.name for column in model_of(5).rules_.used_columns}
    assert len(used) == 5
    assert {"amount", "flag0", "flag2"} < used < {"amount", *(f"flag{n}" for n in range(5))}


def test_each_size_is_better_than_the_one_before_and_as_good_as_a_fit_for_that_budget():
    by_size = {rules.n_conditions: auc(rules) for rules in model_of(None).path_}
    assert all(larger > smaller - 0.002 for smaller, larger in pairwise(by_size.values()))
    for budget in (3, 5, 8):
        assert by_size[budget] == pytest.approx(auc(model_of(budget).rules_), abs=0.002)


def test_a_small_scorecard_keeps_whole_rules_where_conditions_matter_together():
    bits = np.random.default_rng(0).random((3000, 12)) < 0.4
    label = bits[:, :6].reshape(-1, 3, 2).all(axis=2).any(axis=1)
    model = GCClassifier(voting="weighted", max_conditions=6, random_state=0).fit(1 * bits, label)
    assert model.score(1 * bits, label) == 1
    assert [rule.n_conditions for rule in model.path_[-2]] == [2, 2]


def test_a_strong_rule_is_not_split_into_near_copies():
    columns = [test.column for rule in model_of(None).rules_ for test in conditions(rule.body)]
    assert columns.count("amount") == 1
    assert len(columns) <= 20


@pytest.mark.parametrize(
    ("budget", "voting"), [(2, "weighted"), (8, "weighted"), (None, "weighted"), (None, "any")]
)
def test_probabilities_mean_what_they_say_on_new_rows(budget, voting):
    probabilities = model_of(budget, voting).predict_proba(NEW_X)
    calibration = LogisticRegression(C=1e6).fit(logit(probabilities), NEW_Y.default)
    assert 0.8 < calibration.coef_.item() < 1.25
    assert probabilities.mean() == pytest.approx(NEW_Y.default.mean(), abs=0.03)


def test_one_outcome_and_few_conditions_give_small_whole_points():
    rules = model_of(10).rules_
    points = [abs(weight) for rule in rules for weight in rule.weights]
    assert rules.is_pocket_scorecard
    assert set(points) <= set(range(1, 10))


def test_typed_points_keep_a_small_scorecard_on_the_usual_scale():
    guidance = "KEEP IF flag0 > 0 THEN default +30"
    model = GCClassifier(voting="weighted", max_conditions=5, guidance=guidance, random_state=0)
    rules = model.fit(X, Y).rules_
    assert (rules[0].weights, rules.points_per_logit) == ((30,), 20)


def test_weights_in_a_whole_ratio_become_just_those_points():
    fires = np.random.default_rng(0).random((3, 5000)) < 0.4
    pocket = pocket_points(np.array([1.2, -0.8, 0.4]), -0.5, fires, copies=1)
    assert pocket.points.tolist() == [3, -2, 1]
    assert (pocket.points_per_logit, pocket.intercept) == pytest.approx((2.5, -0.5))


def test_many_broad_rules_that_say_much_the_same_do_not_unsettle_the_weights():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(1500, 4))
    table = hidden.repeat(25, axis=1) + 0.7 * random.normal(size=(1500, 100))
    labels = hidden + 0.2 * random.normal(size=hidden.shape) > 1
    model = GCClassifier(voting="weighted", random_state=0).fit(table, labels)
    assert model.predict_proba(table).mean(axis=0) == pytest.approx(labels.mean(axis=0), abs=0.005)
