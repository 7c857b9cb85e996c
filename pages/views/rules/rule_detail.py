"""One rule: how it does, objections to it, its conditions, rows and thresholds, and its genome."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.data.columns import Level
from mlcore.evaluation.inspection import PART_NAMES, Inspection, Part
from mlcore.evaluation.rule_review import past_dates
from mlcore.evaluation.rule_review.ablation import condition_table, score_without
from mlcore.evaluation.rule_review.compared_values import subjects
from mlcore.metrics import metric_for
from mlcore.rules.display import rule_html
from mlcore.rules.display.rule_html import ListedRule
from mlcore.rules.editing import Draft
from mlcore.rules.expressions import Condition, Test, conditions
from mlcore.runs.editing.editor import RuleEditor
from mlcore.support.messages import counted
from pages.state.guiding import Notes
from pages.ui import controls, live_chart, row_table, safe_text
from pages.views.rules import edit_controls, genome_picture, objections, rule_charts

MOST_DISTRIBUTIONS = 6
MUCH_OVERLAP = 0.5


def show(editor: RuleEditor, tried: Inspection, line: ListedRule, notes: Notes | None) -> None:
    text = rule_html.marked_rule(tried.rules, line.rule, line.number)
    st.html(f'<div data-testid="selected-rule">{text}</div>')
    if (place := line.place) is None:
        which = editor.draft.version.off.index(line.number)
        edit_controls.button(editor, "Switch on", Draft.switch_on, which)
        if notes:
            st.caption(
                "If you learn again, this rule may come back, unless you object to a part of it."
            )
            objections.show(notes, tried.rules, line)
        return
    safe_text.show_notices(past_dates.warnings(tried, [place]))
    st.html(rule_html.note(_verdict(editor, tried, line, place) + edit_controls.caution(editor)))
    with st.container(horizontal=True, gap="xsmall"):
        if notes:
            objections.keep(notes, editor, place)
        edit_controls.retype(editor, place)
        edit_controls.button(editor, "Switch off", Draft.switch_off, place)
    if notes:
        objections.show(notes, tried.rules, line)
    views: dict[str, Callable[..., None]] = {
        "Conditions": partial(_conditions, editor),
        "Rows": partial(_rows, line),
        "Distributions": _distributions,
    }
    view = st.segmented_control(
        "Show",
        list(views),
        default="Conditions",
        required=True,
        label_visibility="collapsed",
        key="rule_view",
        persist_state="session",
    )
    views[view](tried, place)
    with (fold := st.expander("Genome", key="genome", on_change="rerun", type="compact")):
        if fold.open:
            genome_picture.show(line.rule)


def _verdict(editor: RuleEditor, tried: Inspection, line: ListedRule, place: int) -> str:
    part, metric = tried.parts[0], editor.metric
    figures, said = tried.votes[place, line.label], how_often_right(tried, line, part)
    if part == "test" and (n_rows := figures["train_judged"]):
        said += f" In training it was right on {figures['train_hits']:,.0f} of {n_rows:,.0f}."
    score, without = tried.score(metric, part), score_without(tried, place, metric, part)
    change = "stay at" if f"{score:.3f}" == f"{without:.3f}" else f"go from {score:.3f} to"
    said += f" Without it, {metric_for(metric, tried.target).title} would {change} {without:.3f}."
    rivals = [other for other in tried.rules.votes.get(line.label or "", ()) if other != place][:50]
    shares = tried.overlap([place, *rivals])[0, 1:]
    if len(rivals) and shares.max() >= MUCH_OVERLAP:
        number = tried.rules.numbers[rivals[shares.argmax()]]
        said += f" Rule {number} also fires on {shares.max():.0%} of its training rows."
    return said


def how_often_right(tried: Inspection, line: ListedRule, part: Part) -> str:
    """Say on how many rows a rule fires, and on how many it is right. `tried` is of its label."""
    assert line.place is not None
    figures, outcomes = tried.votes[line.place, line.label], tried.outcomes(line.place, part)
    n_rows, noun = len(outcomes.right) + len(outcomes.wrong), f"{PART_NAMES[part]} row"
    said = f"It fires {_on(tried)} {counted(n_rows, noun) if n_rows else f'no {noun}'}"
    if n_rows < figures[f"{part}_coverage"]:  # The others have an unknown label, or a weight of 0.
        said += " that can be scored"
    if not n_rows:
        return f"{said}."
    if tried.weights is not None:
        said += f", or {figures[f'{part}_judged']:,.0f} by weight"
    said += f", and is right on {figures[f'{part}_hits']:,.0f}"
    labels, are_present = tried.claim(line.rule)
    if len(line.rule.labels) > 1 or not are_present:
        when_right, _ = _claim_in_words(labels, are_present)
        said += f" (those that {when_right})"
    low, high = abs(figures[f"{part}_low"]), figures[f"{part}_high"]
    said += f". On more rows like these, expect {low:.0%} to {high:.0%}"
    if (lift := figures[f"{part}_lift"]) > 0:
        said += f"; on rows picked at random, {figures[f'{part}_precision'] / lift:.0%}"
    return f"{said}."


def _on(tried: Inspection) -> str:
    """Where the order matters, a rule's figures leave out the rows that an earlier rule took."""
    return "first on" if tried.rules.voting_kind.is_ordered else "on"


