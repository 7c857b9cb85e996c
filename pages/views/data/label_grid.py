"""Charts with a row for each label, and grids with a cell for each pair of labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pages.ui import live_chart, safe_text
from pages.ui.live_chart import Figure, axis, figure

# In pixels: a row that has room for a name of two lines, and what a grid has above and below.
ROW_HEIGHT, _AROUND_GRID = 34, 170
# A grid of ten labels still fits on a laptop's screen.
_TALLEST_GRID = 370
# Hover text can be wider than an axis.
_HOVER_WIDTH = 50


def label_axis(labels: list[str], **options: Any) -> dict[str, Any]:
    """Return an axis with the labels at 0, 1, 2 and so on."""
    places = list(range(len(labels)))
    names = [safe_text.tick_text(label) for label in labels]
    return axis(tickvals=places, ticktext=names, showgrid=False, fixedrange=True, **options)


def rows(traces: list[dict[str, Any]], title: str, labels: list[str], **layout: Any) -> Figure:
    """Return a chart with a row for each label, from the top down."""
    down = label_axis(labels, range=(len(labels) - 0.5, -0.5))
    return figure(traces, title=live_chart.title(title), yaxis=down, dragmode=False, **layout)


def hover_name(label: str) -> str:
    return safe_text.tick_text(label, _HOVER_WIDTH)


def pairs(
    title: str, labels: list[str], numbers: dict[str, NDArray], texts: NDArray, **heatmap: Any
) -> Figure:
    """Return a grid with a cell for each pair of labels.

    `numbers` are the columns of the saved table, of which the first gives the colours. Those, and
    the `texts` in the cells, have shape (n_labels, n_labels).
    """
    is_pair = ~np.eye(len(labels), dtype=bool)
    first, second = np.nonzero(is_pair)
    columns = {
        "label": [labels[place] for place in first],
        "other label": [labels[place] for place in second],
    }
    columns |= {name: grid[is_pair].tolist() for name, grid in numbers.items()}
    names = [*map(hover_name, labels)]
    shades = next(iter(numbers.values()))
    cells = {
        "type": "heatmap",
        "z": np.where(is_pair, shades, np.nan).tolist(),
        "text": [[f"{one}<br>and {other}" for other in names] for one in names],
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "hoverongaps": False,
        "meta": {"columns": columns},
        **heatmap,
    }
    # Unlike a heatmap's own text, this takes the theme's colour.
    down, across = np.nonzero(is_pair & (texts != ""))
    written = {
        "x": across.tolist(),
        "y": down.tolist(),
        "text": texts[down, across].tolist(),
        "mode": "text",
        "textfont": {"size": 11},
        "hoverinfo": "skip",
        "meta": {"decorative": True},
    }
    x_axis = label_axis(labels, range=(-0.5, len(labels) - 0.5), ticklabeloverflow="allow")
    height = min(_TALLEST_GRID, _AROUND_GRID + ROW_HEIGHT * len(labels))
    return rows([cells, written], title, labels, height=height, top=30, xaxis=x_axis)
