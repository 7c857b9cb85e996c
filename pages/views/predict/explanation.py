"""A row's labels, each with the rules behind it."""

from collections.abc import Collection
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.decision.f_measure import expected_f1
from mlcore.evaluation.rule_review.compared_values import terms_in
from mlcore.rules.display import rule_html
from mlcore.rules.explaining import TrainingRows, Verdict, explain, never_given, term_values
from mlcore.rules.expressions import And, Condition, Expression, Formula, Or, depth
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import constant_text, expression_text
from mlcore.rules.text.unmeasured import is_measured
from mlcore.selection.shortfalls import LEFT_TO_A_PERSON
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
    if undecided := left_to_a_person(rules):
        lead += f"&emsp;<b>Left to a person:</b> {escape(named(undecided))}"
    if truth is not None:
        lead += f"&emsp;<b>True:</b> {_chips(rules, on)}"
        if unknown := list(truth.index[truth.isna()]):
            lead += f"&emsp;<b>Unknown:</b> {escape(named(unknown))}"
    st.html(f'<div data-testid="prediction" style="line-height: 1.8">{lead}</div>')
    behind = [rules[place] for verdict in given for place in verdict.fired]
    for name in (column.name for column in rules.used_columns if column.kind == "text"):
        if text := row[name].iloc[0]:
            st.html(f"“{safe_text.marked(text, terms_in(behind, name))}”")
    if rules.voting_kind.has_points:
        st.html(rule_html.note(rules.how_rules_combine + _expectations(rules, verdicts)))
    if given:
        st.html("".join(_reasons(rules, verdict, row) for verdict in given))
    shown = given + _show_absent(rules, absent, row)
    if any(verdict.doubt for verdict in shown):
        st.caption(_like_rows_text(rules))


def left_to_a_person(rules: RuleSet) -> list[str]:
    """Return the labels about which the rules say neither yes nor no."""
    return [label for label, why in never_given(rules).items() if why == LEFT_TO_A_PERSON]


def _why_not(rules: RuleSet, absent: list[Verdict]) -> str:
    if rules.gives_one_class and len(rules.labels) > 1:
        return "Why not another class?"
    if rules.graded:
        return "Why not a higher grade?"
    if len(absent) == len(rules.labels):
        return "Why not?" if len(absent) == 1 else "Why no label?"
    return "Why not the other label?" if len(absent) == 1 else "Why not the other labels?"


def _show_absent(rules: RuleSet, absent: list[Verdict], row: pd.DataFrame) -> list[Verdict]:
    """Explain a few of the labels that the row does not get, and return those."""
    if not absent:
        return []
    st.markdown(f"**{_why_not(rules, absent)}**")
    if len(absent) > ABSENT_SHOWN:
        asked = st.selectbox(
            "Why not",
            [verdict.label for verdict in absent],
            None,
            placeholder=f"{ABSENT_SHOWN} of {len(absent):,} are explained below. Choose another",
            label_visibility="collapsed",
        )
        absent.sort(key=lambda verdict: verdict.label != asked)
    st.html("".join(_reasons(rules, verdict, row) for verdict in absent[:ABSENT_SHOWN]))
    return absent[:ABSENT_SHOWN]


def _like_rows_text(rules: RuleSet) -> str:
    if rules.voting_kind.is_ordered:
        return "Rows like this one are the training rows that the same rule decides, or none does."
    which = "the label and the higher grades" if rules.graded else "the label"
    return f"Rows like this one are the training rows that meet exactly the same rules for {which}."


