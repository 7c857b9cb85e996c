"""Which labels go together: over the whole set, and given the features."""

import numpy as np
import streamlit as st

from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.evaluation.dependence import label_dependence
from mlcore.evaluation.dependence.links import WEAKEST_LINK, Dependence, Links
from mlcore.support.errors import DataError
from pages.ui import lesson_links, live_chart
from pages.ui.live_chart import Figure
from pages.views.data import label_grid, overview

_SHADES = [
    (0, "rgba(230, 130, 0, 0.85)"),
    (0.45, "rgba(230, 130, 0, 0.1)"),
    (0.5, "rgba(140, 140, 140, 0.06)"),
    (0.55, "rgba(40, 130, 200, 0.1)"),
    (1, "rgba(40, 130, 200, 0.85)"),
]
_KEY = '<span style="color:#2882C8">■</span> together   <span style="color:#E68200">■</span> apart'
_CAPTION = "How labels are correlated. A cell has a number if its link is clear."
_METHOD = (
    "**Over the whole set** is the correlation of two labels: blue if they come together, orange "
    "if they avoid each other.\n\n**Given the features** is the correlation of their errors under "
    "two quick models, on held-out rows. If a link fades here, the features explain it. A link "
    "that stays may only mean that those models are too simple.\n\n"
    f"A cell shows its number if the correlation is at least {WEAKEST_LINK} in size and unlikely "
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
                    live_chart.show(_chart(title, links, labels), title)


def _measured(data: Dataset, labels: list[str]) -> Dependence:
    """Measure the dependence, unless this tab has just done so for the same data and labels."""
    measured_on, found = st.session_state.get("dependence", (None, None))
    if measured_on != (data, labels):
        with st.spinner("Measuring…"):
            found = label_dependence(data, labels)
        st.session_state.dependence = (data, labels), found
    return found


def _chart(title: str, links: Links, labels: list[str]) -> Figure:
    values = links.correlation.to_numpy()
    is_clear = np.asarray(links.clear)
    texts = np.char.replace(np.char.mod("%.2f", values), "0.", ".")  # A cell has little room.
    chart = label_grid.pairs(
        title,
        labels,
        {"correlation": values, "clear link": is_clear},
        np.where(is_clear, texts, ""),
        zmin=-1,
        zmax=1,
        colorscale=_SHADES,
        hovertemplate="%{text}: %{z:.2f}<extra></extra>",
    )
    layout = chart["layout"]
    layout["title"]["subtitle"] = {"text": _KEY, "font": {"size": 12}}
    layout["margin"]["t"] = 48
    layout["meta"] |= {"file_name": f"label correlation {title}", "caption": _CAPTION}
    return chart
