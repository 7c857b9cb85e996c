from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.stats import binomtest

from mlcore import DataError, GCClassifier
from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection, find_rules
from mlcore.rules.editing import Draft
from mlcore.rules.explaining import explain
from mlcore.rules.parsing import parse_rules
from mlcore.rules.prediction_table import prediction_table
from mlcore.rules.printing import expression_text
from mlcore.rules.ruleset import RuleSet
from tests.tables import mixed_table, models_and_rows

X = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, np.nan], "c": pd.Categorical(list("pqpqpqpq"))})
Y = pd.DataFrame({"a": [0, 0, 1, 0, 1, 1, 0, 1], "b": [0, 1, 0, 1, 0, 1, 0, 0]})
DATA, ALL = Dataset("toy", X, Y), Split(np.arange(8), np.arange(0))
COLUMNS = (Column("x", "number"), Column("c", "category", ("p", "q")))
BLANK = RuleSet((), COLUMNS, ("a", "b"), (0.1, 0.1))
ANY = parse_rules("IF x > 2 AND c = p THEN a\nIF c = q THEN b", BLANK)
WEIGHTED = parse_rules(
    "IF x > 2 AND c = p THEN a +5\nIF c = p THEN a +1, b -4\nIF x > 1 THEN b +3\na NEEDS 6",
    replace(BLANK, voting="weighted", pass_marks=(0, 2)),
)


def test_a_rules_figures_are_the_worked_ones():
    tried = Inspection(ANY, DATA, ALL)
    first = tried.rule_table.loc[1]
    interval = binomtest(2, 3).proportion_ci(method="wilson")
    figures = first[
        [f"train_{n}" for n in ("coverage", "precision", "recall", "lift", "low", "high")]
    ]
    assert figures.tolist() == pytest.approx([3, 2 / 3, 1 / 2, 4 / 3, *interval])
    assert first.warning == "few rows"
    assert [rows.tolist() for rows in tried.outcomes(0, "train")] == [[2, 4], [6], [5, 7]]
    assert tried.uncovered("a", "train").tolist() == [5, 7]
    assert tried.label_table("train").loc["a", ["tp", "fp", "fn", "tn"]].tolist() == [2, 1, 2, 3]


def test_a_weighted_rule_is_judged_by_its_strongest_vote():
    tried = Inspection(WEIGHTED, DATA, ALL)
    assert tried.rule_table.loc[2, ["train_precision", "train_recall"]].tolist() == [1, 4 / 5]
    assert tried.overlap([0, 1]).tolist() == [[1, 1], [3 / 4, 1]]


def test_a_rule_that_fails_on_held_out_rows_is_marked():
    features = pd.concat([X] * 20, ignore_index=True)
    labels = pd.concat([Y] * 10 + [Y.assign(b=0)] * 10, ignore_index=True)
    tried = Inspection(
        ANY, Dataset("drift", features, labels), Split(*np.arange(160).reshape(2, -1))
    )
    assert tried.rule_table.warning.tolist() == ["", "worse held out"]


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_what_an_edit_would_do_is_what_it_does(voting):
    data, split = Dataset("mixed", *mixed_table(200)), Split(np.arange(150), np.arange(150, 200))
    rules = (
        GCClassifier(voting=voting, max_conditions=12, random_state=0).fit(data.X, data.Y).rules_
    )
    tried, draft = Inspection(rules, data, split), Draft(rules, data.X, data.Y, split.train)
    for place in range(len(rules)):
        for number, foreseen in enumerate(
            tried.condition_table(place, "jaccard", "test").itertuples()
        ):
            draft.drop_condition(place, number)
            after = Inspection(draft.rules, data, split)
            assert foreseen.score == after.score("jaccard", "test")
            assert foreseen.coverage == after.rule_table.test_coverage.iloc[place]
            draft.undo()
        draft.switch_off(place)
        without = tried.of(draft.rules).score("jaccard", "test")
        assert tried.score_without(place, "jaccard", "test") == without
        draft.undo()


def test_edits_are_marked_and_undone_and_leave_the_learned_rules():
    draft = Draft(ANY, X, Y)
    draft.move_threshold(0, 0, 4)
    draft.switch_off(1)
    draft.add("if x is missing then a, b")
    assert str(draft.rules) == (
        "IF x > 4 AND c = p THEN a  # edited\nIF x is missing THEN a, b  # edited"
    )
    assert draft.rules[1].weights == (0.75, 0.25)
    draft.switch_on(0)
    assert draft.rules[1] == ANY[1]
    draft.retype(1, "if c=q then b")
    for attempt in (lambda: draft.add("IF y > 1 THEN a"), lambda: draft.move_threshold(0, 1, 2)):
        with pytest.raises(DataError):
            attempt()
    assert draft.n_edits == 4
    for _ in range(9):
        draft.undo()
    assert draft.rules is draft.learned is ANY


@pytest.mark.parametrize(
    ("place", "left"),
    [(0, "c = p OR x is missing"), (1, "x > 1 AND x is missing"), (2, "x > 1 AND c = p")],
)
def test_a_condition_is_dropped_from_inside_brackets(place, left):
    draft = Draft(parse_rules("IF x > 1 AND (c = p OR x is missing) THEN a", BLANK), X, Y)
    draft.drop_condition(0, place)
    assert expression_text(draft.rules[0].body) == left


def test_rules_are_found_by_label_feature_and_text():
    assert find_rules(WEIGHTED, label="b") == [1, 2]
    assert find_rules(WEIGHTED, label="b", feature="x") == [2]
    assert find_rules(WEIGHTED, text="C = P") == [0, 1]


def test_an_explanation_names_the_points_and_the_condition_that_failed():
    absent = {verdict.label: verdict for verdict in explain(WEIGHTED, X[:1])}["a"]
    assert (absent.predicted, absent.fired, absent.nearest.rule) == (False, {1: 1}, 0)
    assert [*map(expression_text, absent.nearest.failed)] == ["x > 2"]
    given_first = explain(WEIGHTED, X[2:3])[0]
    assert (given_first.label, given_first.fired, given_first.nearest) == ("a", {0: 5, 1: 1}, None)


@given(models_and_rows())
def test_explanations_agree_with_predictions(case):
    model, rows = case
    for row in (0, len(rows) // 2, len(rows) - 1):
        verdicts = {v.label: v.predicted for v in explain(model, rows[row : row + 1])}
        assert [verdicts[label] for label in model.labels] == model.predict(rows)[row].tolist()


def test_new_rows_come_back_with_their_labels_and_reasons():
    table = prediction_table(
        WEIGHTED, replace(DATA, Y=Y * np.nan, aside=pd.DataFrame({"id": range(8)}))
    )
    assert list(table) == ["id", "x", "c", "predicted a", "predicted b", "rules behind them"]
    assert table.iloc[:3, -1].tolist() == ["", "b: rule 3 (+3)", "a: rules 1 (+5), 2 (+1)"]
