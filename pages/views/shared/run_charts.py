"""Charts of a run. Those that tick are plain dictionaries: plotly's checks are too slow."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlcore.evolution.stopping import SHORTEST
from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.metrics import Target, metric_for
from mlcore.runs.jobs.origins import Origin
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from mlcore.support.colours import PALETTE
from mlcore.support.messages import some
from pages.state import parameters
from pages.ui import safe_text, style
from pages.ui.live_chart import Figure, axis, figure, heading
from pages.views.shared import births

_PARTS = (("test", "held out", style.HELD_OUT), ("train", "training", style.TRAINING))
MARK_SIZE = 11
# The step between marks of one generation, as a share of the range of the scores. It is about one
# mark's height in the smallest chart.
MARK_GAP = 0.11
# Keeps marks apart where the scores hardly vary, as when nothing beats the baseline.
LEAST_SCORE_RANGE = 0.01
_GREEN, _PINK = PALETTE[2:4]
_MARK = {"color": style.BASELINE, "width": 1, "dash": "dash"}


def curve(record: Record, column: str) -> dict[str, list[float]]:
    """Return the generations that have a figure, and the figures, as x and y."""
    rows = [row for row in list(record.progress) if column in row]
    return {"x": [row["generation"] for row in rows], "y": [round(row[column], 4) for row in rows]}


def progress(
    record: Record,
    height: int,
    previous: Record | None = None,
    viewed: int | None = None,
    origins: Sequence[Origin | None] = (),
) -> Figure:
    """Draw score above fitness, with the previous run faint, and a mark for each rule's birth."""
    metric, is_fixed = record.settings.objective, VOTINGS[record.settings.voting].fitness_is_fixed
    scores = [(f"{part}_{metric}", *own) for part, *own in _PARTS]
    chart = _Panels(record, previous, viewed)
    score_title = f"{metric_for(metric, record.target).title} of the rule set"
    chart.add(score_title, scores, (0, 1), (0.43, 1), _baseline(record))
    # Fitness has no common scale under two kinds of voting, or with and without survival.
    if previous and _scale(previous) != _scale(record):
        chart.previous = None
    title = "Fitness" if is_fixed else "Fitness: gain left to find"
    fitnesses = [("winners_fitness", "token winners together", PALETTE[5])]
    fitnesses += [("best_fitness", "best rule", _GREEN), ("mean_fitness", "mean", _PINK)]
    chart.add(title, fitnesses, (0, 1), (0, 0.24))
    chart.layout["yaxis"]["rangemode"], chart.layout["xaxis2"]["matches"] = "normal", "x"
    shown = next((own for column, *_ in scores if (own := curve(record, column))["x"]), None)
    chart.layout["xaxis"]["showticklabels"] = False
    if shown and any(origins):
        score_traces = [trace for trace in chart.traces if trace["yaxis"] == "y"]
        _yield_to_marks(score_traces)
        score_range = np.ptp([score for trace in score_traces for score in trace["y"]])
        gap = MARK_GAP * max(float(score_range), LEAST_SCORE_RANGE)
        chart.traces += _births(origins, shown, gap)
    return chart.figure(height, narrow=0, hovermode="closest")


def size_and_diversity(
    record: Record, height: int, previous: Record | None, viewed: int | None
) -> Figure:
    chart = _Panels(record, previous, viewed)
    sizes = [("conditions", "conditions", _GREEN), ("rules", "rules", _PINK)]
    chart.add("Size of the rule set", sizes, (0, 0.4), (0, 1))
    chart.add("Diversity", [("diversity", "share of distinct rules", _GREEN)], (0.58, 1), (0, 1))
    return chart.figure(height, hovermode="x")


