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

# The verdicts on a value, as a legend gives them.
BETTER = "better"
WORSE = "worse"
UNCLEAR = "could be chance"
CURRENT = "your current value"
UNJUDGED = "not tested for chance"
_MARKERS = {
    BETTER: {"color": PALETTE[2], "symbol": "triangle-up", "size": 15},
    WORSE: {"color": PALETTE[5], "symbol": "triangle-down", "size": 15},
    UNCLEAR: {"color": "#888888", "symbol": "circle", "size": 9},
    CURRENT: {"color": PALETTE[0], "symbol": "diamond", "size": 15},
    UNJUDGED: {"color": "#888888", "symbol": "circle-open", "size": 9},
}
_CHANCE_COLOUR = "rgba(128, 128, 128, 0.28)"
_LEGEND = {
    "orientation": "h",
    "x": 0,
    "y": 1,
    "yanchor": "bottom",
    "itemclick": False,
    "itemdoubleclick": False,
}
# In pixels.
_NARROW = 420  # In less, the legend does not fit above the chart.
SWEEP_HEIGHT = 270
EFFECT_HEIGHT = 17  # Of one row. All the knobs then fit on a projector.
# The knobs' axis goes at least this far each way, so that no tiny change looks large.
_LEAST_REACH = 0.01


def metric_title(sweep: Sweep) -> str:
    return metric_for(sweep.metric, target_of(sweep.data.Y)).title


def verdict(gap: Gap | None) -> str:
    if gap is None or math.isnan(gap.margin):
        return UNJUDGED
    if not gap.is_beyond_chance:
        return UNCLEAR
    return BETTER if gap.gain > 0 else WORSE


def effects(knobs: Knobs, found: Sequence[Effect]) -> Figure:
    """Draw a row for each change of a parameter. A click gives the parameter's name."""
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
    chance = _chance_bars("x", [0] * len(tested), tested["margin"], thickness=12)
    traces = [chance | {"y": list(tested["row"])}]
    for said, rows in _by_verdict(table):
        saved = {
            "setting": list(rows["row"]),
            f"change in {metric_title(knobs)}": list(rows["change"]),
            "margin of chance": list(rows["margin"]),
            "verdict": said,
        }
        points = {
            "meta": {"columns": saved},
            "x": list(rows["change"]),
            "y": list(rows["row"]),
            "customdata": list(rows["name"]),
            "hovertemplate": f"%{{x:+.3f}}: {said}. Click to sweep it.<extra></extra>",
        }
        traces.append(_markers(said) | points)

    # The first seeds give a few very wide margins, which would squeeze all else.
    usual_margin = np.median([_LEAST_REACH, *tested["margin"]])
    reach = 1.1 * max(table["change"].abs().max(), usual_margin, _LEAST_REACH)
    x_axis = axis(
        f"Change in {metric_title(knobs)}",
        range=(-reach, reach),
        fixedrange=True,
        zeroline=True,
        zerolinecolor="#888888",
    )
    n_rows = knobs.n_points - 1  # One point is the current settings. The rest get room at once.
    y_axis = axis(
        "Setting",
        type="category",
        categoryorder="array",
        categoryarray=list(table["row"]),
        range=(n_rows - 0.5, -0.5),
        dtick=1,
        showgrid=False,
        fixedrange=True,
    )
    height = 70 + EFFECT_HEIGHT * n_rows
    stripes = _stripes(table["name"])
    return _with_legend(traces, height, xaxis=x_axis, yaxis=y_axis, hovermode="y", shapes=stripes)


