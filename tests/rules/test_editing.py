from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore import DataError
from mlcore.data.columns import Column
from mlcore.rules.editing import Draft
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import expression_text
from tests.rules.toy import ANY, BLANK, X, Y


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


@given(st.lists(st.integers(-4, 4), max_size=12))
def test_rules_keep_their_numbers_whichever_are_switched_off_and_on(steps):
    X = pd.DataFrame({"x": [1.0, 2.0]})
    like = RuleSet((), (Column("x", "number"),), ("y",), (0.5,))
    rules = parse_rules("\n".join(f"IF x > {n} THEN y" for n in range(1, 6)), like)
    draft = Draft(rules, X, [[0], [1]])
    for step in steps:
        if step >= 0 and len(draft.rules):
            draft.switch_off(step % len(draft.rules))
        elif draft.switched_off:
            draft.switch_on(step % len(draft.switched_off))
        assert [rule.body.value for rule in draft.rules] == list(draft.rules.numbers)
        assert [rule.body.value for rule in draft.switched_off] == list(draft.version.off)


def test_a_rule_in_a_list_is_judged_by_the_rows_that_reach_it():
    rules = parse_rules("IF x < 5 THEN b\nIF c = q THEN b", replace(BLANK, voting="first"))
    draft = Draft(rules, X, Y)
    draft.retype(1, "IF x > 1 THEN a")
    assert draft.rules[1].weights == (2.5 / 4,)  # Right in 2 of the 3 rows that have x ≥ 5.
