"""A rule keeps its number, and a number is not used again."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore.data.columns import Column
from mlcore.rules.editing import Draft
from mlcore.rules.exports import export
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.numbering import Numbering
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError

LIKE = RuleSet((), (Column("x", "number"),), ("a", "b"), (0.5, 0.5))
X, Y = pd.DataFrame({"x": np.arange(10.0)}), np.array([[0, 1]] * 5 + [[1, 0]] * 5)


def above(*thresholds, like=LIKE):
    return parse_rules("\n".join(f"IF x > {n} THEN a" for n in thresholds), like)


@given(st.lists(st.lists(st.integers(0, 6), unique=True), max_size=6))
def test_through_any_series_of_models_rules_and_numbers_match_one_to_one(series):
    numbering, pairs = Numbering(), set()
    for thresholds in series:
        rules = numbering.applied_to(above(*thresholds))
        numbering = Numbering.from_json(json.loads(json.dumps(vars(numbering.including(rules)))))
        pairs |= set(zip(thresholds, rules.numbers, strict=True))
    assert sorted(number for _, number in pairs) == list(range(1, len(dict(pairs)) + 1))


def test_the_order_of_its_conditions_does_not_make_another_rule():
    first, second, other = (
        parse_rules(f"IF {body} THEN a", LIKE)
        for body in ("x > 1 AND (x > 7 OR x < 3)", "(x < 3 OR x > 7) AND x > 1", "x > 1 OR x > 7")
    )
    numbering = Numbering().including(first)
    assert (numbering.applied_to(second).numbers, numbering.applied_to(other).numbers) == (
        (1,),
        (2,),
    )


def test_the_same_if_for_another_label_is_another_rule():
    numbering = Numbering().including(above(1))
    for labels, number in [("a, b", 1), ("b", 2)]:
        rules = parse_rules(f"IF x > 1 THEN {labels}", LIKE)
        assert numbering.applied_to(rules).numbers == (number,)


@pytest.mark.parametrize(("voting", "numbers"), [("any", (1, 2, 4)), ("first", (4, 1, 2))])
def test_a_new_rule_takes_no_number_that_an_undone_one_had(voting, numbers):
    draft = Draft(above(1, 2, like=replace(LIKE, voting=voting)), X, Y)
    draft.add("IF x > 3 THEN a")
    draft.undo()
    draft.add("IF x > 4 THEN a")
    assert draft.rules.numbers == numbers


def test_a_model_file_and_its_table_have_the_numbers_and_the_file_knows_those_that_went():
    draft = Draft(above(1, 2, 3), X, Y)
    draft.switch_off(0)
    draft.switch_off(1)
    rules = SavedModel.from_json(SavedModel(draft.rules).to_json(), "m.json").rules
    draft = Draft(rules, X, Y)
    draft.add("IF x > 9 THEN b")
    assert list(draft.rules.to_frame().index) == [2, 4]
    assert [line[0] for line in export(draft.rules, "csv").splitlines()[1:]] == ["2", "4"]


def test_a_text_has_the_numbers_unless_they_count_from_1_and_is_read_back_with_them():
    draft = Draft(above(1, 2, 3), X, Y)
    assert "1." not in export(draft.rules, "text")
    draft.switch_off(1)
    text = export(draft.rules, "text")
    assert "\n1. IF x > 1 THEN a\n3. IF x > 3 THEN a\n" in text
    more = text + "IF x > 4 THEN a\n"
    assert SavedModel.from_bytes(more.encode(), "rules.txt").rules.numbers == (1, 3, 4)
    with pytest.raises(DataError, match="Line 2: Line 1 is rule 3"):
        parse_rules("3. IF x > 1 THEN a\n3. IF x > 2 THEN a", LIKE)


def test_rules_from_two_models_never_share_a_number():
    assert LIKE.with_rules([*above(1).numbered, *above(2).numbered]).numbers == (1, 2)


@pytest.mark.parametrize(("voting", "order"), [("any", [1, 4, 7]), ("first", [4, 7, 1])])
def test_many_lines_are_added_in_their_order_as_one_step(voting, order):
    draft = Draft(above(1, like=replace(LIKE, voting=voting)), X, Y)
    place = draft.add_lines("# mine\r\nIF x > 4 THEN a\r\n\r\nif x > 7 then a\r\n")
    assert ([rule.body.value for rule in draft.rules], draft.n_edits) == (order, 1)
    assert draft.rules[place].weights == (round(5.5 / 6, 4),)  # Right in 5 rows of 5.


def test_a_typed_number_is_used_unless_it_is_taken():
    draft = Draft(above(1), X, Y)
    draft.add_lines("IF x > 4 THEN a\n20. IF x > 7 THEN a")
    assert draft.rules.numbers == (1, 21, 20)
    for text in ("1. IF x > 2 THEN a", "30. IF x > 2 THEN a\n30. IF x > 3 THEN a"):
        with pytest.raises(DataError, match="is taken"):
            draft.add_lines(text)
    with pytest.raises(DataError, match="Rule 1 keeps its number"):
        draft.retype(0, "40. IF x > 2 THEN a")


@pytest.mark.parametrize(
    ("text", "message"),
    [("IF x > 4 THEN a\n\nIF y > 1 THEN a", "Line 3: "), ("\n# none\n", "Type a rule")],
)
def test_a_mistake_among_many_lines_is_named_and_adds_nothing(text, message):
    draft = Draft(above(1), X, Y)
    with pytest.raises(DataError, match=message):
        draft.add_lines(text)
    assert draft.n_edits == 0
