"""Charts of a run: its score, fitness and size by generation, and its score by size.

They are plain dictionaries, since plotly's own classes check too slowly for a chart that ticks.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mlcore.evolution.stopping import SHORTEST
from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.metrics import metric_for
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.record import Record
from mlcore.support.colours import PALETTE
from mlcore.support.messages import some
from pages.state import parameters
from pages.ui import style
from pages.ui.live_chart import Figure, axis, figure, heading, whole_ticks
from pages.views.shared import births

_PARTS = (("test", "held out", style.HELD_OUT), ("train", "training", style.TRAINING))
_GREEN, _PINK, _RED = PALETTE[2], PALETTE[3], PALETTE[5]
BIRTH_MARK_SIZE = 11  # In pixels.
# Finer than any screen can show, and it keeps what each tick sends small.
_DECIMALS = 4
# As shares of the chart's height. At its least height, a lane is just taller than a mark.
FITNESS_TOP, LANES_BOTTOM, LANE_HEIGHT = 0.2, 0.35, 0.042


class Curve(NamedTuple):
    column: str
    """A column of `Record.progress`."""
    name: str
    colour: str


def curve(record: Record, column: str) -> dict[str, Any]:
    """Return the trace of a column of a run's progress, with a break wherever it has no value."""
    x: list[int] = []
    y: list[float | None] = []
    for generation, value in record.curve(column).items():
        if x and x[-1] < generation - 1:
            x.append(generation - 1)
            y.append(None)
        x.append(generation)
        y.append(round(value, _DECIMALS))
    if len(y) > 1 and None not in y:
        return {"x": x, "y": y, "mode": "lines"}
    # A value without a neighbour draws no line, so it needs a dot.
    return {"x": x, "y": y, "mode": "lines+markers", "marker": {"size": 5}}


def last_on_axis(record: Record, previous: Record | None = None) -> int:
    """Return the generation that a chart ends with. It has room for those that are sure to come."""
    planned = SHORTEST if record.planned_generations is None else record.planned_generations
    return max(1, planned, record.generation, previous.generation if previous else 0)


def progress(
    record: Record,
    height: int,
    previous: Record | None = None,
    viewed: int | None = None,
    litters: Sequence[births.Litter] = (),
) -> Figure:
    """Draw score above fitness, with the previous run faint, and between them the rules' births."""
    metric = record.settings.objective
    marks = [mark for mark in births.MARKS if any(litter.mark == mark for litter in litters)]
    lanes_top = LANES_BOTTOM + LANE_HEIGHT * len(marks)
    chart = _Panels(record, previous, viewed)

    scores = [Curve(f"{part}_{metric}", name, colour) for part, name, colour in _PARTS]
    score_title = f"{metric_for(metric, record.target).title} of the rule set"
    chart.add(score_title, scores, (lanes_top + 0.02, 1), _baseline(record))
    chart.layout["xaxis"]["showticklabels"] = False
    chart.layout["yaxis"]["rangemode"] = "normal"

    if previous and not _have_comparable_fitness(previous, record):
        chart.previous = None
    fitnesses = [
        Curve("winners_fitness", "token winners together", _RED),
        Curve("best_fitness", "best rule", _GREEN),
        Curve("mean_fitness", "mean", _PINK),
    ]
    is_fixed = VOTINGS[record.settings.voting].fitness_is_fixed
    fitness_title = "Fitness" if is_fixed else "Fitness: what a rule adds to those found"
    chart.add(fitness_title, fitnesses, (0, FITNESS_TOP))
    chart.layout["xaxis2"]["matches"] = "x"

    if marks:
        chart.traces += [_lane(lane, mark, litters) for lane, mark in enumerate(marks)]
        chart.layout["yaxis3"] = axis(
            domain=(LANES_BOTTOM, lanes_top),
            anchor="x",
            range=(len(marks) - 0.5, -0.5),
            tickvals=list(range(len(marks))),
            ticktext=[mark.name for mark in marks],
            tickfont={"size": 11},
            fixedrange=True,
        )
    return chart.figure(height, hovermode="closest")


def size(record: Record, height: int, previous: Record | None, viewed: int | None) -> Figure:
    chart = _Panels(record, previous, viewed)
    sizes = [Curve("conditions", "conditions", _GREEN), Curve("rules", "rules", _PINK)]
    chart.add("Size of the rule set", sizes, (0, 1))
    return chart.figure(height, hovermode="x")


class _Panels:
    """Curves by generation, one panel below another, with a line at each change of the settings."""

    def __init__(self, record: Record, previous: Record | None, viewed: int | None) -> None:
        self.record = record
        self.previous = previous
        """The run that is drawn faintly behind this one."""
        self.viewed = viewed
        """The generation whose rules are on the page."""
        self.traces: list[dict[str, Any]] = []
        self.layout: dict[str, Any] = {"annotations": [], "shapes": []}
        self._last_generation = last_on_axis(record, previous)
        self._n_panels = 0

    def add(
        self,
        title: str,
        lines: Sequence[Curve],
        domain: tuple[float, float],
        reference: dict[str, Any] | None = None,
    ) -> None:
        """Add a panel. `domain` is its bottom and its top, as shares of the chart's height."""
        suffix = str(self._n_panels + 1) if self._n_panels else ""  # Plotly's axes: x, x2, x3.
        on_axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        legend = []
        for column, name, colour in lines:
            line = on_axes | {"line": {"color": colour}, "name": name}
            if self.previous:
                faint = {"opacity": 0.3, "name": f"{name}, previous run"}
                self.traces.append(line | curve(self.previous, column) | faint)
            if (points := curve(self.record, column))["x"]:
                self.traces.append(line | points)
                legend.append((name, colour))
        if reference:
            dotted = {"mode": "lines", "line": {"color": style.BASELINE, "dash": "dot"}}
            self.traces.append(on_axes | dotted | reference)
            legend.append((reference["name"], style.BASELINE))
        bottom, top = domain
        self.layout["annotations"].insert(self._n_panels, heading(title, legend, 0, top))
        margin = 0.02 * self._last_generation  # So that marks at either end are not cut in half.
        span = -margin, self._last_generation + margin
        name = "generation" if bottom == 0 else ""
        self.layout[f"xaxis{suffix}"] = axis(
            name, anchor=f"y{suffix}", range=span, **whole_ticks(self._last_generation)
        )
        self.layout[f"yaxis{suffix}"] = axis(domain=domain, anchor=f"x{suffix}", rangemode="tozero")
        mark_generations(self.layout, self.record, self.viewed, suffix)
        self._n_panels += 1

    def figure(self, height: int, **options: Any) -> Figure:
        # Plotly keeps the visitor's zoom for as long as this stays the same.
        revision = self.record.created.isoformat()
        return figure(self.traces, height, narrow=0, uirevision=revision, **options, **self.layout)


