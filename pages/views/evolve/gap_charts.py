"""Charts of sweeps and of the knobs. In each, grey shows how far chance alone could go."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mlcore.evaluation.tuning.gaps import Gap
from mlcore.evaluation.tuning.knobs import Effect, Knobs
from mlcore.evaluation.tuning.sweeps import Sweep
from mlcore.evolution.settings import PARAMETERS, usual_budget
from mlcore.metrics import metric_for, target_of
from mlcore.support.colours import PALETTE
from pages.state.parameters import value_text
from pages.ui.live_chart import Figure, axis, figure

BETTER, WORSE, UNCLEAR = "better", "worse", "could be chance"
CURRENT, UNJUDGED = "your current value", "not tested for chance"
_MARKERS = {
    BETTER: {"color": PALETTE[2], "symbol": "triangle-up", "size": 15},
    WORSE: {"color": PALETTE[5], "symbol": "triangle-down", "size": 15},
    UNCLEAR: {"color": "#888888", "symbol": "circle", "size": 9},
    CURRENT: {"color": PALETTE[0], "symbol": "diamond", "size": 15},
    UNJUDGED: {"color": "#888888", "symbol": "circle-open", "size": 9},
}
_CHANCE = "rgba(128, 128, 128, 0.28)"
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False}
_LEGEND |= {"itemdoubleclick": False}
_NARROW = 420  # Pixels. In fewer, the legend does not fit above the chart.
SWEEP_HEIGHT, EFFECT_HEIGHT = 270, 17


def metric_title(sweep: Sweep) -> str:
    return metric_for(sweep.metric, target_of(sweep.data.Y)).title


def verdict(gap: Gap | None) -> str:
    if gap is None or math.isnan(gap.margin):
        return UNJUDGED
    if not gap.is_beyond_chance:
        return UNCLEAR
    return BETTER if gap.gain > 0 else WORSE


def effects(knobs: Knobs, found: Sequence[Effect]) -> Figure:
    """Draw a row for each effect. A click gives the parameter's name."""
    table = pd.DataFrame(
        {
            "name": [effect.name for effect in found],
            "row": [_change_text(knobs, effect) for effect in found],
            "change": [knobs.sign * effect.gap.gain for effect in found],
            "margin": [effect.gap.margin for effect in found],
            "verdict": [verdict(effect.gap) for effect in found],
        }
    )
    tested = table.dropna(subset="margin")
    traces = [
        _chance("x", [0] * len(tested), tested["margin"], thickness=12) | {"y": list(tested["row"])}
    ]
    for name, rows in _by_verdict(table):
        traces.append(
            _points(name)
            | {"x": list(rows["change"]), "y": list(rows["row"]), "customdata": list(rows["name"])}
            | {"hovertemplate": f"%{{x:+.3f}}: {name}. Click to sweep it.<extra></extra>"}
        )
    # The first seeds give a few very wide margins, which would squeeze all else.
    reach = 1.1 * max(table["change"].abs().max(), np.median([0.01, *tested["margin"]]), 0.01)
    across = axis(f"Change in {metric_title(knobs)}", range=(-reach, reach), fixedrange=True)
    across |= {"zeroline": True, "zerolinecolor": "#888888"}
    down = axis("Setting", type="category", categoryorder="array", categoryarray=list(table["row"]))
    n_rows = knobs.n_points - 1
    down |= {"range": (n_rows - 0.5, -0.5), "dtick": 1, "showgrid": False, "fixedrange": True}
    height = 70 + EFFECT_HEIGHT * n_rows
    layout = {"xaxis": across, "yaxis": down, "shapes": _stripes(table["name"])}
    return _with_legend(traces, height, hovermode="y", **layout)


def curve(
    sweep: Sweep, table: pd.DataFrame, current: int | None, gaps: Mapping[int, Gap]
) -> Figure:
    """Draw the score at each value of one parameter. A click gives the point's number."""
    ((name, values),) = sweep.values.items()
    texts = [_tick_text(sweep, name, value) for value in values]
    table = table.assign(
        value=texts,
        margin=pd.Series({point: gap.margin for point, gap in gaps.items()}, dtype=float),
        verdict=[
            CURRENT if point == current else verdict(gaps.get(point)) for point in table.index
        ],
    ).dropna(subset="mean")
    traces, shapes = [], []
    if current is not None and current in table.index:
        level, tested = table["mean"][current], table.dropna(subset="margin")
        chance = _chance("y", [level] * len(tested), tested["margin"], thickness=26)
        traces.append(chance | {"x": list(tested["value"])})
        line = {"color": PALETTE[0], "width": 1, "dash": "dot"}
        across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
        shapes.append(across | {"y0": level, "y1": level, "line": line})
    for kind, rows in _by_verdict(table):
        spread = {"array": list(rows["spread"].fillna(0)), "color": _MARKERS[kind]["color"]}
        traces.append(
            _points(kind)
            | {"x": list(rows["value"]), "y": list(rows["mean"]), "customdata": list(rows.index)}
            | {"error_y": spread | {"thickness": 1, "width": 3}, "text": list(rows["size"])}
            | {"hovertemplate": "%{y:.3f} with %{text:.0f} conditions<extra></extra>"}
        )
    along = _values_axis(name, texts) | {"range": (-0.5, len(texts) - 0.5)}
    up = axis(metric_title(sweep))
    if table["mean"].between(0, 1).all():  # Plotly's own margins would reach impossible scores.
        up["autorangeoptions"] = {"clipmin": -0.02, "clipmax": 1.02}
    return _with_legend(traces, SWEEP_HEIGHT, xaxis=along, yaxis=up, hovermode="x", shapes=shapes)