def _expectations(rules: RuleSet, verdicts: list[Verdict]) -> str:
    """Set GFM's choice beside one label fewer, and one more."""
    if rules.decision.by != "gfm" or not is_measured(rules):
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
    if not is_measured(rules):
        facts = "no measured probability"
    index, points = rules.labels.index(verdict.label), sum(verdict.fired.values())
    why_never = never_given(rules).get(verdict.label)
    if rules.ranks_labels:
        start, rank = rules.starts[index], f"place {verdict.rank} of {len(rules.labels):,}"
        facts = f"starts from {start} and ends with {start + points:g} points, in {rank}; {facts}"
    elif why_never:
        facts = f"is given to no row: {escape(why_never)}; {facts}"
    elif rules.voting_kind.has_points:
        facts = f"{rule_html.points_against_pass_mark(points, rules.pass_marks[index])}; {facts}"
    strongest = sorted(verdict.fired, key=lambda place: -abs(verdict.fired[place]))
    lines = [rule_html.under_label(rules, place, verdict.label) for place in strongest]
    parts = [f"{rule_html.chip(rules, verdict.label)} {facts}", *lines[:RULES_SHOWN]]
    if rest := lines[RULES_SHOWN:]:
        more = f"<summary>and {counted(len(rest), 'weaker rule')}</summary>"
        parts.append(f"<details>{more}{''.join(rest)}</details>")
    if not verdict.predicted and any(map(rules.is_muted, verdict.fired.values())):
        parts.append(
            rule_html.note("That rule fires, but it is right less often than your cut-off asks.")
        )
    if verdict.nearest:
        place, failed = verdict.nearest
        parts.append(rule_html.under_label(rules, place, verdict.label))
        cause = escape(failure_text(And(tuple(failed)), rules, row))
        parts.append(f"<div>This rule came closest, but fails on {cause}.</div>")
    elif not (verdict.predicted or why_never) and verdict.decider is not None:
        number = rules.numbers[verdict.decider]
        parts.append(rule_html.note(f"Rule {number} fires first, and does not give this label."))
    elif verdict.predicted and not verdict.fired and rules.otherwise is not None:
        parts += [rule_html.note("The row meets no rule."), rule_html.last_line(rules)]
    elif verdict.is_implied:
        parts.append(rule_html.note("The row has a higher grade, which implies this one."))
    elif not (verdict.predicted or verdict.fired or why_never):
        parts.append(rule_html.note("No rule gives this label."))
    if verdict.doubt:
        parts.append(f'<div data-testid="doubt">{escape(str(verdict.doubt))}</div>')
    return f'<div style="margin-bottom: 0.9rem; font-size: 0.92rem">{"".join(parts)}</div>'


def failure_text(failed: And | Or, rules: RuleSet, row: pd.DataFrame) -> str:
    """Print the conditions that a row fails, with its values. Those on one column go together."""
    parts = []
    for column, run in groupby(failed.terms, _column_of):
        terms = tuple(run)
        if column is None:
            is_alone = len(failed.terms) == 1
            parts += [_part_text(term, rules, row, is_alone) for term in terms]
            continue
        text = expression_text(type(failed)(terms))
        is_search = all(isinstance(term, Condition) and term.sought is not None for term in terms)
        parts.append(text if is_search else f"{text} (it is {_text(row[column].iloc[0])})")
    return (" and " if isinstance(failed, And) else " or ").join(parts)


def _column_of(expression: Expression) -> str | None:
    return expression.column if isinstance(expression, Condition) else None


def _is_a_set(part: And | Or) -> bool:
    """Whether it prints as one condition, such as `city in {Oslo, Rome}`."""
    kinds = {(t.column, t.operator) if isinstance(t, Condition) else None for t in part.terms}
    return len(kinds) == 1 and None not in kinds and expression_text(part).endswith("}")


def _part_text(part: Expression, rules: RuleSet, row: pd.DataFrame, is_alone: bool) -> str:
    if isinstance(part, And | Or):
        text = failure_text(part, rules, row)
        return text if is_alone or _is_a_set(part) else f"({text})"
    assert isinstance(part, Formula)
    value = term_values(part.term, rules, row)[0]
    outcome = "has no value" if pd.isna(value) else f"comes to {value:.6g}"
    if depth(part.term) == 1:
        return f"{expression_text(part)} (it {outcome})"
    return f"its formula, which {outcome}"


def _text(value: Any) -> str:
    if value in (None, "", []):
        return "missing"
    if isinstance(value, list):
        return "; ".join(value)
    return constant_text(value if isinstance(value, str | float) else pd.Timestamp(value))