def curve(
    sweep: Sweep, table: pd.DataFrame, current: int | None, gaps: Mapping[int, Gap]
) -> Figure:
    """Draw the score at each value of one parameter. A click gives the point's number.

    `table` is `Sweep.table`, with a row for each point. `current` is the point of the current
    settings, if it was tried, and `gaps` has each other point's gap from it.
    """
    ((name, values),) = sweep.values.items()
    texts = [_tick_text(sweep, name, value) for value in values]
    table = _with_verdicts(table, current, gaps).assign(value=texts).dropna(subset="mean")
    traces = []
    shapes = []
    if current is not None and current in table.index:
        current_score = table["mean"][current]
        tested = table.dropna(subset="margin")
        chance = _chance_bars("y", [current_score] * len(tested), tested["margin"], thickness=26)
        traces.append(chance | {"x": list(tested["value"])})
        shapes.append(_level_line(current_score))
    for said, rows in _by_verdict(table):
        spreads = list(rows["spread"].fillna(0))
        colour = _MARKERS[said]["color"]
        points = {
            "x": list(rows["value"]),
            "y": list(rows["mean"]),
            "customdata": list(rows.index),
            "error_y": {"array": spreads, "color": colour, "thickness": 1, "width": 3},
            "text": list(rows["size"]),
            "hovertemplate": "%{y:.3f} with %{text:.0f} conditions<extra></extra>",
            "meta": {"columns": _saved_points(sweep, rows)},
        }
        traces.append(_markers(said) | points)
    x_axis = _values_axis(name, texts) | {"range": (-0.5, len(texts) - 0.5)}
    y_axis = axis(metric_title(sweep))
    if table["mean"].between(0, 1).all():  # Plotly's margins would reach impossible scores.
        y_axis["autorangeoptions"] = {"clipmin": -0.02, "clipmax": 1.02}
    return _with_legend(
        traces, SWEEP_HEIGHT, xaxis=x_axis, yaxis=y_axis, hovermode="x", shapes=shapes
    )


def heat_map(
    sweep: Sweep, table: pd.DataFrame, current: int | None, gaps: Mapping[int, Gap]
) -> Figure:
    """Draw the score at each pair of values. The arguments and a click are as for `curve`."""
    table = _with_verdicts(table, current, gaps)
    x_axis, y_axis = (
        _values_axis(name, [_tick_text(sweep, name, value) for value in values])
        for name, values in sweep.values.items()
    )
    n_rows = len(y_axis["categoryarray"])

    def grid(by_point: Iterable[Any]) -> list[list[Any]]:
        """The points go through the second parameter's values for each value of the first."""
        cells = [None if pd.isna(cell) else cell for cell in by_point]
        return [cells[row::n_rows] for row in range(n_rows)]

    arrows = {BETTER: " ▲", WORSE: " ▼"}
    texts = [
        "" if math.isnan(mean) else f"{mean:.3f}{arrows.get(said, '')}"
        for mean, said in zip(table["mean"], table["verdict"], strict=True)
    ]
    trace = {
        "type": "heatmap",
        "x": x_axis["categoryarray"],
        "y": y_axis["categoryarray"],
        "z": grid(table["mean"]),
        "customdata": grid(table.index),
        "text": grid(texts),
        "texttemplate": "%{text}",
        "hovertemplate": "%{text}<extra></extra>",
        "hoverongaps": False,
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "colorscale": "Cividis",
        "reversescale": sweep.sign < 0,
        "meta": {"columns": _saved_points(sweep, table)},
    }
    shapes = []
    if current is not None:
        column, row = divmod(current, n_rows)
        shapes.append(_outline(column, row))
        if table["margin"].notna().any():
            # Gaps that chance could make must not take the colours from one end to the other.
            current_score = table["mean"][current]
            usual_margin = table["margin"].median()
            trace["zmin"] = min(table["mean"].min(), current_score - usual_margin)
            trace["zmax"] = max(table["mean"].max(), current_score + usual_margin)
    return figure([trace], SWEEP_HEIGHT, top=8, xaxis=x_axis, yaxis=y_axis, shapes=shapes)