def heat_map(
    sweep: Sweep, table: pd.DataFrame, current: int | None, gaps: Mapping[int, Gap]
) -> Figure:
    """Draw the score at each pair of values. A click gives the point's number."""
    along, up = (
        _values_axis(name, [_tick_text(sweep, name, value) for value in values])
        for name, values in sweep.values.items()
    )
    n_up = len(up["categoryarray"])

    def grid(column: Iterable[Any]) -> list[list[Any]]:
        cells = [None if pd.isna(cell) else cell for cell in column]
        return [cells[row::n_up] for row in range(n_up)]

    signs = {BETTER: " ▲", WORSE: " ▼"}
    texts = [
        "" if math.isnan(mean) else f"{mean:.3f}{signs.get(verdict(gaps.get(point)), '')}"
        for point, mean in enumerate(table["mean"])
    ]
    cells = (
        {"type": "heatmap", "name": metric_title(sweep), "z": grid(table["mean"])}
        | {"x": along["categoryarray"], "y": up["categoryarray"], "customdata": grid(table.index)}
        | {"text": grid(texts), "texttemplate": "%{text}", "xgap": 2, "ygap": 2}
        | {"hovertemplate": "%{text}<extra></extra>", "showscale": False, "hoverongaps": False}
        | {"colorscale": "Cividis", "reversescale": sweep.sign < 0}
        | {"colorbar": {"title": {"text": metric_title(sweep)}}}  # It heads a saved table's column.
    )
    # Gaps that chance could make must not take the colours from one end to the other.
    margins = [gap.margin for gap in gaps.values() if not math.isnan(gap.margin)]
    if margins and current is not None:
        level, reach = table["mean"][current], float(np.median(margins))
        cells["zmin"] = min(table["mean"].min(), level - reach)
        cells["zmax"] = max(table["mean"].max(), level + reach)
    outline = []
    if current is not None:
        x, y = divmod(current, n_up)
        corners = {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
        outline = [corners | {"type": "rect", "line": {"color": PALETTE[5], "width": 3}}]
    return figure([cells], SWEEP_HEIGHT, top=8, xaxis=along, yaxis=up, shapes=outline)


def _tick_text(sweep: Sweep, name: str, value: Any) -> str:
    """An unset budget shows as the number that it is on its slider."""
    if name == "max_conditions" and value is None and sweep.learner.selects_rules:
        return f"{usual_budget(sweep.data.Y.shape[1]):,} (auto)"
    return value_text(value)


def _change_text(knobs: Knobs, effect: Effect) -> str:
    current = _tick_text(knobs, effect.name, getattr(knobs.learner, effect.name))
    return f"{PARAMETERS[effect.name].title}: {current} → {value_text(effect.value)}"


def _by_verdict(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    parts = ((name, table[table["verdict"] == name]) for name in _MARKERS)
    return [(name, rows) for name, rows in parts if len(rows)]


def _points(name: str) -> dict[str, Any]:
    return {"name": name, "mode": "markers", "marker": _MARKERS[name]}


def _chance(
    direction: str, middles: list[float], margins: pd.Series, thickness: int
) -> dict[str, Any]:
    """Return grey bars along the axis "x" or "y". They lack their places on the other."""
    bars = {"array": list(margins), "color": _CHANCE, "thickness": thickness, "width": 0}
    return (
        {"name": "range of chance", direction: middles, f"error_{direction}": bars}
        | {"mode": "markers", "marker": {"opacity": 0}}
        | {"hoverinfo": "skip", "showlegend": False}
    )


def _stripes(names: pd.Series) -> list[dict[str, Any]]:
    """Shade the rows of every other parameter."""
    stripe = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    look = {"fillcolor": "rgba(128, 128, 128, 0.07)", "line": {"width": 0}}
    shaded = (np.flatnonzero(names == name).tolist() for name in names.unique()[::2])
    return [stripe | look | {"y0": rows[0] - 0.5, "y1": rows[-1] + 0.5} for rows in shaded]


def _values_axis(name: str, texts: list[str]) -> dict[str, Any]:
    order = {"type": "category", "categoryorder": "array", "categoryarray": texts}
    return axis(PARAMETERS[name].title, showgrid=False, **order)


def _with_legend(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    return figure(traces, height, top=28, narrow=_NARROW, showlegend=True, legend=_LEGEND, **layout)
