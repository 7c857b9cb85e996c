"""Charts with a row for each label, and grids with a cell for each pair of labels."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from pages.ui import safe_text


def rows(title: str, labels: list[str], tallest: int) -> go.Figure:
    """Return an empty chart with a row for each label, whose value is the label's `chart_text`."""
    return go.Figure().update_layout(
        title={"text": title, "font_size": 13, "x": 0, "xref": "paper"},
        height=min(tallest, 170 + 44 * len(labels)),
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        showlegend=False,
        dragmode=False,
        yaxis=_label_axis(labels) | {"range": (len(labels) - 0.5, -0.5)},
    )


def add_pairs(
    figure: go.Figure, labels: list[str], values: NDArray, texts: NDArray, **heatmap: Any
) -> go.Figure:
    """Fill a `rows` with a cell for each pair of labels."""
    names = [safe_text.chart_text(name) for name in labels]
    apart = ~np.eye(len(names), dtype=bool)
    down, across = np.nonzero(apart & (texts != ""))
    cells = {"xgap": 2, "ygap": 2, "showscale": False, "hoverongaps": False}
    figure.add_heatmap(z=np.where(apart, values, np.nan), x=names, y=names, **cells, **heatmap)
    # Unlike a heatmap's own text, this takes the theme's colour.
    figure.add_scatter(
        x=[names[place] for place in across],
        y=[names[place] for place in down],
        text=texts[down, across],
        mode="text",
        textfont_size=11,
        hoverinfo="skip",
    )
    return figure.update_xaxes(_label_axis(labels), range=(-0.5, len(labels) - 0.5))


def _label_axis(labels: list[str]) -> dict[str, Any]:
    names, short = ([*map(text, labels)] for text in (safe_text.chart_text, safe_text.tick_text))
    return {"type": "category", "tickvals": names, "ticktext": short, "showgrid": False}
