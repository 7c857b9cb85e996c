"""Charts of a run: its generations, and its rule sets by size."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mlcore.metrics import METRICS
from mlcore.runs.background import Run
from pages.components import style

_GRID = {"gridcolor": "rgba(128, 128, 128, 0.2)", "zeroline": False, "automargin": True}
_SCORES = (("test_score", "held out", style.HELD_OUT), ("train_score", "training", style.TRAINING))
_GREEN, _PINK = style.PALETTE[2:4]


def progress(run: Run, rows: list[dict[str, float]], height: int) -> go.Figure:
    table, metric = pd.DataFrame(rows), METRICS[run.learner.objective]
    fitness = "Fitness" if run.learner.voting == "any" else "Fitness: gain left to find"
    if run.learner.voting == "any":
        table["record"] = table.best_fitness.cummax()
    if run.latest:
        tried = run.latest[1]
        table["baseline"] = tried.baseline_scores(tried.parts[0])[run.learner.objective]
    panels = {
        f"{metric.title} of the rule set": (*_SCORES, ("baseline", "baseline", style.BASELINE)),
        fitness: (
            ("record", "best so far", style.BASELINE),
            ("best_fitness", "best", _GREEN),
            ("mean_fitness", "mean", _PINK),
        ),
        "Size of the rule set": (("conditions", "conditions", _GREEN), ("rules", "rules", _PINK)),
        "Diversity": (("diversity", "share of distinct rules", _GREEN),),
    }
    layout: dict[str, Any] = {"annotations": []}
    traces = []
    for place, (title, lines) in enumerate(panels.items()):
        axis, left, bottom = place + 1 if place else "", place % 2 * 0.55, 0.6 * (place < 2)
        drawn = [line for line in lines if line[0] in table]
        for column, name, colour in drawn:
            known = table.dropna(subset=column)
            traces.append(
                go.Scatter(
                    x=known.generation.tolist(),
                    y=known[column].round(4).tolist(),
                    name=name,
                    mode="lines" if colour == style.BASELINE else "lines+markers",
                    marker_size=4,
                    line={"color": colour, "dash": "dot" if colour == style.BASELINE else "solid"},
                    xaxis=f"x{axis}",
                    yaxis=f"y{axis}",
                )
            )
        keys = "  ".join(f'<span style="color:{c}">●</span> {name}' for _, name, c in drawn)
        layout["annotations"].append(
            {"text": f"<b>{title}</b><br>{keys}", "x": left, "y": bottom + 0.4, "align": "left"}
            | {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
            | {"showarrow": False}
        )
        layout[f"xaxis{axis}"] = _GRID | {
            "domain": (left, left + 0.45),
            "anchor": f"y{axis}",
            "range": (0, max(1, run.learner.generations)),
            "title": {"text": "" if bottom else "generation", "standoff": 4, "font": {"size": 13}},
        }
        layout[f"yaxis{axis}"] = _GRID | {
            "domain": (bottom, bottom + 0.4),
            "anchor": f"x{axis}",
            "rangemode": "tozero" if place else "normal",
        }
    layout |= {"template": "none", "hovermode": "x", "showlegend": False, "uirevision": run.id}
    layout |= {"paper_bgcolor": "rgba(0,0,0,0)", "plot_bgcolor": "rgba(0,0,0,0)", "height": height}
    return go.Figure(traces, layout | {"margin": {"l": 40, "r": 8, "t": 44, "b": 40}})


def score_by_size(sizes: pd.DataFrame, chosen: int, metric: str) -> go.Figure:
    figure = go.Figure()
    for column, name, colour in _SCORES:
        if column in sizes:
            figure.add_scatter(
                x=sizes.conditions,
                y=sizes[column].round(4),
                name=name,
                mode="lines+markers",
                line_color=colour,
                marker_size=[14 if place == chosen else 6 for place in sizes.index],
            )
    figure.add_vline(sizes.conditions[chosen], line={"color": style.BASELINE, "dash": "dot"})
    return figure.update_layout(
        height=300,
        hovermode="x",
        margin={"l": 0, "r": 0, "t": 10, "b": 0},
        xaxis_title="conditions",
        yaxis_title=METRICS[metric].title,
    )
