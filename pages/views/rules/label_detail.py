"""One label: how well it is predicted, what more precision would cost, and the rows it misses."""

import math

import pandas as pd
import streamlit as st

from mlcore.evaluation.decisions import trade_offs
from mlcore.evaluation.inspection import PART_NAMES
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

HEIGHT = 240


def show(editor: RuleEditor, label: str, notes: Notes | None) -> None:
    tried, rules, part = editor.current, editor.rules, editor.current.parts[0]
    tp, fp, fn = map(round, tried.label_counts[label])
    st.html(
        f'<div data-testid="selected-label">{rule_html.chip(rules, label)} is given to '
        f"{counted(tp + fp, f'{PART_NAMES[part]} row')}: {tp:,} rightly, and {fp:,} wrongly. "
        f"It is missed in {fn:,}.</div>"
    )
    if notes and tp + fn and notes.can_obey(promise_line(label, "precision", 0.5)):
        _trade_off(editor, label, notes, tp / max(1, tp + fp), tp / (tp + fn))
    uncovered = tried.uncovered(label, part)
    title = f"Rows that have the label, but that none of its rules fires on: {len(uncovered):,}"
    with (fold := st.expander(title, key="uncovered", on_change="rerun", type="compact")):
        if fold.open:
            row_table.show(tried, uncovered, [rules[place] for place in rules.votes[label]])


def _trade_off(
    editor: RuleEditor, label: str, notes: Notes, precision: float, recall: float
) -> None:
    tried = editor.current
    if tried.rules.voting_kind.has_points:
        curve = trade_offs.by_points(tried, label)
    else:
        rule_sets = notes.run.history.trade_offs(editor.generation, label)
        curve = trade_offs.by_rules(tried, label, rule_sets)
    if len(curve) < 2:
        return
    wishes: list[tuple[PromiseMeasure, float]] = [
        # No number of rows could promise to be always right.
        ("precision", _down(hits / (rows + 1)))
        if share > precision or not recall
        else ("recall", _down(found))
        for hits, rows, share, found in curve.itertuples(index=False)
    ]
    n_rows = round(sum(tried.label_counts[label][::2]))
    rows = counted(n_rows, f"{PART_NAMES[tried.parts[0]]} row")
    chart = _chart(curve, wishes, precision, recall)
    chart["layout"]["meta"]["caption"] = chart_names.caption(f"{label}, which is on {rows}.")
    clicked = live_chart.show(chart, "trade_off", clickable=True)
    st.caption(
        "Being right more often means finding fewer. Click a point to ask for it, and learn again. "
        f"The points rest on {rows} with this label, so the result will differ somewhat."
    )
    if isinstance(clicked, int) and clicked in range(len(wishes)):
        # A cost or a limit on flags is a fact of the user's work, which no click takes back.
        replaced = {(label, "precision"), (label, "recall")}
        others = [
            old.line for old in notes.guidance.promises if (old.label, old.measure) in replaced
        ]
        guiding.add(session.visit(), notes.run, promise_line(label, *wishes[clicked]), others)
        st.rerun()


def _down(share: float) -> float:
    return max(0.01, math.floor(100 * share) / 100)


def _chart(
    curve: pd.DataFrame, wishes: list[tuple[PromiseMeasure, float]], precision: float, recall: float
) -> Figure:
    choices = (
        {"x": curve.recall.tolist(), "y": curve.precision.tolist(), "mode": "lines+markers"}
        | {"customdata": list(range(len(curve))), "marker": {"size": 8}}
        | {"text": [f"{measure} {share:g}" for measure, share in wishes]}
        | {"line": {"color": style.HELD_OUT, "width": 1}}
        | {"hovertemplate": "%{y:.0%} right, finds %{x:.0%}<br>Ask for %{text}<extra></extra>"}
    )
    now = (
        {"x": [recall], "y": [precision], "mode": "markers+text", "text": ["now"]}
        | {"marker": {"size": 13, "symbol": "diamond", "color": PALETTE[5]}}
        | {"textposition": "top right", "hoverinfo": "skip", "cliponaxis": False}
    )
    shares = {"tickformat": ".0%", "range": (0, 1.05), "fixedrange": True}
    return live_chart.figure(
        [choices, now],
        HEIGHT,
        top=8,
        narrow=0,
        xaxis=axis("recall: how many it finds", **shares),
        yaxis=axis("precision: how often right", **shares),
        hovermode="closest",
    )