class _Panels:
    """Curves by generation, with a line at each change of the settings."""

    def __init__(self, record: Record, previous: Record | None, viewed: int | None) -> None:
        self.record, self.previous, self.viewed = record, previous, viewed
        self.traces: list[dict[str, Any]] = []
        self.layout: dict[str, Any] = {"annotations": [], "shapes": []}
        planned = SHORTEST if record.planned_generations is None else record.planned_generations
        self._last = max(1, planned, *(own.generation for own in (record, previous) if own))
        self._count = 0

    def add(
        self,
        title: str,
        lines: Sequence[tuple[str, ...]],
        across: tuple[float, float],
        up: tuple[float, float],
        reference: dict[str, Any] | None = None,
    ) -> None:
        own, keys = self._count + 1 if self._count else "", []
        on_axes = {"xaxis": f"x{own}", "yaxis": f"y{own}"}
        for column, name, colour in lines:
            line = on_axes | {"line": {"color": colour}, "mode": "lines", "name": name}
            if self.previous:
                faint = {"opacity": 0.3, "name": f"{name}, previous run"}
                self.traces.append(line | curve(self.previous, column) | faint)
            if (points := curve(self.record, column))["x"]:
                self.traces.append(line | points | ({} if points["x"][1:] else {"mode": "markers"}))
                keys.append((name, colour))
        if reference:
            dotted = {"mode": "lines", "line": {"color": style.BASELINE, "dash": "dot"}}
            self.traces.append(on_axes | dotted | reference)
            keys.append((reference["name"], style.BASELINE))
        self.layout["annotations"].insert(self._count, heading(title, keys, across[0], up[1]))
        span, name = (-0.02 * self._last, 1.02 * self._last), "" if up[0] else "generation"
        self.layout[f"xaxis{own}"] = axis(name, domain=across, anchor=f"y{own}", range=span)
        self.layout[f"yaxis{own}"] = axis(domain=up, anchor=f"x{own}", rangemode="tozero")
        _mark(self.layout, self.record, self.viewed, own)
        self._count += 1

    def figure(self, height: int, **options: Any) -> Figure:
        revision = self.record.created.isoformat()
        return figure(self.traces, height, uirevision=revision, **options, **self.layout)


def _scale(record: Record) -> tuple[str, bool]:
    return record.settings.voting, record.settings.survival


def _baseline(record: Record) -> dict[str, Any] | None:
    if (baseline := record.baselines.get(record.settings.objective)) is None:
        return None
    return {"name": "baseline", "x": [0, record.generation], "y": [round(baseline, 4)] * 2}


def _yield_to_marks(curves: Sequence[dict[str, Any]]) -> None:
    """Change curves in place, so that a mark gets the pointer wherever it covers their points.

    Of two points under the pointer, plotly takes the smaller, and a bare line's are the smallest.
    So the curves get unseen points that are larger than a mark.
    """
    for trace in curves:
        if trace["mode"] == "lines":
            trace["mode"] = "lines+markers"
            trace["marker"] = {"size": MARK_SIZE + 1, "opacity": 0}
        else:  # A curve of one point has no line, so that point stays in sight.
            trace["marker"] = {"size": MARK_SIZE + 1}


def _births(
    origins: Sequence[Origin | None], scores: dict[str, list[float]], gap: float
) -> list[dict[str, Any]]:
    """Put a mark on the curve for each generation and operator. Further ones hang below it.

    `gap` is the step between those, in units of the score. An offset in pixels would move only
    what is drawn, and not the place that answers to the pointer.
    """
    born: dict[births.Mark, dict[int, list[int]]] = {mark: {} for mark in births.MARKS}
    for number, origin in enumerate(origins, 1):
        if origin:
            born[births.mark(origin)].setdefault(origin.generation, []).append(number)
    traces, taken = [], Counter[int]()
    for mark, own in born.items():
        if own:
            on_curve = np.interp(list(own), scores["x"], scores["y"])
            marks_above = np.array([taken[generation] for generation in own])
            trace = {
                "x": list(own),
                "y": (on_curve - gap * marks_above).round(4).tolist(),
                "customdata": list(own),
                "text": [some([*map(str, numbers)]) for numbers in own.values()],
                "name": mark.name,
                "mode": "markers",
                "cliponaxis": False,
                "marker": {"color": mark.colour, "symbol": mark.symbol, "size": MARK_SIZE},
                "hovertemplate": "Born in generation %{x}: rule %{text}",
            }
            traces.append(trace)
            taken.update(own.keys())
    return traces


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
    keys = (("won no token", style.BASELINE), ("token winners", PALETTE[5]))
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


def score_by_size(
    sizes: pd.DataFrame,
    chosen: int,
    metric: str,
    target: Target = "labels",
    recommended: int | None = None,
) -> go.Figure:
    """Draw `RuleEditor.size_table`, with large dots at one place and a named line at another."""
    chart = go.Figure()
    # Writing a rule set out may simplify it, so a later size can have fewer conditions.
    sizes = sizes.sort_values("conditions", kind="stable")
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
    if recommended is not None:
        chart.add_vline(
            sizes.conditions[recommended],
            line={"color": style.BASELINE, "dash": "dot"},
            annotation_text="recommended",
            annotation_position="top",
        )
    return chart.update_layout(
        height=380,
        hovermode="x",
        margin={"l": 0, "r": 0, "t": 24, "b": 0},
        xaxis_title="conditions",
        yaxis_title=metric_for(metric, target).title,
    )
