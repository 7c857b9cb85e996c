"""Labels that have no rules are listed once, with the reason."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.display import rule_html
from mlcore.rules.editing import Draft
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import Decision, RuleSet
from pages.views.shared.report.rule_account import RuleAccount

RARE, CHANCE = "only 3 training rows have it", "no rule for it does better than chance"
LABELS = "common", "rare", "<b>odd</b>", "noise"
BLANK = RuleSet(
    rules=(),
    columns=(Column("x", "number"),),
    labels=LABELS,
    baselines=(0.4, 0.1, 0.1, 0.2),
    unlearned=(("rare", RARE), ("<b>odd</b>", RARE), ("noise", CHANCE)),
)
MODEL = parse_rules("IF x > 0 THEN common", BLANK)
X, Y = pd.DataFrame({"x": range(4)}), pd.DataFrame(np.eye(4), columns=LABELS)


def test_labels_are_grouped_by_reason_and_follow_the_edits():
    assert MODEL.labels_without_rules == {RARE: ["rare", "<b>odd</b>"], CHANCE: ["noise"]}
    draft = Draft(MODEL, X, Y)
    draft.add("IF x > 2 THEN noise")
    assert draft.rules.labels_without_rules == {RARE: ["rare", "<b>odd</b>"]}
    draft.undo()
    draft.switch_off(0)
    assert draft.rules.labels_without_rules == {
        "no rule was chosen, or none is left": ["common"],
        **MODEL.labels_without_rules,
    }


def test_the_list_and_the_report_name_each_once_and_as_text():
    for rules in (MODEL, replace(MODEL, voting="first")):
        tried = Inspection(rules, Dataset("", X, Y), Split(np.arange(2), np.arange(2, 4)))
        account = RuleAccount(tried, Guidance(), [])
        for shown in (rule_html.whole_model(rules), account.html() + "".join(account.warnings())):
            assert "<summary>3 labels have no rules</summary>" in shown
            assert [shown.count(text) for text in (RARE, "noise", "&lt;b&gt;odd")] == [1, 1, 1]
            assert "<b>odd" not in shown


def test_a_label_that_is_given_without_rules_keeps_its_heading():
    always = replace(MODEL, voting="weighted", pass_marks=(1, 1, 1, 0))
    assert list(rule_html.grouped(always)) == ["common", "noise"]
    grades = parse_rules("IF x > 0 THEN rare", replace(BLANK, graded=True))
    assert list(rule_html.grouped(grades)) == ["common", "rare"]


def test_the_class_of_a_row_that_meets_no_rule_is_not_listed():
    classes = replace(MODEL, voting="class", baselines=(0.1, 0.1, 0.1, 0.7))
    assert classes.labels_without_rules == {RARE: ["rare", "<b>odd</b>"]}


def test_where_labels_compete_the_list_gives_their_starts():
    ranked = replace(MODEL, voting="weighted", pass_marks=(1,) * 4, decision=Decision("top", k=1))
    assert "noise (starts from -28 points)" in rule_html.without_rules(ranked)
