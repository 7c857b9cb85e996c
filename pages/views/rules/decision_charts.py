"""Charts of what each cut-off would give, and of whether the probabilities can be believed."""

from typing import Any

import pandas as pd

from mlcore.evaluation.decisions import cut_off_steps, cut_offs
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import verdict
from mlcore.support.colours import PALETTE
from pages.ui import style
from pages.ui.live_chart import Figure, axis, figure

HEIGHT = 280  # In pixels.
# An axis goes this much past its highest value, so that a line along the top is not cut in half.
_HEADROOM = 1.03
_PERCENT_AXIS: dict[str, Any] = {"tickformat": ".0%", "fixedrange": True}


def by_cut_off(tried: Inspection, miss_cost: float | None) -> Figure:
    """Draw precision, recall and any cost against the cut-off, on held-out rows if possible."""
    part = tried.fairer_part
    curve = cut_offs.curve(tried, part)
    traces = [
        _line("right (precision)", curve.precision, color=style.HELD_OUT),
        _line("found (recall)", curve.recall, color=PALETTE[2]),
        _line("rows flagged", curve.flagged, color=style.BASELINE),
    ]
    caption = f"On {PART_NAMES[part]} rows. The upright line is the chosen cut-off."
    axes: dict[str, Any] = {
        "xaxis": axis("cut-off", range=(0, 1), hoverformat=".1~%", **_PERCENT_AXIS),
        "yaxis": axis(range=(0, _HEADROOM), dtick=0.25, **_PERCENT_AXIS),
    }
    if miss_cost is not None:
        costs = cut_offs.costs(tried, part, miss_cost)
        traces.append(_line("cost", costs, color=PALETTE[5], dash="dot") | {"yaxis": "y2"})
        axes["yaxis2"] = _cost_axis(costs)
        caption += f" A miss costs {miss_cost:g}, and a false alarm 1."
    chosen = cut_off_steps.current_step(tried)
    chosen_line = {
        "type": "line",
        "x0": chosen,
        "x1": chosen,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": style.TRAINING, "width": 2},
    }
    return figure(
        traces,
        HEIGHT,
        top=30,
        narrow=420,
        showlegend=True,
        hovermode="x unified",
        legend={"orientation": "h", "y": 1.0, "yanchor": "bottom"},
        shapes=[chosen_line],
        meta={"caption": caption, "file_name": "scores by cut-off"},
        **axes,
    )


def _line(name: str, values: pd.Series, **look: Any) -> dict[str, Any]:
    """Return the trace of some values whose index is the cut-offs."""
    x, y = values.index.tolist(), values.tolist()
    saved_table = {"series": name, "cut-off": x, "value": y}
    return {"x": x, "y": y, "name": name, "line": look, "meta": {"columns": saved_table}}


def _cost_axis(costs: pd.Series) -> dict[str, Any]:
    # Flagging every row can cost a hundred times the least, which would flatten the rest of the
    # line. So the axis ends at twice the cost of the highest cut-off.
    highest = min(costs.max(), 2 * max(costs.iloc[-1], 1))
    return axis(
        "cost",
        range=(0, _HEADROOM * highest),
        overlaying="y",
        side="right",
        showgrid=False,
        fixedrange=True,
        tickmode="auto",
        nticks=5,
        hoverformat=",.0f",
    )


def calibration(tried: Inspection) -> Figure:
    """Draw how often labels were present, against the probability that the rules gave them."""
    part = tried.fairer_part
    bins = cut_offs.calibration(tried, part)
    observed = [each.observed.estimate for each in bins]
    diagonal = {
        "x": (0, 1),
        "y": (0, 1),
        "mode": "lines",
        "hoverinfo": "skip",
        "line": {"color": style.BASELINE, "dash": "dash", "width": 1},
        "meta": {"decorative": True},
    }
    dots = {
        "x": [each.predicted for each in bins],
        "y": [share.value for share in observed],
        "mode": "markers",
        "marker": {"color": style.HELD_OUT, "size": 8},
        "error_y": {
            "array": [share.high - share.value for share in observed],
            "arrayminus": [share.value - share.low for share in observed],
            "width": 0,
        },
        "cliponaxis": False,
        "text": [verdict.counts_text(each.observed) for each in bins],
        "hovertemplate": "The rules said %{x:.0%}<br>True in %{text}: %{y:.0%}<extra></extra>",
    }
    caption = f"On {PART_NAMES[part]} rows. The bars are 95% intervals."
    return figure(
        [diagonal, dots],
        HEIGHT,
        top=30,
        xaxis=axis("the rules' probability", range=(0, 1), **_PERCENT_AXIS),
        yaxis=axis("how often true", range=(0, _HEADROOM), dtick=0.25, **_PERCENT_AXIS),
        meta={"caption": caption, "file_name": "calibration"},
    )
