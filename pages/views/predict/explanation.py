"""A row's labels, each with the rules behind it, and why it does not get the others."""

from collections.abc import Collection
from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.decision.f_measure import expected_f1
from mlcore.evaluation.rule_review.compared_values import terms_in
from mlcore.rules.display import rule_html
from mlcore.rules.doubt.like_rows import TrainingRows
from mlcore.rules.explaining import Verdict, explain, never_given
from mlcore.rules.expressions import And
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.unmeasured import is_measured
from mlcore.selection.shortfalls import LEFT_TO_A_PERSON
from mlcore.support.messages import MOST_SHOWN, counted, named
from pages.ui import safe_text
from pages.views.predict import failed_conditions

# So many labels that the row lacks, and so many rules for each label, fit beside the form.
MOST_ABSENT_LABELS, MOST_RULES = 6, 3


def show(
    rules: RuleSet, row: pd.DataFrame, truth: pd.Series | None, training: TrainingRows | None
) -> None:
    """`truth` has the row's labels as 0, 1 or NaN. With `training`, unsure answers say so."""
    true_labels = [] if truth is None else list(truth.index[truth == 1])
    verdicts = explain(rules, row, training)
    given = [verdict for verdict in verdicts if verdict.predicted]
    absent = [verdict for verdict in verdicts if not verdict.predicted]
    # Missed labels go first. Those that no row gets go last, since this row has no part in that.
    unused = never_given(rules)
    absent.sort(key=lambda verdict: (verdict.label not in true_labels, verdict.label in unused))

    _show_answer(rules, given, true_labels, truth)
    _show_texts(rules, given, row)
    if rules.voting_kind.has_points:
        st.html(rule_html.note(rules.how_rules_combine + _expected_f1_text(rules, verdicts)))
    if given:
        st.html("".join(_reasons_html(rules, verdict, row) for verdict in given))
    explained = given + _show_absent(rules, absent, row)
    if any(verdict.doubt for verdict in explained):
        st.caption(_like_rows_text(rules))


def left_to_a_person(rules: RuleSet) -> list[str]:
    """Return the labels about which the rules say neither yes nor no."""
    return [label for label, why in never_given(rules).items() if why == LEFT_TO_A_PERSON]


def _show_answer(
    rules: RuleSet, given: list[Verdict], true_labels: list[str], truth: pd.Series | None
) -> None:
    parts = {"Predicted": _chips(rules, [verdict.label for verdict in given])}
    if truth is not None:
        parts["True"] = _chips(rules, true_labels)
        if unknown := list(truth.index[truth.isna()]):
            parts["Unknown"] = escape(named(unknown))
    undecided = left_to_a_person(rules)
    if len(undecided) > MOST_SHOWN:
        parts["Left to a person"] = counted(len(undecided), "label")
    elif undecided:
        parts["Left to a person"] = escape(named(undecided))
    html = "&emsp;".join(
        f'<b style="white-space: nowrap">{title}:</b> {content}' for title, content in parts.items()
    )
    st.html(f'<div data-testid="prediction" style="line-height: 1.8">{html}</div>')


def _chips(rules: RuleSet, labels: Collection[str]) -> str:
    return " ".join(rule_html.chip(rules, label) for label in labels) or "no label"


def _show_texts(rules: RuleSet, given: list[Verdict], row: pd.DataFrame) -> None:
    """Quote the row's texts, and mark the words that gave it a label."""
    fired = [rules[place] for verdict in given for place in verdict.fired]
    for column in rules.used_columns:
        if column.kind == "text" and (text := row[column.name].iloc[0]):
            st.html(f"“{safe_text.marked(text, terms_in(fired, column.name))}”")


def _expected_f1_text(rules: RuleSet, verdicts: list[Verdict]) -> str:
    """Under GFM, set the number of labels that it chose beside one fewer and one more."""
    if rules.decision.by != "gfm" or not is_measured(rules):
        return ""
    probabilities = np.array([[verdict.probability for verdict in verdicts]])
    by_n_labels = expected_f1(probabilities)[0]
    n_given = sum(verdict.predicted for verdict in verdicts)
    neighbours = [n for n in (n_given - 1, n_given, n_given + 1) if 0 <= n < len(by_n_labels)]
    figures = ", ".join(f"{by_n_labels[n]:.3f} with {counted(n, 'label')}" for n in neighbours)
    return f" This row's expected F1 is {figures}."


