"""Charts of two panels that share a row for each label, with a grid of pairs in one or both."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pages.ui import safe_text
from pages.ui.live_chart import heading


def add(
    figure: go.Figure, axis: str, values: pd.DataFrame, texts: pd.DataFrame, **look: Any
) -> None:
    """Shade and caption each pair of different labels."""
    names, apart = [*map(safe_text.chart_text, values)], ~np.eye(len(values), dtype=bool)
    look |= {"xgap": 2, "ygap": 2, "hoverongaps": False}
    figure.add_heatmap(z=np.where(apart, values, np.nan), x=names, y=names, xaxis=axis, **look)
    down, across = np.nonzero(apart & (texts.to_numpy() != ""))
    # Unlike a heatmap's own text, this takes the theme's colour.
    figure.add_scatter(
        x=[names[place] for place in across],
        y=[names[place] for place in down],
        text=texts.to_numpy()[down, across].tolist(),
        xaxis=axis,
        mode="text",
        hoverinfo="skip",
    )


def lay_out(
    figure: go.Figure, labels: list[str], panels: dict[str, Any], tallest: int
) -> go.Figure:
    """`panels` gives each panel's title the stretch of the width that it takes."""
    names, short = ([*map(text, labels)] for text in (safe_text.chart_text, safe_text.tick_text))
    ticks = {"type": "category", "tickvals": names, "ticktext": short, "showgrid": False}
    ends, (left, right) = (-0.5, len(labels) - 0.5), panels.values()
    figure.update_layout(
        height=min(tallest, 170 + 44 * len(labels)),
        margin={"l": 0, "r": 0, "t": 28, "b": 0},
        showlegend=False,
        dragmode=False,
        xaxis={"domain": left},
        xaxis2={"domain": right, "anchor": "y"},
        yaxis={"range": ends[::-1], **ticks},
        annotations=[heading(title, (), start, 1) for title, (start, _) in panels.items()],
    )
    for grid in figure.select_traces({"type": "heatmap"}):
        figure.layout[grid.xaxis.replace("x", "xaxis")].update(ticks, range=ends)
    return figure
