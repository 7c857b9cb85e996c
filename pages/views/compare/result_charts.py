"""Score against size, and the critical-difference diagram."""

from typing import Any

import pandas as pd

from mlcore.evaluation.significance import Ranking
from mlcore.support.colours import PALETTE
from mlcore.trials.measures import SPREAD
from pages.ui import safe_text, style
from pages.ui.live_chart import Figure, axis, figure

_SYMBOLS = ("circle", "diamond", "square")


def score_by_size(rows: pd.DataFrame, measure: str, title: str) -> Figure:
    """Draw a point for each learner. A size of 0 stands at 1, since the axis is logarithmic."""
    traces = []
    for place, row in enumerate(rows.to_dict("records")):
        if pd.isna(row[measure]):
            continue
        lap, colour = divmod(place, len(PALETTE))
        spread = 0 if pd.isna(row[measure + SPREAD]) else row[measure + SPREAD]
        marker = {
            "color": PALETTE[colour],
            "symbol": _SYMBOLS[lap % len(_SYMBOLS)],
            "size": 11,
        }
        traces.append(
            {"x": [max(row["size"], 1)], "y": [row[measure]], "customdata": [row["size"]]}
            | {"name": safe_text.tick_text(row["learner"], 28), "mode": "markers", "marker": marker}
            | {"error_y": {"array": [spread], "thickness": 1, "color": PALETTE[colour]}}
            | {"hovertemplate": "%{y:.3f} at size %{customdata:,.0f}"}
        )
    along = axis("Size of the model", type="log", dtick=1, tickformat=",")
    height = max(300, 20 * len(rows) + 40)
    up = axis(title)
    return figure(traces, height, top=8, narrow=500, xaxis=along, yaxis=up, showlegend=True)


def critical_difference(ranking: Ranking) -> Figure:
    """Draw the mean ranks, and a band within which none can be told from the control's."""
    ranks, gaps = ranking.mean_ranks, ranking.gaps
    places = list(range(len(ranks)))
    colours = [
        style.HELD_OUT
        if name == ranking.control
        else PALETTE[5]
        if name in gaps
        else style.BASELINE
        for name in ranks.index
    ]
    points = (
        {"x": ranks.tolist(), "y": places, "mode": "markers+text", "hoverinfo": "skip"}
        | {"marker": {"color": colours, "size": 12}, "cliponaxis": False}
        | {"texttemplate": "%{x:.2f}", "textposition": "middle right"}
    )
    shapes: list[dict[str, Any]] = []
    if (width := ranking.critical_difference) is not None:
        centre = ranks[ranking.control]
        shapes.append(
            {"type": "rect", "x0": centre - width, "x1": centre + width, "layer": "below"}
            | {"yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}}
            | {"fillcolor": "rgba(0, 114, 178, 0.15)"}
        )
    along = axis("Mean rank (1 is the best)", range=[0.8, len(ranks) + 0.6], dtick=1)
    names = [safe_text.tick_text(name, 28) for name in ranks.index]
    down = axis(tickvals=places, ticktext=names, range=[len(ranks) - 0.5, -0.5])
    return figure([points], 26 * len(ranks) + 60, top=8, xaxis=along, yaxis=down, shapes=shapes)
