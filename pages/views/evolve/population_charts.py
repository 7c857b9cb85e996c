"""The Population tab's other charts: a generation's rules, the model's size, and each label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.runs.jobs.history import Look
from mlcore.runs.jobs.run import Run
from mlcore.support.colours import PALETTE
from mlcore.support.messages import counted
from pages.state import run_control, session
from pages.ui import live_chart, safe_text, style
from pages.ui.live_chart import Figure, axis, figure, heading
from pages.views.shared import run_charts

HEIGHT = 300
MOST_LABELS = 16
LABEL_HEIGHT, AROUND_LABELS = 24, 90


def show(run: Run, look: Look, generation: int) -> None:
    left, right = st.columns(2)
    with left:
        live_chart.show(_distinct_rules(run, generation), "population")
    with right:
        previous = run_control.previous_record(session.visit())
        viewed = None if run.is_active else generation
        live_chart.show(run_charts.size(run.record, HEIGHT, previous, viewed), "size")
    place = st.container()
    labels = _chosen_labels(run, look)
    with place:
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
    censuses = run.history.censuses.copy()
    shown = max((kept for kept in censuses if kept <= generation), default=None)
    precision, recall, winner = np.zeros((3, 0)) if shown is None else censuses[shown].astype(float)
    keys = (("other rules", style.BASELINE), ("token winners", PALETTE[5]))
    traces = [
        {
            "x": recall[winner == won].round(3).tolist(),
            "y": precision[winner == won].round(3).tolist(),
            "name": name,
            "mode": "markers",
            "marker": {"color": colour, "size": 9 if won else 6, "opacity": 0.85 if won else 0.45},
            "hovertemplate": "precision %{y}, recall %{x}<extra></extra>",
        }
        for won, (name, colour) in enumerate(keys)
    ]
    return figure(
        traces,
        HEIGHT,
        narrow=0,
        annotations=[heading(f"The distinct rules of generation {shown or 0}", keys[::-1], 0, 1)],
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
        xaxis=axis("generation", showgrid=False),
        yaxis=axis(
            autorange="reversed",
            showgrid=False,
            tickvals=list(range(len(labels))),
            ticktext=[safe_text.tick_text(label) for label in labels],
        ),
    )
