"""What each cut-off would give, and whether the probabilities can be believed."""

import plotly.graph_objects as go

from mlcore.evaluation import cut_offs, verdict
from mlcore.evaluation.inspection import Inspection
from mlcore.support.colours import PALETTE
from pages.ui import style

HEIGHT = 280
_MARGIN = {"l": 0, "r": 0, "t": 30, "b": 0}
_SHARES = {"tickformat": ".0%", "fixedrange": True}
_LINES = {
    "precision": ("right (precision)", style.HELD_OUT),
    "recall": ("found (recall)", PALETTE[2]),
    "flagged": ("rows flagged", style.BASELINE),
}


def by_cut_off(tried: Inspection, miss_cost: float) -> go.Figure:
    """Draw the fairer rows' shares and cost against the cut-off, and mark the handle's."""
    part, chart = tried.parts[0], go.Figure()
    curve, costs = cut_offs.curve(tried, part), cut_offs.costs(tried, part, miss_cost)
    for name, (title, colour) in _LINES.items():
        chart.add_scatter(x=curve.index, y=curve[name], name=title, line_color=colour)
    dotted = {"color": PALETTE[5], "dash": "dot"}
    chart.add_scatter(x=costs.index, y=costs, name="cost", line=dotted, yaxis="y2")
    chart.add_vline(cut_offs.nearest(tried), line={"color": style.TRAINING, "width": 2})
    # Flagging every row can cost a hundred times the least, and would flatten the rest of the line.
    highest_cost = min(costs.max(), 2 * max(costs.iloc[-1], costs.min(), 1))
    return chart.update_layout(
        height=HEIGHT,
        margin=_MARGIN,
        hovermode="x unified",
        legend={"orientation": "h", "y": 1.0, "yanchor": "bottom"},
        xaxis={"title": "cut-off", "range": (0, 1), "hoverformat": ".1~%"} | _SHARES,
        yaxis={"range": (0, 1.03), "dtick": 0.25} | _SHARES,
        yaxis2={"overlaying": "y", "side": "right", "showgrid": False, "fixedrange": True}
        | {"title": "cost", "range": (0, 1.03 * highest_cost), "hoverformat": ",.0f"}
        | {"tickmode": "auto", "nticks": 5},
    )


def calibration(tried: Inspection) -> go.Figure:
    """Draw how often labels were present, against the probability that they were given."""
    bands = cut_offs.calibration(tried, tried.parts[0])
    seen = [band.observed.estimate for band in bands]
    chart = go.Figure()
    diagonal = {"color": style.BASELINE, "dash": "dash", "width": 1}
    chart.add_scatter(x=(0, 1), y=(0, 1), mode="lines", line=diagonal, hoverinfo="skip")
    chart.add_scatter(
        x=[band.predicted for band in bands],
        y=[share.value for share in seen],
        mode="markers",
        marker={"color": style.HELD_OUT, "size": 8},
        error_y={
            "array": [share.high - share.value for share in seen],
            "arrayminus": [share.value - share.low for share in seen],
            "width": 0,
        },
        text=[verdict.counts_text(band.observed) for band in bands],
        hovertemplate="The rules said %{x:.0%}<br>True in %{text}: %{y:.0%}<extra></extra>",
        cliponaxis=False,
    )
    return chart.update_layout(
        height=HEIGHT,
        margin=_MARGIN,
        showlegend=False,
        xaxis={"title": "the rules' probability", "range": (0, 1)} | _SHARES,
        yaxis={"title": "how often true", "range": (0, 1.03), "dtick": 0.25} | _SHARES,
    )