def _claim_in_words(labels: Sequence[str], are_present: bool) -> tuple[str, str]:
    """Return what is true of the rows that a rule is right about, and of the others."""
    if len(labels) == 1:
        have, lack = f"have {labels[0]}", f"don't have {labels[0]}"
        return (have, lack) if are_present else (lack, have)
    if are_present:
        return "have all its labels", "lack some of its labels"
    return "have no label", "have a label"


def outcome_counts(tried: Inspection, line: ListedRule, part: Part) -> dict[str, int]:
    """Count a rule's right, wrong and missed rows as its other figures do: by their weights."""
    assert line.place is not None
    figures, missed = tried.votes[line.place, line.label], tried.outcomes(line.place, part).missed
    n_right, n_judged = round(figures[f"{part}_hits"]), round(figures[f"{part}_judged"])
    return {
        "right": n_right,
        "wrong": n_judged - n_right,  # Rounded alone, they might not add up.
        "missed": len(missed) if tried.weights is None else round(tried.weights[missed].sum()),
    }


def _conditions(editor: RuleEditor, tried: Inspection, place: int) -> None:
    part, tests = tried.parts[0], list(conditions(tried.rules[place].body))
    if not tests:
        st.markdown("This rule has no conditions, so every row meets it.")
    table = condition_table(tried, place, editor.metric, part)
    for number, (text, dropped) in enumerate(table.iterrows()):
        right = f", {dropped.precision:.0%} right" if dropped.precision >= 0 else ""
        effect = (
            f"Without this: fires on {counted(round(dropped.judged), 'row')}{right}, "
            f"{metric_for(editor.metric, tried.target).title} {dropped.score:.3f}"
        )
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(f"{escape(str(text))}{rule_html.note(effect)}")
            _threshold(editor, place, number, tests[number])
            edit_controls.button(editor, "Drop", Draft.drop_condition, place, number)


def _threshold(editor: RuleEditor, place: int, number: int, condition: Test) -> None:
    value = condition.value

    def move(draft: Draft, new: Any) -> None:
        if new is not None:
            draft.move_threshold(
                place, number, pd.Timestamp(new) if isinstance(value, pd.Timestamp) else new
            )

    name = f"threshold_{place}_{number}"
    look: dict[str, Any] = {"label_visibility": "collapsed", "width": 150}

    def options(shown: Any) -> dict[str, Any]:
        return edit_controls.value(editor, name, shown, move) | look

    if isinstance(value, float):
        key, take = edit_controls.key(editor, name), edit_controls.setting(editor, move)
        # The step follows the first value, or going from 0.9 to 1 would make it ten times as long.
        step = st.session_state.setdefault(f"step of {key}", _last_digit(value))
        controls.number("Threshold", key, value, take, step=step, format="%g", **look)
    elif isinstance(condition, Condition) and isinstance(value, Level):
        order = next(c.categories for c in editor.rules.columns if c.name == condition.column)
        st.selectbox("Threshold", order, **options(str(value)))
    elif isinstance(value, pd.Timestamp):
        least, most = pd.Timestamp.min.date(), pd.Timestamp.max.date()
        shown = min(max(value.date(), least), most)
        wider: dict[str, Any] = options(shown) | {"width": 175}  # It has a button to clear it.
        # Starting from None, an emptied field hands over None, and not today's date.
        st.date_input("Threshold", value=None, min_value=least, max_value=most, **wider)


def _last_digit(value: float) -> float:
    """Return what a number's last digit is worth: 0.01 for 2.75, and 1 for 40."""
    digits, _, exponent = f"{value!r}".removesuffix(".0").partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def _rows(line: ListedRule, tried: Inspection, place: int) -> None:
    with st.container(horizontal=True):
        part = row_table.choose_part(tried, "rule_part")
        outcomes = tried.outcomes(place, part)._asdict()
        counts = outcome_counts(tried, line, part)
        outcome = st.segmented_control(
            "Outcome",
            list(outcomes),
            default="wrong",
            required=True,
            format_func=lambda name: f"{name.capitalize()}: {counts[name]:,}",
            label_visibility="collapsed",
            key="outcome",
        )
        when_right, when_wrong = _claim_in_words(*tried.claim(line.rule))
        on = _on(tried)
        meaning = {
            "right": f"The rule fires {on} these rows, and they {when_right}.",
            "wrong": f"The rule fires {on} these rows, but they {when_wrong}.",
            "missed": f"The rule does not fire {on} these rows, though they {when_right}.",
        }[outcome]
        if tried.weights is not None:
            n_rows = counted(len(outcomes[outcome]), "row")
            meaning += f" That is {n_rows}, or {counts[outcome]:,} by weight."
        st.html(rule_html.note(meaning))
    row_table.show(tried, outcomes[outcome], [tried.rules[place]])


def _distributions(tried: Inspection, place: int) -> None:
    rule = tried.rules[place]
    titled = {rule_charts.title_of(subject): subject for subject in subjects(rule)}
    names = list(titled)
    if len(names) > MOST_DISTRIBUTIONS:
        names = st.multiselect("Features", names, names[:3], max_selections=MOST_DISTRIBUTIONS)
    labels, _ = tried.claim(rule)
    chips = " and ".join(rule_html.chip(tried.rules, label) for label in labels)
    st.html(
        f"Training rows with {chips} are in colour, and the others in grey. Each colour adds up "
        f"to 100%. {rule_charts.KEY}"
    )
    columns = st.columns(min(2, max(1, len(names))))
    for number, name in enumerate(names):
        with columns[number % len(columns)]:
            live_chart.show(rule_charts.distribution(tried, rule, titled[name]), f"spread {number}")
