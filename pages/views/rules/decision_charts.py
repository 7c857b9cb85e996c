"""What each cut-off would give, and whether the probabilities can be believed."""

from typing import Any

from mlcore.evaluation.decisions import cut_offs
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import verdict
from mlcore.support.colours import PALETTE
from pages.ui import style
from pages.ui.live_chart import Figure, axis, figure

HEIGHT = 280
_SHARES: dict[str, Any] = {"tickformat": ".0%", "fixedrange": True}
_LINES = {
    "precision": ("right (precision)", style.HELD_OUT),
    "recall": ("found (recall)", PALETTE[2]),
    "flagged": ("rows flagged", style.BASELINE),
}


def by_cut_off(tried: Inspection, miss_cost: float) -> Figure:
    """Draw precision, recall and cost against the cut-off, on held-out rows if there are any."""
    part = tried.parts[0]
    curve, costs = cut_offs.curve(tried, part), cut_offs.costs(tried, part, miss_cost)

    def line(name: str, values: list[float], **look: Any) -> dict[str, Any]:
        along = curve.index.tolist()
        columns = {"series": name, "cut-off": along, "value": values}
        return {"x": along, "y": values, "name": name, "line": look, "meta": {"columns": columns}}

    traces = [
        line(name, curve[column].tolist(), color=colour)
        for column, (name, colour) in _LINES.items()
    ]
    traces.append(line("cost", costs.tolist(), color=PALETTE[5], dash="dot") | {"yaxis": "y2"})
    chosen = cut_offs.nearest(tried)
    upright = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1}
    # Flagging every row can cost a hundred times the least, and would flatten the rest of the line.
    highest_cost = min(costs.max(), 2 * max(costs.iloc[-1], costs.min(), 1))
    on_the_right = {"overlaying": "y", "side": "right", "showgrid": False, "fixedrange": True}
    cost_ticks = {"tickmode": "auto", "nticks": 5, "hoverformat": ",.0f"}
    caption = (
        f"On {PART_NAMES[part]} rows. A miss costs {miss_cost:g}, and a false alarm 1. "
        "The upright line is the chosen cut-off."
    )
    return figure(
        traces,
        HEIGHT,
        top=30,
        narrow=420,
        showlegend=True,
        hovermode="x unified",
        legend={"orientation": "h", "y": 1.0, "yanchor": "bottom"},
        shapes=[upright | {"line": {"color": style.TRAINING, "width": 2}}],
        xaxis=axis("cut-off", range=(0, 1), hoverformat=".1~%", **_SHARES),
        yaxis=axis(range=(0, 1.03), dtick=0.25, **_SHARES),
        yaxis2=axis("cost", range=(0, 1.03 * highest_cost), **on_the_right, **cost_ticks),
        meta={"caption": caption, "file_name": "scores by cut-off"},
    )


def calibration(tried: Inspection) -> Figure:
    """Draw how often labels were present, against the probability that they were given."""
    part = tried.parts[0]
    bands = cut_offs.calibration(tried, part)
    seen = [band.observed.estimate for band in bands]
    diagonal = (
        {"x": (0, 1), "y": (0, 1), "mode": "lines", "hoverinfo": "skip"}
        | {"line": {"color": style.BASELINE, "dash": "dash", "width": 1}}
        | {"meta": {"decorative": True}}
    )
    intervals = {
        "array": [share.high - share.value for share in seen],
        "arrayminus": [share.value - share.low for share in seen],
        "width": 0,
    }
    points = (
        {"x": [band.predicted for band in bands], "y": [share.value for share in seen]}
        | {"mode": "markers", "marker": {"color": style.HELD_OUT, "size": 8}}
        | {"error_y": intervals, "cliponaxis": False}
        | {"text": [verdict.counts_text(band.observed) for band in bands]}
        | {"hovertemplate": "The rules said %{x:.0%}<br>True in %{text}: %{y:.0%}<extra></extra>"}
    )
    caption = f"On {PART_NAMES[part]} rows. The bars are 95% intervals."
    return figure(
        [diagonal, points],
        HEIGHT,
        top=30,
        xaxis=axis("the rules' probability", range=(0, 1), **_SHARES),
        yaxis=axis("how often true", range=(0, 1.03), dtick=0.25, **_SHARES),
        meta={"caption": caption, "file_name": "calibration"},
    )
