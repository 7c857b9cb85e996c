"""Which labels go together: over the whole set, and given the features."""

import plotly.graph_objects as go
import streamlit as st

from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.evaluation.dependence import WEAKEST_LINK, Dependence, label_dependence
from mlcore.support.errors import DataError
from pages.ui import lesson_links, style
from pages.views.data import label_grid, overview

_SHADES = [
    (0, "rgba(230, 130, 0, 0.85)"),
    (0.45, "rgba(230, 130, 0, 0.1)"),
    (0.5, "rgba(140, 140, 140, 0.06)"),
    (0.55, "rgba(40, 130, 200, 0.1)"),
    (1, "rgba(40, 130, 200, 0.85)"),
]
_METHOD = (
    "**Over the whole set** is the correlation of two labels: blue if they come together, orange "
    "if they avoid each other.\n\n**Given the features** is the correlation of their errors under "
    "two quick models, on rows that these did not see. A link that fades here came from the "
    "features. What the models miss can leave a link that a better one would explain.\n\n"
    f"A link is clear, and shows its number, if it is at least {WEAKEST_LINK} in size and unlikely "
    "to be chance. Measured on {rows:,} rows."
)


def show(data: Dataset) -> None:
    answer = st.container()
    labels = overview.pick_labels(statistics.label_frequencies(data), "linked")
    with answer:
        try:
            found = _measured(data, labels)
        except DataError as error:
            st.markdown(str(error))
        else:
            method = _METHOD.format(rows=found.n_rows)
            st.markdown(found.advice, help=method + lesson_links.link("losses"))
            style.chart(_chart(found, labels))


def _measured(data: Dataset, labels: list[str]) -> Dependence:
    subject, found = st.session_state.get("dependence", (None, None))
    if subject != (data, labels):
        with st.spinner("Measuring…"):
            found = label_dependence(data, labels)
        st.session_state.dependence = (data, labels), found
    return found


def _chart(found: Dependence, labels: list[str]) -> go.Figure:
    figure, hover = go.Figure(), "%{y} and %{x}: %{z:.2f}<extra></extra>"
    for axis, (values, clear) in {"x": found.overall, "x2": found.given_features}.items():
        texts = values.map(lambda value: f"{value:.2f}".replace("0.", ".")).where(clear, "")
        label_grid.add(figure, axis, values, texts, coloraxis="coloraxis", hovertemplate=hover)
    figure.update_traces(textfont_size=11, selector={"mode": "text"})
    bar = {
        "thickness": 10,
        "tickvals": (-0.9, 0, 0.9),
        "ticktext": ("apart", "no link", "together"),
    }
    figure.update_coloraxes(colorscale=_SHADES, cmin=-1, cmax=1, colorbar=bar)
    panels = {"Over the whole set": (0, 0.48), "Given the features": (0.52, 1)}
    return label_grid.lay_out(figure, labels, panels, 310)
