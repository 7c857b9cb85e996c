"""Whether an unsure answer comes from too few rows, or from rows that disagree."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from mlcore import DataError
from mlcore.data.columns import Column
from mlcore.rules.doubt.kinds import doubts
from mlcore.rules.explaining import TrainingRows, explain
from mlcore.rules.expressions import Condition
from mlcore.rules.ruleset import Rule, RuleSet


@pytest.mark.parametrize(
    ("hits", "n_rows", "too_few_rows", "rows_disagree"),
    [
        (0, 0, 1, 0),
        (1, 2, 0.618, 0.382),
        (50, 100, 0.183, 0.817),
        (2, 2, 0.172, 0),
        (95, 100, 0, 0.083),
    ],
)
def test_the_worked_values(hits, n_rows, too_few_rows, rows_disagree):
    assert doubts(hits, n_rows) == pytest.approx((too_few_rows, rows_disagree), abs=5e-4)
    assert doubts(n_rows - hits, n_rows) == pytest.approx(doubts(hits, n_rows))


@pytest.mark.parametrize(("hits", "n_rows"), [(0, 1), (2, 3), (3, 17), (400, 1000), (50, 50)])
def test_the_definition_on_a_grid(hits, n_rows):
    theta = np.linspace(0, 1, 200_001)
    likelihood = binom.pmf(hits, n_rows, theta) / binom.pmf(hits, n_rows, hits / n_rows)
    both = [np.minimum(likelihood, support).max() for support in (2 * theta - 1, 1 - 2 * theta)]
    assert doubts(hits, n_rows) == pytest.approx((min(both), 1 - max(both)), abs=1e-4)


RULES = RuleSet(
    rules=(
        Rule(Condition("x", ">", 0.0), ("a",), (0.6,)),
        Rule(Condition("x", ">", 1.0), ("a",), (0.7,)),
        Rule(Condition("y", ">", 0.0), ("b",), (0.95,)),
    ),
    columns=(Column("x", "number"), Column("y", "number")),
    labels=("a", "b"),
    baselines=(0.3, 0.01),
)


def said(labels, weights=None, x=1, rules=RULES):
    """What is said of `a` in a row, if as many rows as `labels` share its x. Half have its y."""
    X = pd.DataFrame({"x": [x] * len(labels) + [2] * 50})
    X["y"] = X.index % 2
    Y = pd.DataFrame({"b": 0, "a": [*labels] + [1] * 50})
    training = TrainingRows.of(rules, X, Y, weights and [*weights] + [1] * 50)
    verdicts = explain(rules, pd.DataFrame({"x": [x], "y": [1]}), training)
    doubt = {verdict.label: verdict.doubt for verdict in verdicts}["a"]
    return doubt and str(doubt).removeprefix("Unsure: ")


@pytest.mark.parametrize(
    ("labels", "sentence"),
    [
        ([], "no training row is like this one."),
        ([1], "only 1 training row is like this one."),
        ([1, 1, 0], "only 3 training rows are like this one."),
        ([1, 1, 1] + [np.nan] * 90, "only 3 training rows are like this one."),
        ([1] * 58 + [0] * 62, "of 120 training rows like this one, 58 have the label."),
        ([0] * 40, "of 40 training rows like this one, 0 have the label."),
        ([1] * 95 + [0] * 5, None),
        ([1] * 40, None),
    ],
)
def test_like_rows_meet_the_same_rules_for_the_label(labels, sentence):
    assert said(labels) == sentence


def test_a_near_miss_may_be_unsure():
    assert said([1] * 9 + [0] * 21, x=0) == "of 30 training rows like this one, 9 have the label."
    assert said([1] + [0] * 29, x=0) is None


def test_an_answer_that_the_model_is_sure_of_needs_no_like_rows():
    assert said([], x=0, rules=replace(RULES, baselines=(0.02, 0.01))) is None


def test_weights_say_how_much_a_row_counts_and_not_how_often_it_was_seen():
    assert said([1, 1, 0], [1000] * 3) == said([1, 1, 0])
    assert said([1, 1, 0] + [0] * 9, [1] * 3 + [0] * 9) == said([1, 1, 0])
    # (2 × 100 + 28)² / (2 × 100² + 28) is 2.6.
    few = said([1, 0] * 15, [100, 100] + [1] * 28)
    assert few == "30 training rows are like this one, but by weight they count as only 3."
    mixed = said([1] * 90 + [0] * 10, [1] * 90 + [6] * 10)
    assert mixed == "of 100 training rows like this one, 90 have the label (60% by weight)."


@pytest.mark.parametrize("change", [{"voting": "first"}, {"graded": True}], ids=["first", "grades"])
def test_another_labels_rule_matters_if_it_decides_or_gives_a_higher_grade(change):
    unsure_of_b = replace(RULES[2], weights=(0.6,))
    rules = replace(RULES, rules=(*RULES.rules[:2], unsure_of_b))
    labels = [1, 1, 0, 0] * 15
    assert said(labels, x=0, rules=rules).startswith("of 60 training rows")
    assert said(labels, x=0, rules=replace(rules, **change)).startswith("of 30 training rows")


def test_without_training_rows_nothing_is_said():
    assert not any(verdict.doubt for verdict in explain(RULES, pd.DataFrame({"x": [1], "y": [1]})))


def test_training_rows_that_do_not_fit_are_refused():
    X = pd.DataFrame({"x": [1, 2], "y": [0, 1]})
    with pytest.raises(DataError, match="a column for each of the labels: 'a', 'b'"):
        TrainingRows.of(RULES, X, pd.DataFrame({"a": [0, 1], "c": [0, 1]}))
    with pytest.raises(DataError, match="X has 2 rows, but Y has 3"):
        TrainingRows.of(RULES, X, np.ones((3, 2)))
    training = TrainingRows.of(RULES, X, np.ones((2, 2)))
    with pytest.raises(DataError, match="for other rules"):
        explain(replace(RULES, rules=RULES.rules[::-1]), X[:1], training)
