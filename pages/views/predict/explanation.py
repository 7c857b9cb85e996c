"""A row's labels, each with the rules behind it."""

from collections.abc import Collection
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.decision.f_measure import expected_f1
from mlcore.evaluation.inspection import terms_in
from mlcore.rules import rule_html
from mlcore.rules.explaining import TrainingRows, Verdict, explain, term_values
from mlcore.rules.expressions import Condition, Test, depth
from mlcore.rules.printing import constant_text, expression_text
from mlcore.rules.ruleset import RuleSet
from mlcore.support.messages import counted, named
from pages.ui import safe_text

ABSENT_SHOWN, RULES_SHOWN = 6, 3


def show(
    rules: RuleSet, row: pd.DataFrame, truth: pd.Series | None, training: TrainingRows | None
) -> None:
    on = [] if truth is None else list(truth.index[truth == 1])
    verdicts = explain(rules, row, training)
    given = [verdict for verdict in verdicts if verdict.predicted]
    absent = sorted(verdicts[len(given) :], key=lambda v: v.label not in on)
    lead = f"<b>Predicted:</b> {_chips(rules, [verdict.label for verdict in given])}"
    if truth is not None:
        lead += f"&emsp;<b>True:</b> {_chips(rules, on)}"
        if unknown := list(truth.index[truth.isna()]):
            lead += f"&emsp;<b>Unknown:</b> {escape(named(unknown))}"
    st.html(f'<div data-testid="prediction" style="line-height: 1.8">{lead}</div>')
    behind = [rules[place] for verdict in given for place in verdict.fired]
    for name in (own.name for own in rules.used_columns if own.kind == "text"):
        if text := row[name].iloc[0]:
            st.html(f"“{safe_text.marked(text, terms_in(behind, name))}”")
    if rules.voting_kind.has_points:
        st.html(rule_html.note(rules.how_rules_combine + _expectations(rules, verdicts)))
    if given:
        st.html("".join(_reasons(rules, verdict, row) for verdict in given))
    shown = given + _show_absent(rules, absent, row)
    if any(verdict.doubt for verdict in shown):
        st.caption(_like_rows_text(rules))


def _show_absent(rules: RuleSet, absent: list[Verdict], row: pd.DataFrame) -> list[Verdict]:
    """Explain a few of the labels that the row does not get, and return those."""
    if not absent:
        return []
    st.markdown("**Why not the other labels?**")
    if len(absent) > ABSENT_SHOWN:
        asked = st.selectbox(
            "Why not",
            [verdict.label for verdict in absent],
            None,
            placeholder=f"{ABSENT_SHOWN} of {len(absent):,} are below. Ask about another",
            label_visibility="collapsed",
        )
        absent.sort(key=lambda verdict: verdict.label != asked)
    st.html("".join(_reasons(rules, verdict, row) for verdict in absent[:ABSENT_SHOWN]))
    return absent[:ABSENT_SHOWN]


def _like_rows_text(rules: RuleSet) -> str:
    if rules.voting_kind.is_ordered:
        return "A training row is like this one if the same rule decides both, or none does."
    which = "the label and the higher grades" if rules.graded else "the label"
    return f"A training row is like this one if it meets just the same rules for {which}."


def _expectations(rules: RuleSet, verdicts: list[Verdict]) -> str:
    """Set GFM's choice beside one label fewer, and one more."""
    if rules.decision.by != "gfm":
        return ""
    expected = expected_f1(np.array([[verdict.probability for verdict in verdicts]]))[0]
    best = sum(verdict.predicted for verdict in verdicts)
    near = range(len(expected))[max(0, best - 1) : best + 2]
    figures = ", ".join(f"{expected[k]:.3f} with {counted(k, 'label')}" for k in near)
    return f" This row's expected F1 is {figures}."


def _chips(rules: RuleSet, labels: Collection[str]) -> str:
    return " ".join(rule_html.chip(rules, label) for label in labels) or "no label"


def _reasons(rules: RuleSet, verdict: Verdict, row: pd.DataFrame) -> str:
    facts = f"probability {verdict.probability:.0%}"
    own, points = rules.labels.index(verdict.label), sum(verdict.fired.values())
    if rules.ranks_labels:
        start, rank = rules.starts[own], f"place {verdict.rank} of {len(rules.labels):,}"
        facts = f"starts from {start} and ends with {start + points:g} points, in {rank}; {facts}"
    elif reason := rules.withheld.get(verdict.label):
        facts = f"is given to no row: {escape(reason)}; {facts}"
    elif rules.voting_kind.has_points:
        facts = f"has {points:g} points and needs {rules.pass_marks[own]}; {facts}"
    strongest = sorted(verdict.fired, key=lambda place: -abs(verdict.fired[place]))
    lines = [rule_html.rule_line(rules, place, verdict.label) for place in strongest]
    parts = [f"{rule_html.chip(rules, verdict.label)} {facts}", *lines[:RULES_SHOWN]]
    if rest := lines[RULES_SHOWN:]:
        more = f"<summary>and {counted(len(rest), 'weaker rule')}</summary>"
        parts.append(f"<details>{more}{''.join(rest)}</details>")
    if not verdict.predicted and any(map(rules.is_muted, verdict.fired.values())):
        parts.append(rule_html.note("That is not right often enough to pass the cut-off."))
    if verdict.nearest:
        place, failed = verdict.nearest
        misses = [_miss(test, rules, row) for test in failed]
        line = rule_html.rule_line(rules, place, verdict.label)
        parts.append(f'<div style="opacity: 0.7">{line}</div>')
        cause = escape(" and ".join(misses))
        parts.append(f"<div>Rule {rules.numbers[place]} came nearest, but fails on {cause}.</div>")
    elif not verdict.predicted and verdict.decider is not None:
        number = rules.numbers[verdict.decider]
        parts.append(rule_html.note(f"Rule {number} decides, and leaves it out."))
    elif verdict.predicted and not verdict.fired and rules.otherwise is not None:
        parts += [rule_html.note("The row meets no rule."), rule_html.last_line(rules)]
    elif verdict.is_implied:
        parts.append(rule_html.note("The row has a higher grade, which implies this one."))
    elif not verdict.predicted and not verdict.fired:
        parts.append(rule_html.note("No rule is in favour of this label."))
    if verdict.doubt:
        parts.append(f'<div data-testid="doubt">{escape(str(verdict.doubt))}</div>')
    return f'<div style="margin-bottom: 0.9rem; font-size: 0.92rem">{"".join(parts)}</div>'


def _miss(test: Test, rules: RuleSet, row: pd.DataFrame) -> str:
    if isinstance(test, Condition) and test.sought is not None:
        return expression_text(test)
    if isinstance(test, Condition):
        return f"{expression_text(test)} (it is {_text(row[test.column].iloc[0])})"
    value = term_values(test.term, rules, row)[0]
    outcome = "has no value" if pd.isna(value) else f"comes to {value:.6g}"
    if depth(test.term) == 1:
        return f"{expression_text(test)} (it {outcome})"
    return f"its formula, which {outcome}"


def _text(value: Any) -> str:
    if value in (None, "", []):
        return "missing"
    if isinstance(value, list):
        return "; ".join(value)
    return constant_text(value if isinstance(value, str | float) else pd.Timestamp(value))
