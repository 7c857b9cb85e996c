"""One rule: its conditions, its rows, its thresholds and its genome."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.data.columns import Level
from mlcore.evaluation.inspection import PART_NAMES, Inspection, subjects
from mlcore.metrics import METRICS
from mlcore.rules.editing import Draft
from mlcore.rules.expressions import Condition, Test, conditions
from mlcore.runs.editor import RuleEditor
from mlcore.support.messages import counted
from pages.ui import row_table, rule_html, style
from pages.views.rules import edit_controls, genome_picture, rule_charts

MOST_DISTRIBUTIONS = 6


def show(editor: RuleEditor, tried: Inspection, place: int) -> None:
    part = tried.parts[0]
    score, without = (
        tried.score(editor.metric, part),
        tried.score_without(place, editor.metric, part),
    )
    loss = (
        f"Without it, {METRICS[editor.metric].title} on {PART_NAMES[part]} rows would go from "
        f"{score:.3f} to {without:.3f}."
    )
    if tried.rules.voting_kind.has_points:
        (label,), is_for = tried.claim(tried.rules[place])
        loss += f" Its precision and rows judge its vote {'for' if is_for else 'against'} {label}."
    text, buttons = st.columns([4, 1], vertical_alignment="center")
    line = rule_html.rule_line(tried.rules, place)
    text.html(f'<div data-testid="selected-rule">{line}</div>{rule_html.note(loss)}')
    with buttons.container(horizontal=True, horizontal_alignment="right"):
        edit_controls.retype(editor, place)
        edit_controls.button(editor, "Switch off", Draft.switch_off, place)
    views: dict[str, Callable[..., None]] = {
        "Conditions": partial(_conditions, editor),
        "Rows": _rows,
        "Distributions": _distributions,
        "Genome": lambda *_: genome_picture.show(tried.rules[place]),
    }
    style.tabs("rule_view", views, tried, place)


def _conditions(editor: RuleEditor, tried: Inspection, place: int) -> None:
    part, tests = tried.parts[0], list(conditions(tried.rules[place].body))
    if not tests:
        st.markdown("This rule has no conditions, so every row meets it.")
    table = tried.condition_table(place, editor.metric, part)
    for number, (text, dropped) in enumerate(table.iterrows()):
        name, value, button, effect = st.columns([3, 2, 1, 6], vertical_alignment="center")
        name.text(str(text))
        with value:
            _threshold(editor, place, number, tests[number])
        with button:
            edit_controls.button(editor, "Drop", Draft.drop_condition, place, number)
        precision = f", precision {dropped.precision:.2f}" if dropped.coverage else ""
        effect.caption(
            f"If dropped: {counted(int(dropped.coverage), f'{PART_NAMES[part]} row')}{precision}, "
            f"and the model's {METRICS[editor.metric].title} is {dropped.score:.3f}."
        )


def _threshold(editor: RuleEditor, place: int, number: int, condition: Test) -> None:
    value = condition.value

    def move(draft: Draft, new: Any) -> None:
        if new is not None:
            draft.move_threshold(
                place, number, pd.Timestamp(new) if isinstance(value, pd.Timestamp) else new
            )

    def options(shown: Any) -> dict[str, Any]:
        name = f"threshold_{place}_{number}"
        return edit_controls.value(editor, name, shown, move) | {"label_visibility": "collapsed"}

    if isinstance(value, float):
        first = list(conditions(editor.layout[1][place].body))[number].value
        digits, _, exponent = f"{first!r}".removesuffix(".0").partition("e")
        step = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
        st.number_input("Threshold", step=step, format="%g", **options(value))
    elif isinstance(condition, Condition) and isinstance(value, Level):
        order = next(own.categories for own in editor.rules.columns if own.name == condition.column)
        st.selectbox("Threshold", order, **options(str(value)))
    elif isinstance(value, pd.Timestamp):
        least, most = pd.Timestamp.min.date(), pd.Timestamp.max.date()
        shown = min(max(value.date(), least), most)
        st.date_input("Threshold", min_value=least, max_value=most, **options(shown))


def _rows(tried: Inspection, place: int) -> None:
    with st.container(horizontal=True):
        part = row_table.choose_part(tried, "rule_part")
        outcomes = tried.outcomes(place, part)._asdict()
        outcome = st.segmented_control(
            "Outcome",
            list(outcomes),
            default="wrong",
            required=True,
            format_func=lambda name: f"{name.capitalize()}: {len(outcomes[name]):,}",
            label_visibility="collapsed",
            key="outcome",
        )
        st.caption(
            {
                "right": "These meet the rule, and all that it says is true of them.",
                "wrong": "These meet the rule, but what it says is not all true of them.",
                "missed": "What the rule says is true of these, but they do not meet it.",
            }[outcome]
        )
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
        f"Training rows with {chips} in colour, and the others in grey, each as a share of its "
        "kind. Dashed lines and ◆ mark what the rule compares with."
    )
    columns = st.columns(min(3, max(1, len(names))))
    for number, name in enumerate(names):
        with columns[number % len(columns)]:
            style.chart(rule_charts.distribution(tried, rule, titled[name]))