def _have_comparable_fitness(one: Record, other: Record) -> bool:
    """Fitness has no common scale under two kinds of voting, or with and without survival."""
    first, second = one.settings, other.settings
    return first.voting == second.voting and first.survival == second.survival


def _baseline(record: Record) -> dict[str, Any] | None:
    if (baseline := record.baselines.get(record.settings.objective)) is None:
        return None
    y = round(baseline, _DECIMALS)
    return {"name": "baseline", "x": [0, record.generation], "y": [y, y]}


def _lane(lane: int, mark: births.BirthMark, litters: Sequence[births.Litter]) -> dict[str, Any]:
    """Return the marks of one kind of birth."""
    in_lane = [litter for litter in litters if litter.mark == mark]
    hover_texts = [
        f"{litter.title}: rule {some([str(number) for number in litter.numbers])}"
        for litter in in_lane
    ]
    return {
        "x": [litter.first for litter in in_lane],
        "y": [lane] * len(in_lane),
        "yaxis": "y3",
        "customdata": [litter.key for litter in in_lane],
        "text": hover_texts,
        "name": "rules born",
        "showlegend": False,  # The lanes are named on their axis.
        "meta": {
            "columns": {
                "series": f"births: {mark.name}",
                "generation": [born for litter in in_lane for born in litter.generations],
                "rule": [number for litter in in_lane for number in litter.numbers],
            }
        },
        "mode": "markers",
        "cliponaxis": False,
        "marker": {"color": mark.colour, "symbol": mark.symbol, "size": BIRTH_MARK_SIZE},
        "hovertemplate": "%{text}<extra></extra>",
    }


def mark_generations(
    layout: dict[str, Any], record: Record, viewed: int | None, suffix: str = ""
) -> None:
    """Add to a panel a line at the generation in view, and one at each change of the settings."""

    def upright(x: float, line: dict[str, Any]) -> dict[str, Any]:
        on_axes = {"xref": f"x{suffix}", "yref": f"y{suffix} domain"}
        return {"type": "line", "line": line, "x0": x, "x1": x, "y0": 0, "y1": 1} | on_axes

    if viewed is not None and viewed != record.generation:
        layout["shapes"].append(upright(viewed, {"color": "rgba(128,128,128,0.4)", "width": 5}))
    dashed = {"color": style.BASELINE, "width": 1, "dash": "dash"}
    for number, (first, changes) in enumerate(record.changes().items(), 1):
        x = first - 0.5  # Between the last generation before the change, and the first after it.
        layout["shapes"].append(upright(x, dashed))
        layout["annotations"].append(
            {
                "text": f"({number})",
                "hovertext": parameters.values_text(changes),
                "x": x,
                "xref": f"x{suffix}",
                "xanchor": "left",
                "y": 0,
                "yref": f"y{suffix} domain",
                "yanchor": "bottom",
                "showarrow": False,
            }
        )


def changes_text(record: Record) -> str:
    """Say what each numbered line of `mark_generations` stands for."""
    return " ".join(
        f"({number}) From generation {first}, {parameters.values_text(changes)}."
        for number, (first, changes) in enumerate(record.changes().items(), 1)
    )


def score_by_size(editor: RuleEditor) -> Figure:
    """Draw each size's score, with large dots at the chosen size and a line at the recommended."""
    metric = editor.objective
    # Writing a rule set out may simplify it, so a later size can have fewer conditions.
    sizes = editor.size_table.sort_values("conditions", kind="stable")
    traces = [
        {
            "x": sizes.conditions.tolist(),
            "y": sizes[f"{part}_{metric}"].round(_DECIMALS).tolist(),
            "name": name,
            "mode": "lines+markers",
            "line": {"color": colour},
            "marker": {"size": [14 if place == editor.place else 6 for place in sizes.index]},
        }
        for part, name, colour in _PARTS
        if f"{part}_{metric}" in sizes
    ]
    x = int(sizes.conditions[editor.sizes.recommended])
    dotted = {"color": style.BASELINE, "dash": "dot"}
    line = {"type": "line", "line": dotted, "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "y domain"}
    note = {
        "text": "recommended",
        "x": x,
        "y": 1,
        "yref": "y domain",
        "yanchor": "bottom",
        "showarrow": False,
    }
    return figure(
        traces,
        height=380,
        top=24,
        narrow=500,
        showlegend=True,
        hovermode="x",
        xaxis=axis("conditions"),
        yaxis=axis(metric_for(metric, editor.learned.target).title),
        shapes=[line],
        annotations=[note],
    )
