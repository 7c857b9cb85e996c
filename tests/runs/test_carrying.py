"""Edits go along when the size changes."""

from dataclasses import replace

import pytest

from mlcore.evaluation.inspection import Inspection
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision
from mlcore.runs.editing.editor import RuleEditor
from tests.runs.making import SUBJECT, fitted

A, B, C = (f"IF size > {n} THEN big" for n in (1, 2, 3))


def editor_of(*texts, voting="any", edits=None, first_scale=20):
    """Each text is one size's rules. The last is the recommended one."""
    like = fitted(generations=0, voting=voting).rules_
    sizes = [parse_rules(text.replace("big", like.labels[0]), like) for text in texts]
    sizes[0] = replace(sizes[0], points_per_logit=first_scale)
    tried = Inspection(sizes[-1], SUBJECT.data, SUBJECT.split)
    return RuleEditor(tried, "micro_f1", 0, lambda: (sizes, len(sizes) - 1), edits)


def lines(editor):
    rules = editor.rules
    return [rules.rule_text(rule).replace(rules.labels[0], "big") for rule in rules]


def test_a_rule_stays_off_even_past_a_size_that_lacks_it_and_a_restart():
    texts = A, f"{A}\n{B}", f"{A}\n{B}\n{C}"
    editor = editor_of(*texts)
    editor.draft.switch_off(1)
    editor.resize(0)
    editor = editor_of(*texts, edits=editor.edits)
    editor.resize(1)
    assert (lines(editor), editor.draft.version.off) == ([A], (2,))
    editor.draft.switch_on(0)
    editor.resize(2)
    assert lines(editor) == [A, B, C]


def test_what_was_carried_is_one_step_and_going_back_adds_none():
    editor = editor_of(f"{A}\n{B}", f"{A}\n{B}\n{C}")
    editor.draft.switch_off(0)
    editor.draft.move_threshold(0, 0, 9)
    editor.resize(0)
    assert (lines(editor), editor.n_edits) == (["IF size > 9 THEN big"], 1)
    editor.resize(1)
    assert (lines(editor), editor.n_edits) == (["IF size > 9 THEN big", C], 2)


@pytest.mark.parametrize(("voting", "place"), [("any", -1), ("first", 0)])
def test_an_added_rule_goes_along_to_its_place(voting, place):
    editor = editor_of(f"{A}\n{B}", f"{A}\n{B}\n{C}", voting=voting)
    editor.draft.switch_off(0)
    editor.draft.add(f"IF size > 7 THEN {editor.rules.labels[0]}")
    editor.resize(0)
    others = lines(editor)
    assert (others.pop(place), others) == ("IF size > 7 THEN big", [B])


def test_a_moved_threshold_takes_the_new_sizes_points_and_the_decision_stays():
    editor = editor_of(f"{A} +30", f"{A} +10\n{B} +10", voting="weighted")
    editor.draft.move_threshold(0, 0, 5)
    editor.draft.decide_by(Decision("top", k=1))
    editor.resize(0)
    assert (lines(editor), editor.rules.decision.by) == (["IF size > 5 THEN big +30"], "top")


def test_typed_points_keep_their_meaning_at_a_size_with_another_scale():
    editor = editor_of(f"{A} +3", f"{A} +10\n{B} +10", voting="weighted", first_scale=2)
    label = editor.rules.labels[0]
    editor.draft.retype(0, f"IF size > 1 THEN {label} +50")
    editor.draft.add(f"IF size > 3 THEN {label} -2")
    editor.resize(0)
    assert (lines(editor), editor.rules.points_per_logit) == ([f"{A} +5", f"{C} -1"], 2)


def test_a_part_of_a_joined_rule_that_is_off_stays_off():
    editor = editor_of(f"{A}\n{C}", f"IF size > 1 OR colour = red THEN big\n{C}")
    editor.draft.switch_off(0)
    editor.resize(0)
    assert lines(editor) == [C]


def test_a_rule_keeps_its_number_at_every_size_and_no_other_gets_it_even_after_a_restart():
    texts = "IF size > 8 THEN big", f"IF size > 9 THEN big\n{C}", f"{A}\n{B}\n{C}"
    editor = editor_of(*texts)
    editor.resize(1)
    assert editor.rules.numbers == (4, 3)
    editor.resize(2)
    assert (editor.rules.numbers, editor.is_changed) == ((1, 2, 3), False)
    editor = editor_of(*texts, edits=editor.edits)
    editor.draft.add(f"IF size > 7 THEN {editor.rules.labels[0]}")
    editor.resize(0)
    assert editor.rules.numbers == (6, 5)
    editor.resize(1)
    assert editor.rules.numbers == (4, 3, 5)


def test_the_sizes_of_a_fitted_model_agree_on_each_rules_number():
    path = fitted(generations=3).path_
    pairs = {(rule.body, rule.number) for rules in path for rule in rules.numbered}
    assert len(pairs) == len(dict(pairs)) == len({number for _, number in pairs})
    assert path[0].numbers != path.recommended.numbers
