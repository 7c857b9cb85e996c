import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore.data.columns import Column
from mlcore.features.rounding import shortest_decimal
from mlcore.rules.expressions import conditions
from mlcore.rules.parsing import RuleSyntaxError, parse_rule, parse_rules
from mlcore.rules.ruleset import Decision, RuleSet
from mlcore.rules.simplify import simplify
from mlcore.rules.text.printing import expression_text
from tests.tables import models_and_rows

COLUMNS = (
    Column("age", "number"),
    Column("colour", "category", ("red", "01")),
    Column("day", "date"),
)
LIKE = RuleSet((), COLUMNS, ("refund", "alert"), (0.1, 0.1))
WEIGHTED = replace(LIKE, voting="weighted", pass_marks=(1, 1))


def simplified(model):
    return replace(model, rules=tuple(replace(rule, body=simplify(rule.body)) for rule in model))


@settings(max_examples=200)
@given(models_and_rows())
def test_simplifying_changes_no_prediction_and_adds_no_condition(case):
    model, X = case
    assert (simplified(model).fires(X) == model.fires(X)).all()
    assert simplified(model).n_conditions <= model.n_conditions


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("NOT (age > 3 OR colour = red)", "age ≤ 3 AND colour ≠ red"),
        ("age > 1 and age > 2 and age <= 5", "2 < age ≤ 5"),
        ("age > 5 AND age < 2 OR colour = 01", 'colour = "01"'),
        ("age > 1 OR age <= 1", "age is known"),
        ("colour = red or colour == 01", 'colour in {red, "01"}'),
        ("2024-03-01 > day >= 2024-01-01 08:00", "2024-01-01T08:00:00 ≤ day < 2024-03-01"),
    ],
)
def test_typed_conditions_simplify_and_print(typed, printed):
    assert expression_text(simplify(parse_rule(f"if {typed} then alert", LIKE).body)) == printed


@settings(max_examples=200)
@given(models_and_rows())
def test_a_printed_rule_set_parses_back_to_itself(case):
    model, X = case
    marks = model.pass_marks if model.ranks_labels else (0,) * len(model.pass_marks)
    blank = replace(model, rules=(), pass_marks=marks, decision=Decision())
    assert parse_rules(str(simplified(model)), blank) == simplified(model)
    parsed = parse_rules(str(model), blank)
    assert (parsed.fires(X) == model.fires(X)).all()
    for ours, theirs in zip(parsed, model, strict=True):
        assert list(conditions(ours.body)) == list(conditions(theirs.body))


@pytest.mark.parametrize(
    ("like", "text", "message", "pointed_at"),
    [
        (LIKE, "IF Agee > 3 THEN alert", "Did you mean age?", "Agee"),
        (LIKE, "IF colour = rde THEN alert", "Did you mean red?", "rde"),
        (LIKE, "IF age > 3 THEN refnd", "Did you mean refund?", "refnd"),
        (LIKE, "IF colour > red THEN alert", "holds categories", ">"),
        (LIKE, "IF age > old THEN alert", "a number such as", "old"),
        (LIKE, "IF age > 2,5 THEN alert", "AND, OR or THEN", ","),
        (LIKE, "IF age > 1e999 THEN alert", "too large", "1e999"),
        (LIKE, "IF day > 2024-13-01 THEN alert", "no such date", "2024-13-01"),
        (LIKE, "IF (age > 3 THEN alert", "closing bracket", "THEN"),
        (LIKE, 'IF "age > 3 THEN alert', "never closed", '"'),
        (LIKE, "IF age > 3 THEN alert +5", "not points", "+5"),
        (LIKE, "IF age > 3 THEN alert, alert", "twice", "alert"),
        (LIKE, "IF age > 3", "AND, OR or THEN", ""),
        (LIKE, "IF " + "(" * 5000, "nested", "("),
        (WEIGHTED, "IF age > 3 THEN alert +0.5", "whole points", "+0.5"),
    ],
)
def test_a_mistake_is_pointed_at(like, text, message, pointed_at):
    with pytest.raises(RuleSyntaxError) as caught:
        parse_rule(text, like)
    shown, carets = caught.value.excerpt.split("\n")
    assert message in str(caught.value)
    assert shown[carets.index("^") : len(carets)] == pointed_at


WORDS = ["IF", "THEN", "NEEDS", "age", "colour", "day", "red", "alert", "not", "in", "is"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*WORDS, "IF age", "> 3 THEN alert", *'{}(),<=3"\\#\n'])))
def test_scrambled_text_is_refused_with_its_line_or_else_prints_again(words):
    try:
        parsed = parse_rules(" ".join(words), WEIGHTED)
    except RuleSyntaxError as error:
        assert str(error).startswith("Line ")  # noqa: PT017
    else:
        assert parse_rules(str(parsed), WEIGHTED) == parsed


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.123, 0.31, 0.2),
        (7, 8, 7),
        (-3, 5, 0),
        (1180, 1420, 1300),
        (0.99, 1.01, 1),
        (2.5, 2.5, 2.5),
    ],
)
def test_thresholds_are_the_shortest_decimals(low, high, expected):
    assert shortest_decimal(low, high) == expected


@given(st.floats(-1e300, 1e300), st.floats(0, 1e300))
def test_a_threshold_splits_the_rows_as_before(low, width):
    high = max(low + width, float(np.nextafter(low, np.inf)))
    assert low <= shortest_decimal(low, high) < high


@pytest.mark.parametrize("label", ["Needs review", "late order", "(a)", "3 stars"])
def test_a_name_that_lacks_its_quotes_is_shown_with_them(label):
    like = replace(LIKE, labels=(label,), baselines=(0.5,))
    with pytest.raises(RuleSyntaxError, match=re.escape(f'in quotes: "{label}"')):
        parse_rule(f"IF age > 3 THEN {label}", like)


@pytest.mark.parametrize("name", ["starts", "needs", "otherwise", "predict", "top"])
def test_a_label_may_be_named_as_a_line_of_the_decision_begins(name):
    like = replace(LIKE, labels=(name, "alert"), baselines=(0.6, 0.4))
    weighted = replace(like, voting="weighted", pass_marks=(7, 1))
    for model in (replace(like, voting="class"), weighted, weighted.suited_to("classes")):
        other = replace(model, baselines=(0.4, 0.6), pass_marks=model.pass_marks[::-1])
        assert parse_rules(str(model), other).decision_lines == model.decision_lines
