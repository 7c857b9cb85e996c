from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from mlcore import DataError, GCClassifier
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.decisions import cut_off_steps, cut_offs
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.exports import export
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision
from tests.rules.test_exports import python_predictions, sql_predictions
from tests.rules.toy import ANY
from tests.rules.toy import X as TOY_X
from tests.rules.toy import Y as TOY_Y

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(3000, 3)).round(2), columns=list("pqr"))
Y = (2 * X + RANDOM.logistic(size=X.shape) > [0, 1, 3]).astype(float).set_axis(list("abc"), axis=1)
Y = Y.mask((RANDOM.random(Y.shape) < 0.1) & [False, True, True])
SPLIT = Split(np.arange(1500), np.arange(1500, 3000))
VOTINGS = ["any", "weighted"]


@cache
def learned(voting):
    model = GCClassifier(voting=voting, generations=3, random_state=0)
    return model.fit(X[:1500], Y[:1500]).rules_


def inspection(voting, labels=Y):
    return Inspection(learned(voting), Dataset("", X, labels), SPLIT)


@pytest.mark.parametrize("voting", VOTINGS)
def test_the_curve_says_what_each_cut_off_does_to_the_model(voting):
    tried, draft = inspection(voting), Draft(learned(voting), X, Y, SPLIT.train)
    curve, costs = cut_offs.curve(tried, "test"), cut_offs.costs(tried, "test", 7)
    for cut_off in cut_offs.CUT_OFFS:
        moved = tried.of(draft.under(Decision(cut_off=cut_off)))
        counts = moved.counts("test")
        figures = counts.precision.value, counts.recall.value, counts.flagged.value
        assert curve.loc[cut_off].iloc[:3].tolist() == pytest.approx(figures, nan_ok=True)
        assert costs[cut_off] == pytest.approx(counts.cost(7))
        assert cut_offs.nearest(moved) == cut_off
        assert (moved.probabilities("test") == tried.probabilities("test")).all()
    assert curve.recall.nunique() > 2


def test_the_cheapest_cut_off_follows_the_cost_and_reads_no_held_out_row():
    flipped = inspection("weighted", pd.concat([Y[:1500], 1 - Y[1500:]]))
    for cost in (0.25, 1, 4):
        cheapest = cut_offs.cheapest(inspection("weighted"), cost)
        assert cheapest == pytest.approx(1 / (1 + cost), abs=0.12)
        assert cheapest == cut_offs.cheapest(flipped, cost)


@pytest.mark.parametrize("voting", VOTINGS)
def test_each_step_gives_other_answers_and_a_cheaper_one_costs_less(voting):
    tried, draft = inspection(voting), Draft(learned(voting), X, Y, SPLIT.train)
    steps = cut_off_steps.steps(tried)
    moved = [tried.of(draft.under(Decision(cut_off=step))) for step in steps]
    assert len({each.predicted.tobytes() for each in moved}) == len(steps) > 2
    assert [cut_off_steps.current_step(each) for each in moved] == steps
    cheaper = cut_off_steps.cheaper_step(moved[-1], miss_cost=4)
    at_cheaper = moved[steps.index(cheaper)]
    assert at_cheaper.counts("train").cost(4) < moved[-1].counts("train").cost(4)
    assert cut_off_steps.cheaper_step(at_cheaper, miss_cost=4) is None


def test_calibration_pools_the_known_labels_by_probability():
    tried = inspection("weighted")
    cells = pd.DataFrame(
        {"said": tried.probabilities("test").ravel(), "was": Y[1500:].to_numpy().ravel()}
    ).dropna()
    bands = cut_offs.calibration(tried, "test")
    assert sum(band.observed.tries for band in bands) == len(cells)
    top = cells[cells.said >= 0.9]
    assert (bands[-1].predicted, bands[-1].observed.value) == pytest.approx(tuple(top.mean()))


def muted_toy():
    """Under a cut-off of 0.6, the first rule gives only a, and the second nothing."""
    first, second = ANY
    rules = replace(first, labels=("a", "b"), weights=(0.6, 0.3)), replace(second, weights=(0.5,))
    draft = Draft(replace(ANY, rules=rules), TOY_X, TOY_Y)
    draft.decide_by(Decision(cut_off=0.6))
    return draft.rules


def test_a_vote_under_the_cut_off_gives_its_probability_but_not_its_label():
    rules = muted_toy()
    assert rules.predict(TOY_X)[[1, 2]].tolist() == [[0, 0], [1, 0]]
    assert rules.predict_proba(TOY_X)[[1, 2]] == pytest.approx(np.array([[0.1, 0.5], [0.6, 0.3]]))
    assert [(v.label, v.predicted) for v in explain(rules, TOY_X[2:3])] == [("a", 1), ("b", 0)]


def test_every_form_of_a_model_obeys_its_cut_off():
    rules = muted_toy()
    expected = rules.predict(TOY_X).tolist()
    assert str(rules) == "IF x > 2 AND c = p THEN a"
    assert export(rules, "csv").splitlines()[1:] == ["1,x > 2 AND c = p,a,2,0"]
    assert parse_rules(export(rules, "text"), rules).predict(TOY_X).tolist() == expected
    assert SavedModel.from_json(SavedModel(rules).to_json(), "m").rules.decision.cut_off == 0.6
    assert python_predictions(rules, TOY_X.to_dict("records")) == expected
    assert np.array(sql_predictions(rules, TOY_X)).tolist() == expected


@pytest.mark.parametrize(
    ("voting", "decision"),
    [
        ("any", Decision(cut_off=1.5)),
        ("any", Decision(cut_off="0.5")),
        ("first", Decision(cut_off=0.5)),
        ("any", Decision("top", k=1, cut_off=0.5)),
    ],
)
def test_a_cut_off_that_makes_no_sense_is_refused(voting, decision):
    with pytest.raises(DataError, match="cut-off"):
        Draft(replace(ANY, voting=voting), TOY_X, TOY_Y).decide_by(decision)


def test_a_weak_rules_probability_is_not_flattered_by_the_rows_that_it_shares_with_a_strong_one():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((8000, 2)) < 0.4, columns=["strong", "weak"]).astype(int)
    rates = np.select([table.strong == 1, table.weak == 1], [0.95, 0.6], 0.05)
    labels = pd.DataFrame({"a": random.random(8000) < rates}).astype(int)
    rules = GCClassifier(generations=3, random_state=0).fit(table, labels).rules_
    assert rules.predict_proba(table)[:, 0] == pytest.approx(rates, abs=0.04)
    draft = Draft(replace(rules, rules=()), table, labels)
    draft.add("IF strong > 0 THEN a")
    draft.add("IF weak > 0 THEN a")
    assert draft.rules.predict_proba(table)[:, 0] == pytest.approx(rates, abs=0.04)
