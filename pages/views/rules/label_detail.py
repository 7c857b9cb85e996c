"""One label: how well it is predicted, what more precision would cost, and the rows it misses."""

import pandas as pd
import streamlit as st

from mlcore.evaluation.decisions import promises, trade_offs
from mlcore.evaluation.inspection import PART_NAMES
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.rules.display import rule_html
from mlcore.rules.guidance.statements import PromiseMeasure
from mlcore.rules.guidance.text import promise_line
from mlcore.runs.editing.editor import RuleEditor
from mlcore.support.colours import PALETTE
from mlcore.support.messages import counted
from pages.state import guiding, session
from pages.state.guiding import Notes
from pages.ui import chart_names, live_chart, row_table, style
from pages.ui.live_chart import Figure, axis

HEIGHT = 240  # In pixels.


def show(editor: RuleEditor, label: str, notes: Notes | None) -> None:
    tried, rules = editor.current, editor.rules
    part = tried.fairer_part
    n_right, n_wrong, n_missed = map(round, tried.label_counts[label])
    given_rows = counted(n_right + n_wrong, f"{PART_NAMES[part]} row")
    st.html(
        f'<div data-testid="selected-label">{rule_html.chip(rules, label)} is given to '
        f"{given_rows}: {n_right:,} rightly, and {n_wrong:,} wrongly. "
        f"It is missed in {n_missed:,}.</div>"
    )
    takes_promises = notes is not None and notes.can_obey(promise_line(label, "precision", 0.5))
    if notes and takes_promises and n_right + n_missed:
        _show_trade_off(editor, label, notes)

    uncovered = tried.uncovered(label, part)
    title = f"Rows that have the label, but that none of its rules fires on: {len(uncovered):,}"
    fold = st.expander(title, key="uncovered", on_change="rerun", type="compact")
    if fold.open:
        with fold:
            row_table.show(tried, uncovered, [rules[place] for place in rules.votes[label]])


def _show_trade_off(editor: RuleEditor, label: str, notes: Notes) -> None:
    """Chart precision against recall. A click on a point adds it to the guidance."""
    tried = editor.current
    if tried.rules.voting_kind.has_points:
        curve = trade_offs.by_points(tried, label)
    else:
        rule_sets = notes.run.history.trade_offs(editor.generation, label)
        curve = trade_offs.by_rules(tried, label, rule_sets)
    if len(curve) < 2:
        return
    part = tried.fairer_part
    counts = tried.counts(part, label)
    wishes = promises.to_reach(curve, counts)
    rows = counted(round(counts.recall.tries), f"{PART_NAMES[part]} row")
    chart = _trade_off_chart(curve, wishes, counts)
    chart["layout"]["meta"]["caption"] = chart_names.caption(f"{label}, which is on {rows}.")
    clicked = live_chart.show(chart, "trade_off", clickable=True)
    st.caption(
        "Being right more often means finding fewer. Click a point to ask for it, and learn again. "
        f"The points rest on {rows} with this label, so the result will differ somewhat."
    )
    if isinstance(clicked, int) and 0 <= clicked < len(wishes):
        # A cost or a limit on flags is a fact of the user's work, so a click leaves those alone.
        replaced_lines = [
            promise.line
            for promise in notes.guidance.promises
            if promise.label == label and promise.measure in ("precision", "recall")
        ]
        new_line = promise_line(label, *wishes[clicked])
        guiding.add(session.visit(), notes.run, new_line, replaced_lines)
        st.rerun()


def _trade_off_chart(
    curve: pd.DataFrame, wishes: list[tuple[PromiseMeasure, float]], now: RowCounts
) -> Figure:
    choices = {
        "x": curve.recall.tolist(),
        "y": curve.precision.tolist(),
        "mode": "lines+markers",
        "marker": {"size": 8},
        "line": {"color": style.HELD_OUT, "width": 1},
        "customdata": list(range(len(curve))),  # What a click hands back.
        "text": [f"{measure} {share:g}" for measure, share in wishes],
        "hovertemplate": "%{y:.0%} right, finds %{x:.0%}<br>Ask for %{text}<extra></extra>",
    }
    present_rules = {
        "x": [now.recall.value],
        "y": [now.precision.value if now.precision.tries else 0.0],
        "mode": "markers+text",
        "marker": {"size": 13, "symbol": "diamond", "color": PALETTE[5]},
        "text": ["now"],
        "textposition": "top right",
        "hoverinfo": "skip",
        "cliponaxis": False,
    }
    percent_axis = {"tickformat": ".0%", "range": (0, 1.05), "fixedrange": True}
    return live_chart.figure(
        [choices, present_rules],
        HEIGHT,
        top=8,
        narrow=0,
        xaxis=axis("recall: how many it finds", **percent_axis),
        yaxis=axis("precision: how often right", **percent_axis),
        hovermode="closest",
    )