def _show_absent(rules: RuleSet, absent: list[Verdict], row: pd.DataFrame) -> list[Verdict]:
    """Explain a few of the labels that the row does not get, and return those."""
    if not absent:
        return []
    st.markdown(f"**{_why_not_title(rules, len(absent))}**")
    if len(absent) > MOST_ABSENT_LABELS:
        hint = f"{MOST_ABSENT_LABELS} of {len(absent):,} are explained below. Choose another"
        asked = st.selectbox(
            "Why not",
            [verdict.label for verdict in absent],
            index=None,
            placeholder=hint,
            label_visibility="collapsed",
        )
        absent = sorted(absent, key=lambda verdict: verdict.label != asked)
    shown = absent[:MOST_ABSENT_LABELS]
    st.html("".join(_reasons_html(rules, verdict, row) for verdict in shown))
    return shown


def _why_not_title(rules: RuleSet, n_absent: int) -> str:
    if rules.gives_one_class and len(rules.labels) > 1:
        return "Why not another class?"
    if rules.graded:
        return "Why not a higher grade?"
    if n_absent == len(rules.labels):
        return "Why not?" if n_absent == 1 else "Why no label?"
    return "Why not the other label?" if n_absent == 1 else "Why not the other labels?"


def _like_rows_text(rules: RuleSet) -> str:
    if rules.voting_kind.is_ordered:
        return "Rows like this one are the training rows that the same rule decides, or none does."
    which = "the label and the higher grades" if rules.graded else "the label"
    return f"Rows like this one are the training rows that meet exactly the same rules for {which}."


def _reasons_html(rules: RuleSet, verdict: Verdict, row: pd.DataFrame) -> str:
    """Return all that is said of one label."""
    html = f"{rule_html.chip(rules, verdict.label)} {escape(_standing_text(rules, verdict))}"
    html += _fired_rules_html(rules, verdict)
    html += _remark_html(rules, verdict, row)
    if verdict.doubt:
        html += f'<div data-testid="doubt">{escape(str(verdict.doubt))}</div>'
    return f'<div style="margin-bottom: 0.9rem; font-size: 0.92rem">{html}</div>'


def _standing_text(rules: RuleSet, verdict: Verdict) -> str:
    """Give a label's probability, and its points if the rules have any."""
    if is_measured(rules):
        probability = f"probability {verdict.probability:.0%}"
    else:
        probability = "no measured probability"
    label_place = rules.labels.index(verdict.label)
    points = sum(verdict.fired.values())
    if rules.ranks_labels:
        start = rules.starts[label_place]
        return (
            f"starts from {start} and ends with {start + points:g} points, "
            f"in place {verdict.rank} of {len(rules.labels):,}; {probability}"
        )
    if why_never := never_given(rules).get(verdict.label):
        return f"is given to no row: {why_never}; {probability}"
    if rules.voting_kind.has_points:
        standing = rule_html.points_against_pass_mark(points, rules.pass_marks[label_place])
        return f"{standing}; {probability}"
    return probability


def _fired_rules_html(rules: RuleSet, verdict: Verdict) -> str:
    """List the label's rules that the row meets, the strongest first. The weaker fold away."""
    places = sorted(verdict.fired, key=lambda place: -abs(verdict.fired[place]))
    lines = [rule_html.under_label(rules, place, verdict.label) for place in places]
    html = "".join(lines[:MOST_RULES])
    if weaker := lines[MOST_RULES:]:
        summary = f"<summary>and {counted(len(weaker), 'weaker rule')}</summary>"
        html += f"<details>{summary}{''.join(weaker)}</details>"
    if not verdict.predicted and any(map(rules.is_muted, verdict.fired.values())):
        html += rule_html.note(
            "That rule fires, but it is right less often than your cut-off asks."
        )
    return html


def _remark_html(rules: RuleSet, verdict: Verdict, row: pd.DataFrame) -> str:
    """Explain an answer that the rules which fired do not explain by themselves."""
    could_be_given = not verdict.predicted and verdict.label not in never_given(rules)
    if verdict.nearest:
        place, failed = verdict.nearest
        cause = escape(failed_conditions.text(And(tuple(failed)), rules, row))
        nearest = rule_html.under_label(rules, place, verdict.label)
        return f"{nearest}<div>This rule came closest, but fails on {cause}.</div>"
    if could_be_given and verdict.decider is not None:
        number = rules.numbers[verdict.decider]
        return rule_html.note(f"Rule {number} fires first, and does not give this label.")
    if verdict.predicted and not verdict.fired and rules.otherwise is not None:
        return rule_html.note("The row meets no rule.") + rule_html.otherwise_line(rules)
    if verdict.is_implied:
        return rule_html.note("The row has a higher grade, which implies this one.")
    if could_be_given and not verdict.fired:
        return rule_html.note("No rule gives this label.")
    return ""