def _with_verdicts(
    table: pd.DataFrame, current: int | None, gaps: Mapping[int, Gap]
) -> pd.DataFrame:
    """Add to a sweep's table each point's verdict, and the `margin` that chance could explain."""
    margins = pd.Series({point: gap.margin for point, gap in gaps.items()}, dtype=float)
    verdicts = [CURRENT if point == current else verdict(gaps.get(point)) for point in table.index]
    return table.assign(margin=margins, verdict=verdicts)


def _saved_points(sweep: Sweep, table: pd.DataFrame) -> dict[str, list[Any]]:
    """Return the columns of a sweep's CSV file, which has a row for each scored point."""
    scored = table.dropna(subset="mean")
    columns: dict[str, list[Any]] = {
        PARAMETERS[name].title: [
            _tick_text(sweep, name, sweep.points[point][name]) for point in scored.index
        ]
        for name in sweep.values
    }
    titles = {
        "mean": metric_title(sweep),
        "spread": "standard deviation",
        "seeds": "seeds",
        "size": "conditions",
        "margin": "margin of chance",
        "verdict": "verdict",
    }
    return columns | {title: scored[column].tolist() for column, title in titles.items()}


def _level_line(score: float) -> dict[str, Any]:
    line = {"color": PALETTE[0], "width": 1, "dash": "dot"}
    ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": score, "y1": score}
    return {"type": "line", "line": line, **ends}


def _outline(column: int, row: int) -> dict[str, Any]:
    corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    return {"type": "rect", "line": {"color": PALETTE[5], "width": 3}, **corners}


def _tick_text(sweep: Sweep, name: str, value: Any) -> str:
    """An unset budget shows as the number that it is on its slider."""
    if name == "max_conditions" and value is None and sweep.learner.selects_rules:
        return f"{usual_budget(sweep.data.Y.shape[1]):,} (auto)"
    return value_text(value)


def _change_text(knobs: Knobs, effect: Effect) -> str:
    current = _tick_text(knobs, effect.name, getattr(knobs.learner, effect.name))
    return f"{PARAMETERS[effect.name].title}: {current} → {value_text(effect.value)}"


def _by_verdict(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return each verdict that occurs, in the legend's order, with its rows."""
    groups = ((said, table[table["verdict"] == said]) for said in _MARKERS)
    return [(said, rows) for said, rows in groups if len(rows)]


def _markers(said: str) -> dict[str, Any]:
    """Return a trace, still without its points, in the look of a verdict."""
    return {"name": said, "mode": "markers", "marker": _MARKERS[said]}


def _chance_bars(
    direction: str, middles: list[float], margins: pd.Series, thickness: int
) -> dict[str, Any]:
    """Return grey bars along the axis "x" or "y". The caller adds their places on the other."""
    bars = {"array": list(margins), "color": _CHANCE_COLOUR, "thickness": thickness, "width": 0}
    return {
        "name": "range of chance",
        direction: middles,
        f"error_{direction}": bars,
        "mode": "markers",
        "marker": {"opacity": 0},
        "hoverinfo": "skip",
        "showlegend": False,
        "meta": {"decorative": True},  # A saved table has each margin beside its score.
    }


def _stripes(names: pd.Series) -> list[dict[str, Any]]:
    """Shade the rows of every other parameter. `names` has each row's parameter."""
    stripe = {
        "type": "rect",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "layer": "below",
        "fillcolor": "rgba(128, 128, 128, 0.07)",
        "line": {"width": 0},
    }
    shaded = (np.flatnonzero(names == name).tolist() for name in names.unique()[::2])
    return [stripe | {"y0": rows[0] - 0.5, "y1": rows[-1] + 0.5} for rows in shaded]


def _values_axis(name: str, texts: list[str]) -> dict[str, Any]:
    order = {"type": "category", "categoryorder": "array", "categoryarray": texts}
    return axis(PARAMETERS[name].title, showgrid=False, **order)


def _with_legend(traces: list[dict[str, Any]], height: int, **layout: Any) -> Figure:
    return figure(traces, height, top=28, narrow=_NARROW, showlegend=True, legend=_LEGEND, **layout)
