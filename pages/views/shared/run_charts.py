"""Charts of a run. Those that tick are plain dictionaries: plotly's checks are too slow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.metrics import METRICS
from mlcore.runs.record import Record
from mlcore.runs.run import Run
from pages.state import parameters
from pages.ui import safe_text, style
from pages.ui.live_chart import Figure, axis, figure, heading

_PARTS = (("test", "held out", style.HELD_OUT), ("train", "training", style.TRAINING))
_GREEN, _PINK = style.PALETTE[2:4]
_MARK = {"color": style.BASELINE, "width": 1, "dash": "dash"}


def curve(record: Record, column: str) -> dict[str, list[float]]:
    """Return the generations that have a figure, and the figures, as x and y."""
    rows = [row for row in list(record.progress) if column in row]
    return {"x": [row["generation"] for row in rows], "y": [round(row[column], 4) for row in rows]}


def progress(
    record: Record, height: int, previous: Record | None = None, viewed: int | None = None
) -> Figure:
    """Draw four panels by generation, with the previous run faint, and a line at each change."""
    metric, is_fixed = record.settings.objective, VOTINGS[record.settings.voting].fitness_is_fixed
    panels: dict[str, list[tuple[str, ...]]] = {
        f"{METRICS[metric].title} of the rule set": [(f"{p}_{metric}", *own) for p, *own in _PARTS],
        "Fitness" if is_fixed else "Fitness: gain left to find": [
            ("best_fitness", "best", _GREEN),
            ("mean_fitness", "mean", _PINK),
        ],
        "Size of the rule set": [("conditions", "conditions", _GREEN), ("rules", "rules", _PINK)],
        "Diversity": [("diversity", "share of distinct rules", _GREEN)],
    }
    last = max(1, record.settings.generations, *(r.generation for r in (record, previous) if r))
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": [], "hovermode": "x"}
    for place, (title, lines) in enumerate(panels.items()):
        own, left, bottom = place + 1 if place else "", place % 2 * 0.55, 0.6 * (place < 2)
        on_axes, keys = {"xaxis": f"x{own}", "yaxis": f"y{own}"}, []
        # Fitness under the two kinds of voting has no common scale.
        alike = previous and (place != 1 or previous.settings.voting == record.settings.voting)
        for column, name, colour in lines:
            line = on_axes | {"line": {"color": colour}, "marker": {"size": 4}, "name": name}
            if previous and alike:
                faint = {"mode": "lines", "opacity": 0.3, "name": f"{name}, previous run"}
                traces.append(line | curve(previous, column) | faint)
            if (points := curve(record, column))["x"]:
                traces.append(line | points | {"mode": "lines+markers"})
                keys.append((name, colour))
        if reference := _reference(record, place):
            dotted = {"mode": "lines", "line": {"color": style.BASELINE, "dash": "dot"}}
            traces.append(on_axes | dotted | reference)
            keys.append((reference["name"], style.BASELINE))
        layout["annotations"].insert(place, heading(title, keys, left, bottom + 0.4))
        layout[f"xaxis{own}"] = axis(
            "" if bottom else "generation",
            domain=(left, left + 0.45),
            anchor=f"y{own}",
            range=(-0.01 * last, 1.01 * last),
        )
        layout[f"yaxis{own}"] = axis(
            domain=(bottom, bottom + 0.4),
            anchor=f"x{own}",
            rangemode="tozero" if place else "normal",
        )
        _mark(layout, record, viewed, own)
    return figure(traces, height, narrow=470, uirevision=record.created.isoformat(), **layout)


def _reference(record: Record, place: int) -> dict[str, Any] | None:
    """Return what a panel's curves are measured against."""
    if place == 0 and (baseline := record.baselines.get(record.settings.objective)) is not None:
        return {"name": "baseline", "x": [0, record.generation], "y": [round(baseline, 4)] * 2}
    if place == 1 and VOTINGS[record.settings.voting].fitness_is_fixed:
        best = curve(record, "best_fitness")
        return best | {"name": "best so far", "y": np.maximum.accumulate(best["y"]).tolist()}
    return None


