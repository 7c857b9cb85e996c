"""Runs side by side: their curves, their settings, their sizes and their rules."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Part
from mlcore.evaluation.rule_review.rule_stability import recurring_rules
from mlcore.metrics import common_target, metric_for
from mlcore.runs.record import Record
from mlcore.support.colours import PALETTE
from mlcore.support.errors import DataError
from pages.state import parameters, session
from pages.ui import live_chart, safe_text, style
from pages.ui.live_chart import Figure, axis, figure, heading, whole_ticks
from pages.views.shared import run_charts

MOST_RUNS = len(PALETTE)  # Each needs a colour.
# In pixels: the chart's least height, and what the rest of the page takes of the window's.
HEIGHT = 270
AROUND_CHART = 640
_NAME_WIDTH = 30  # In characters, in the legend.

Runs = Mapping[str, Record]
"""By id."""


def show(runs: Runs, metric: str) -> None:
    notices = []
    if len(runs) > MOST_RUNS:
        notices.append(f"The first {MOST_RUNS} runs are compared.")
        runs = dict(list(runs.items())[:MOST_RUNS])
    if len({record.rows_checksum for record in runs.values()}) > 1:
        notices.append(
            "These runs learned from different rows, so their scores are not like for like."
        )
    safe_text.show_notices(notices)
    if len(runs) == 1:
        _scores(runs, metric)
        return
    views = {
        "Scores": lambda: _scores(runs, metric),
        "Settings that differ": lambda: _settings(runs),
        "Rules in common": lambda: _rules(runs),
    }
    style.tabs("runs_view", views)


def _names(runs: Runs) -> list[str]:
    """Return the runs' names. One that several have is followed by the start of the run's id."""
    n_named = Counter(record.name for record in runs.values())
    return [
        record.name if n_named[record.name] == 1 else f"{record.name} [{run_id[:6]}]"
        for run_id, record in runs.items()
    ]


def _scores(runs: Runs, metric: str) -> None:
    live_chart.show(scores_chart(runs, metric), "compared")


def scores_chart(runs: Runs, metric: str) -> Figure:
    """Draw each run's score over the generations, and beside that its model's score by its size."""
    all_hold_out = all(f"test_{metric}" in record.figures for record in runs.values())
    part: Part = "test" if all_hold_out else "train"
    column = f"{part}_{metric}"
    traces = []
    for record, name, colour in zip(runs.values(), _names(runs), PALETTE, strict=False):
        look = {
            "name": safe_text.tick_text(name, _NAME_WIDTH),
            "legendgroup": colour,
            "line": {"color": colour},
        }
        # Nothing scores the missing generations on this page, and loose dots of several runs are
        # hard to follow. So a line joins them, and the dots say which were scored.
        traces.append(look | run_charts.curve(record, column) | {"connectgaps": True})
        traces.append(look | _model_point(record, column))

    target = common_target(record.target for record in runs.values())
    title = f"{metric_for(metric, target).title} on {PART_NAMES[part]} rows"
    last_generation = max(record.generation for record in runs.values())
    most_conditions = max(record.figures.get("conditions") or 0 for record in runs.values())
    right_panel = 0.62  # Where it begins, as a share of the width.
    return figure(
        traces,
        HEIGHT,
        top=24,
        showlegend=True,
        meta={"around": AROUND_CHART},
        annotations=[heading(title, (), 0, 1), heading("Score against size", (), right_panel, 1)],
        xaxis=axis("generation", domain=(0, 0.55), **whole_ticks(last_generation)),
        yaxis=axis(hoverformat=".3f"),
        xaxis2=axis(
            "conditions",
            domain=(right_panel, 1),
            anchor="y2",
            rangemode="tozero",
            **whole_ticks(most_conditions),
        ),
        yaxis2=axis(anchor="x2", matches="y", hoverformat=".3f"),
    )


def _model_point(record: Record, column: str) -> dict[str, Any]:
    """Return the dot of a run's model, at its chosen size and with its edits."""
    return {
        "x": [record.figures.get("conditions")],
        "y": [record.figures.get(column)],
        "xaxis": "x2",
        "yaxis": "y2",
        "mode": "markers",
        "marker": {"size": 14, "opacity": 0.8},
        "showlegend": False,
    }


def _settings(runs: Runs) -> None:
    columns = zip(_names(runs), map(_settings_texts, runs.values()), strict=True)
    table = pd.DataFrame(dict(columns))
    differing = table[table.nunique(axis=1) > 1]
    if differing.empty:
        st.markdown("These runs have the same settings.")
    else:
        st.dataframe(differing)


def _settings_texts(record: Record) -> dict[str, str]:
    texts = {"Data": record.data_name}
    for name, value in parameters.ChosenSettings.of_model(record).items():
        texts[parameters.DECLARED[name].title] = parameters.value_text(value, name)
    texts["Changes in mid-run"] = run_charts.changes_text(record)
    return texts


def _rules(runs: Runs) -> None:
    gate = session.visit().gate
    try:
        table = recurring_rules([gate.model_of(run_id).rules for run_id in runs])
    except DataError as error:
        safe_text.show_error(error)
        return
    n_common = (table["count"] == len(runs)).sum()
    st.markdown(
        f"**{n_common:,}** of {len(table):,} rules are in all of these runs. :gray[Each label of a "
        "rule counts by itself, and rules that differ only in their thresholds count as one.]"
    )
    is_in_run = pd.DataFrame(
        [[place in places for place in range(len(runs))] for places in table["sets"]],
        index=pd.Index(table["rule"].rename(None)),
        columns=_names(runs),
    )
    style.tall_table("common", is_in_run)
