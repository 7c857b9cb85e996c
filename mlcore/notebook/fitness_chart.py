"""How an evolutionary learner's fitness went, as a chart."""

from typing import Any

import plotly.graph_objects as go

from mlcore.support.colours import PALETTE
from mlcore.support.errors import DataError

# The columns of a learner's `history_` that are drawn, each with its name and colour.
_LINES = {
    "winners_fitness": ("token winners together", PALETTE[5]),
    "best_fitness": ("best rule", PALETTE[2]),
    "mean_fitness": ("mean", PALETTE[3]),
}


def fitness_chart(model: Any) -> go.Figure:
    """Draw how fitness went from generation to generation, as a plotly figure."""
    if not hasattr(model, "history_"):
        raise DataError("Only an evolutionary learner that was fitted here has a fitness to draw.")
    history = model.history_
    chart = go.Figure()
    for column, (name, colour) in _LINES.items():
        chart.add_scatter(x=history.generation, y=history[column], name=name, line_color=colour)
    return chart.update_layout(xaxis_title="generation", yaxis_title="fitness", hovermode="x")
