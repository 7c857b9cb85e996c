"""Which labels go together: over the whole set, and given the features."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.evaluation.dependence import WEAKEST_LINK, Dependence, Links, label_dependence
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
_KEY = '<span style="color:#2882C8">■</span> together   <span style="color:#E68200">■</span> apart'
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
            charts = {
                "Over the whole set": found.overall,
                "Given the features": found.given_features,
            }
            for column, (title, links) in zip(st.columns(2), charts.items(), strict=True):
                with column:
                    style.chart(_chart(title, links, labels))


def _measured(data: Dataset, labels: list[str]) -> Dependence:
    subject, found = st.session_state.get("dependence", (None, None))
    if subject != (data, labels):
        with st.spinner("Measuring…"):
            found = label_dependence(data, labels)
        st.session_state.dependence = (data, labels), found
    return found


def _chart(title: str, links: Links, labels: list[str]) -> go.Figure:
    values = links.correlation.to_numpy()
    texts = np.char.replace(np.char.mod("%.2f", values), "0.", ".")
    figure = label_grid.rows(title, labels, 325)
    figure.update_layout(title_subtitle={"text": _KEY, "font_size": 12}, margin_t=54)
    return label_grid.add_pairs(
        figure,
        labels,
        values,
        np.where(links.clear, texts, ""),
        zmin=-1,
        zmax=1,
        colorscale=_SHADES,
        hovertemplate="%{y} and %{x}: %{z:.2f}<extra></extra>",
    )