def _mark(layout: dict[str, Any], record: Record, viewed: int | None, own: object) -> None:
    def upright(x: float, line: dict[str, Any]) -> dict[str, Any]:
        ends = {"x0": x, "x1": x, "y0": 0, "y1": 1}
        return {"type": "line", "xref": f"x{own}", "yref": f"y{own} domain", "line": line} | ends

    if viewed is not None and viewed != record.generation:
        layout["shapes"].append(upright(viewed, {"color": "rgba(128,128,128,0.4)", "width": 5}))
    for number, (first, changes) in enumerate(record.changes().items(), 1):
        layout["shapes"].append(upright(first - 0.5, _MARK))
        layout["annotations"].append(
            {"text": f"({number})", "hovertext": parameters.values_text(changes)}
            | {"x": first - 0.5, "xref": f"x{own}", "xanchor": "left", "showarrow": False}
            | {"y": 0, "yref": f"y{own} domain", "yanchor": "bottom"}
        )


def changes_text(record: Record) -> str:
    return " ".join(
        f"({number}) From generation {first}, {parameters.values_text(changes)}."
        for number, (first, changes) in enumerate(record.changes().items(), 1)
    )


def population(run: Run, generation: int, labels: Sequence[str], height: int) -> Figure:
    """Draw a generation's rules by precision and recall, beside some labels' F1 over the run."""
    censuses, label_f1 = run.history.censuses.copy(), run.history.label_f1.copy()
    shown = max((own for own in censuses if own <= generation), default=None)
    precision, recall, winner = np.zeros((3, 0)) if shown is None else censuses[shown].astype(float)
    keys = (("won no token", style.BASELINE), ("token winners", style.PALETTE[5]))
    traces: list[dict[str, Any]] = [
        {
            "x": recall[winner == won].round(3).tolist(),
            "y": precision[winner == won].round(3).tolist(),
        }
        | {"mode": "markers", "hovertemplate": "precision %{y}, recall %{x}<extra></extra>"}
        | {"marker": {"color": colour, "size": 6 + 3 * won, "opacity": 0.45 + 0.4 * won}}
        | {"name": name}
        for won, (name, colour) in enumerate(keys)
    ]
    generations, places = sorted(label_f1), run.subject.data.Y.columns.get_indexer(pd.Index(labels))
    scores = np.array([label_f1[own][places] for own in generations], float).T.round(2)
    traces.append(
        {"type": "heatmap", "x": generations, "z": scores.tolist(), "zmin": 0, "zmax": 1}
        | {"colorscale": list(enumerate(style.SHADES)), "colorbar": {"thickness": 10}}
        | {"hovertemplate": "%{y}, generation %{x}: F1 %{z}<extra></extra>", "ygap": 1}
        | {"xaxis": "x2", "yaxis": "y2"}
    )
    names: dict[str, Any] = {
        "tickvals": list(range(len(labels))),
        "ticktext": [*map(safe_text.tick_text, labels)],
    }
    return figure(
        traces,
        height,
        annotations=[
            heading(f"The distinct rules of generation {shown or 0}", keys[::-1], 0, 1),
            heading("How well each label is covered<br></b>F1 on training rows<b>", (), 0.58, 1),
        ],
        xaxis=axis("recall", domain=(0, 0.4), range=(-0.03, 1.03)),
        yaxis=axis("precision", range=(-0.03, 1.03)),
        xaxis2=axis("generation", domain=(0.58, 1), anchor="y2", showgrid=False),
        yaxis2=axis(anchor="x2", autorange="reversed", showgrid=False, automargin=False, **names),
    )


def score_by_size(sizes: pd.DataFrame, chosen: int, metric: str) -> go.Figure:
    chart = go.Figure()
    for part, name, colour in _PARTS:
        if f"{part}_{metric}" in sizes:
            chart.add_scatter(
                x=sizes.conditions,
                y=sizes[f"{part}_{metric}"].round(4),
                name=name,
                mode="lines+markers",
                line_color=colour,
                marker_size=[14 if place == chosen else 6 for place in sizes.index],
            )
    chart.add_vline(sizes.conditions[chosen], line={"color": style.BASELINE, "dash": "dot"})
    return chart.update_layout(
        height=300,
        hovermode="x",
        margin={"l": 0, "r": 0, "t": 10, "b": 0},
        xaxis_title="conditions",
        yaxis_title=METRICS[metric].title,
    )
