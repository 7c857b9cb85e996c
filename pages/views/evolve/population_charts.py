"""The Population tab's other charts: a generation's rules, the model's size, and each label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.runs.jobs.history import Look
from mlcore.runs.jobs.run import Run
from mlcore.support.colours import PALETTE
from mlcore.support.messages import counted
from pages.state import run_control, session
from pages.ui import live_chart, safe_text, style
from pages.ui.live_chart import Figure, axis, figure, heading, whole_ticks
from pages.views.shared import run_charts

# In pixels.
HEIGHT = 300
LABEL_HEIGHT = 24
AROUND_LABELS = 90  # The heading and the axis of the chart of labels.
MOST_LABELS = 16  # So many rows fit on a laptop's screen.


def show(run: Run, look: Look, generation: int) -> None:
    left, right = st.columns(2)
    with left:
        live_chart.show(_distinct_rules(run, generation), "population")
    with right:
        previous = run_control.previous_record(session.visit())
        viewed = None if run.is_active else generation
        live_chart.show(run_charts.size(run.record, HEIGHT, previous, viewed), "size")
    above_picker = st.container()
    labels = _chosen_labels(run, look)
    with above_picker:
        live_chart.show(label_scores(run, labels), "label_scores")


def _chosen_labels(run: Run, look: Look) -> list[str]:
    commonest_first = np.argsort(-look.tried.truth.sum(axis=0), kind="stable")
    labels = list(run.subject.data.Y.columns[commonest_first])
    if len(labels) <= MOST_LABELS:
        return labels
    picked = st.multiselect(
        "Labels to show",
        labels,
        max_selections=MOST_LABELS,
        placeholder=f"Shown: {MOST_LABELS} of {counted(len(labels), 'label')}, from the "
        "commonest to the rarest. Choose others here.",
        label_visibility="collapsed",
    )
    evenly_spread = np.linspace(0, len(labels) - 1, MOST_LABELS).round().astype(int)
    return picked or [labels[place] for place in evenly_spread]


def _distinct_rules(run: Run, generation: int) -> Figure:
    """Draw a generation's rules by precision and recall, each on the labels it is fittest for."""
    censuses = run.history.censuses.copy()  # The run's thread may add one meanwhile.
    shown = max((kept for kept in censuses if kept <= generation), default=None)
    # Shape (3, n_rules).
    census = np.zeros((3, 0)) if shown is None else censuses[shown].astype(float)
    precision, recall, is_winner = census

    def dots(name: str, rules: np.ndarray, marker: dict[str, Any]) -> dict[str, Any]:
        return {
            "name": name,
            "x": recall[rules].round(3).tolist(),
            "y": precision[rules].round(3).tolist(),
            "mode": "markers",
            "marker": marker,
            "hovertemplate": "precision %{y}, recall %{x}<extra></extra>",
        }

    traces = [
        dots("other rules", is_winner == 0, {"color": style.BASELINE, "size": 6, "opacity": 0.45}),
        dots("token winners", is_winner == 1, {"color": PALETTE[5], "size": 9, "opacity": 0.85}),
    ]
    keys = [(trace["name"], trace["marker"]["color"]) for trace in reversed(traces)]
    return figure(
        traces,
        HEIGHT,
        narrow=0,
        annotations=[heading(f"The distinct rules of generation {shown or 0}", keys, 0, 1)],
        xaxis=axis("recall", range=(-0.03, 1.03)),
        yaxis=axis("precision", range=(-0.03, 1.03)),
    )


def label_scores(run: Run, labels: Sequence[str]) -> Figure:
    """Draw some labels' F1 over the run. A generation that was not scored stays blank."""
    label_f1 = run.history.label_f1.copy()
    places = run.subject.data.Y.columns.get_indexer(pd.Index(labels))
    generations = list(range(run.record.generation + 1))
    scores = [
        [round(float(label_f1[n][place]), 2) if n in label_f1 else None for n in generations]
        for place in places
    ]
    trace = {
        "type": "heatmap",
        "name": "F1",
        "x": generations,
        "z": scores,
        "zmin": 0,
        "zmax": 1,
        "colorscale": list(enumerate(style.SHADES)),
        "colorbar": {"thickness": 10, "title": {"text": "F1"}},
        "hovertemplate": "%{y}, generation %{x}: F1 %{z}<extra></extra>",
        "hoverongaps": False,
        "ygap": 1,
    }
    n_labels = run.subject.data.Y.shape[1]
    shown = f"{len(labels)} of {n_labels:,} labels are shown." if len(labels) < n_labels else ""
    return figure(
        [trace],
        AROUND_LABELS + LABEL_HEIGHT * max(3, len(labels)),
        top=28,
        narrow=0,
        meta={"caption": shown},
        annotations=[heading("Each label's F1 on the training rows", (), 0, 1)],
        xaxis=axis("generation", showgrid=False, **whole_ticks(run.record.generation)),
        yaxis=axis(
            autorange="reversed",
            showgrid=False,
            tickvals=list(range(len(labels))),
            ticktext=[safe_text.tick_text(label) for label in labels],
        ),
    )
