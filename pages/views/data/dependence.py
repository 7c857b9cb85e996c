"""Which labels go together: over the whole set, and given the features."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.evaluation.dependence import WEAKEST_LINK, Dependence, label_dependence
from mlcore.support.errors import DataError
from pages.ui import lesson_links, safe_text, style
from pages.views.data import overview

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
    names, figure = [safe_text.chart_text(name) for name in labels], go.Figure()
    for axis, links in (("x", found.overall), ("x2", found.given_features)):
        values = links.correlation.to_numpy()
        figure.add_heatmap(
            z=np.where(np.eye(len(names)), np.nan, values),
            x=names,
            y=names,
            xaxis=axis,
            coloraxis="coloraxis",
            xgap=2,
            ygap=2,
            hoverongaps=False,
            hovertemplate="%{y} and %{x}: %{z:.2f}<extra></extra>",
        )
        down, across = np.nonzero(links.clear.to_numpy())
        figure.add_scatter(
            x=[names[place] for place in across],
            y=[names[place] for place in down],
            text=[f"{value:.2f}".replace("0.", ".") for value in values[down, across]],
            xaxis=axis,
            mode="text",
            textfont_size=11,
            hoverinfo="skip",
        )
    ticks, last = overview.label_axis(labels), len(names) - 0.5
    figure.update_layout(
        height=min(310, 170 + 44 * len(names)),
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        showlegend=False,
        dragmode=False,
        coloraxis={
            "colorscale": _SHADES,
            "cmin": -1,
            "cmax": 1,
            "colorbar": {
                "thickness": 10,
                "tickvals": (-0.9, 0, 0.9),
                "ticktext": ("apart", "no link", "together"),
            },
        },
        xaxis={"domain": (0, 0.48), "range": (-0.5, last), **ticks},
        xaxis2={"domain": (0.52, 1), "anchor": "y", "range": (-0.5, last), **ticks},
        yaxis={"range": (last, -0.5), **ticks},
    )
    overview.add_title(figure, "Over the whole set", 0)
    overview.add_title(figure, "Given the features", 0.52)
    return figure
