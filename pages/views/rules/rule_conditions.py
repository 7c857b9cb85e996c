"""A rule's conditions: what each is worth, with controls to move its threshold or to drop it."""

from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.data.columns import Level
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.ablation import condition_table
from mlcore.rules.display import rule_html
from mlcore.rules.editing import Draft
from mlcore.rules.expressions import Condition, Test, conditions
from mlcore.runs.editing.editor import RuleEditor
from mlcore.support.messages import counted
from pages.ui import controls
from pages.views.rules import edit_controls
from pages.views.shared import verdict_view

# In pixels. A date's field also has a button that clears it.
FIELD_WIDTH, DATE_FIELD_WIDTH = 150, 175


def show(editor: RuleEditor, tried: Inspection, place: int) -> None:
    tests = list(conditions(tried.rules[place].body))
    if not tests:
        st.markdown("This rule has no conditions, so every row meets it.")
    without_each = condition_table(tried, place, editor.metric, tried.fairer_part)
    for index, (text, without) in enumerate(without_each.iterrows()):
        effect = f"Without this: fires on {counted(round(without.judged), 'row')}"
        if pd.notna(without.precision):
            effect += f", {without.precision:.0%} right"
        effect += f", {verdict_view.metric_title(editor)} {without.score:.3f}"
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(f"{escape(str(text))}{rule_html.note(effect)}")
            _show_threshold(editor, place, index, tests[index])
            edit_controls.button(editor, "Drop", Draft.drop_condition, place, index)


def _show_threshold(editor: RuleEditor, place: int, index: int, test: Test) -> None:
    """Show a field for the number, ordered answer or date that a test has. Others get none."""
    value = test.value
    name = f"threshold_{place}_{index}"

    def move(draft: Draft, new: Any) -> None:
        if new is None:  # The field was emptied.
            return
        if isinstance(value, pd.Timestamp):
            new = pd.Timestamp(new)
        draft.move_threshold(place, index, new)

    if isinstance(value, float):
        key = edit_controls.widget_key(editor, name)
        # The step follows the first value, or going from 0.9 to 1 would make it ten times as long.
        step = st.session_state.setdefault(f"step of {key}", _worth_of_last_digit(value))
        controls.number(
            "Threshold",
            key,
            value,
            edit_controls.on_new_value(editor, move),
            step=step,
            format="%g",
            label_visibility="collapsed",
            width=FIELD_WIDTH,
        )
    elif isinstance(test, Condition) and isinstance(value, Level):
        column = next(column for column in editor.rules.columns if column.name == test.column)
        st.selectbox(
            "Threshold",
            column.categories,
            label_visibility="collapsed",
            width=FIELD_WIDTH,
            **edit_controls.widget_options(editor, name, str(value), move),
        )
    elif isinstance(value, pd.Timestamp):
        earliest, latest = pd.Timestamp.min.date(), pd.Timestamp.max.date()
        shown = min(max(value.date(), earliest), latest)
        st.date_input(
            "Threshold",
            value=None,  # An emptied field then hands over None, and not today's date.
            min_value=earliest,
            max_value=latest,
            label_visibility="collapsed",
            width=DATE_FIELD_WIDTH,
            **edit_controls.widget_options(editor, name, shown, move),
        )


def _worth_of_last_digit(value: float) -> float:
    """Return 0.01 for 2.75, and 1 for 40."""
    mantissa, _, exponent = repr(value).removesuffix(".0").partition("e")
    _, _, decimals = mantissa.partition(".")
    return 10.0 ** (int(exponent or 0) - len(decimals))
