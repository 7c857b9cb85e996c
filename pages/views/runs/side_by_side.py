"""Runs side by side: their curves, their settings, their sizes and their rules."""

from collections import Counter
from collections.abc import Mapping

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
from pages.ui.live_chart import axis, figure, heading
from pages.views.shared import run_charts

MOST_RUNS = len(PALETTE)
HEIGHT, AROUND_CHART = 270, 640
"""The chart's least height, and how much of the window's it leaves for the rest of the page."""

Runs = Mapping[str, Record]
"""By id."""


def show(runs: Runs, metric: str) -> None:
    notices = [f"The first {MOST_RUNS} runs are compared."] * (len(runs) > MOST_RUNS)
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
    counts = Counter(record.name for record in runs.values())
    return [r.name + f" [{key[:6]}]" * (counts[r.name] > 1) for key, r in runs.items()]


def _scores(runs: Runs, metric: str) -> None:
    is_held_out = all(f"test_{metric}" in own.figures for own in runs.values())
    part: Part = "test" if is_held_out else "train"
    column, traces = f"{part}_{metric}", []
    for record, name, colour in zip(runs.values(), _names(runs), PALETTE, strict=False):
        model = record.figures
        own = {
            "name": safe_text.tick_text(name, 30),
            "legendgroup": colour,
            "line": {"color": colour},
        }
        traces += [
            own | run_charts.curve(record, column),
            own
            | {
                "x": [model.get("conditions")],
                "y": [model.get(column)],
                "xaxis": "x2",
                "yaxis": "y2",
            }
            | {"mode": "markers", "marker": {"size": 14, "opacity": 0.8}, "showlegend": False},
        ]
    target = common_target(record.target for record in runs.values())
    title = f"{metric_for(metric, target).title} on {PART_NAMES[part]} rows"
    chart = figure(
        traces,
        HEIGHT,
        top=24,
        showlegend=True,
        annotations=[heading(title, (), 0, 1), heading("Each model as it stands", (), 0.62, 1)],
        xaxis=axis("generation", domain=(0, 0.55)),
        yaxis=axis(hoverformat=".3f"),
        xaxis2=axis("conditions", domain=(0.62, 1), anchor="y2", rangemode="tozero"),
        yaxis2=axis(anchor="x2", matches="y", hoverformat=".3f"),
    )
    chart["layout"]["meta"]["around"] = AROUND_CHART
    live_chart.show(chart, "compared")


def _settings(runs: Runs) -> None:
    columns = {
        name: {"Data": record.data_name}
        | {
            parameters.DECLARED[n].title: parameters.value_text(v, n)
            for n, v in parameters.ChosenSettings.of_model(record).items()
        }
        | {"Changes in mid-run": run_charts.changes_text(record)}
        for name, record in zip(_names(runs), runs.values(), strict=True)
    }
    table = pd.DataFrame(columns)
    if (differing := table[table.nunique(axis=1) > 1]).empty:
        st.markdown("These runs have the same settings.")
    else:
        st.dataframe(differing)


def _rules(runs: Runs) -> None:
    visit = session.visit()
    try:
        table = recurring_rules([visit.gate.model_of(key).rules for key in runs])
    except DataError as error:
        safe_text.show_error(error)
        return
    n_common = (table["count"] == len(runs)).sum()
    st.markdown(
        f"**{n_common:,}** of {len(table):,} rules are in all of these runs. :gray[Each label of a "
        "rule counts by itself, and rules that differ only in their thresholds count as one.]"
    )
    has = pd.DataFrame(
        [[n in own for n in range(len(runs))] for own in table.sets], None, _names(runs)
    )
    style.tall_table("common", has.set_axis(table.rule.rename(None)))
