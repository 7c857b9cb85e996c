import pytest

from mlcore import DataError
from mlcore.rules.editing import Draft
from mlcore.rules.parsing import parse_rules
from mlcore.rules.printing import expression_text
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
