"""Charts of rules: what they read and give, how they overlap, and where their thresholds lie."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from mlcore.evaluation.inspection import Inspection, compared_with
from mlcore.rules.expressions import Condition, Reading, Term, readings
from mlcore.rules.printing import expression_text, term_text
from mlcore.rules.ruleset import Rule, RuleSet
from pages.ui import safe_text, style

MOST_FEATURES, MOST_LABELS = 40, 20
_MARGIN = {"l": 0, "r": 0, "t": 30, "b": 0}


def matrix(rules: RuleSet, places: Sequence[int]) -> go.Figure:
    """A row for each rule: squares under the features that it reads, and marks under its labels."""
    reads = [(row, c) for row, p in enumerate(places) for c in readings(rules[p].body)]
    votes = [
        (row, *vote)
        for row, p in enumerate(places)
        for vote in zip(rules[p].labels, rules[p].weights, strict=True)
    ]
    features = [n for n, _ in Counter(c.column for _, c in reads).most_common(MOST_FEATURES)]
    labels = [n for n, _ in Counter(label for _, label, _ in votes).most_common(MOST_LABELS)]
    reads = [(row, condition) for row, condition in reads if condition.column in features]
    votes = [vote for vote in votes if vote[1] in labels]
    weighted, first_label = rules.voting_kind.has_points, len(features) + 1
    figure = go.Figure()
    figure.add_scatter(
        x=[features.index(condition.column) for _, condition in reads],
        y=[row for row, _ in reads],
        hovertext=[safe_text.chart_text(_reading_text(reading)) for _, reading in reads],
        marker={"symbol": "square", "color": style.BASELINE},
        name="reads the feature",
    )
    for against in (False, True):
        own = [vote for vote in votes if (vote[2] < 0) == against]
        figure.add_scatter(
            x=[first_label + labels.index(label) for _, label, _ in own],
            y=[row for row, _, _ in own],
            hovertext=[safe_text.chart_text(n) + f" {w:+g}" * weighted for _, n, w in own],
            marker_symbol="x" if against else "circle",
            marker_color=[style.label_colour(rules.labels, label) for _, label, _ in own],
            name="votes against the label" if against else "votes for the label",
        )
    figure.update_traces(mode="markers", marker_size=12, hoverinfo="text")
    figure.add_vline(len(features), line={"color": style.BASELINE, "width": 1})
    names = [safe_text.tick_text(name) for name in (*features, "", *labels)]
    return figure.update_layout(
        height=170 + 20 * len(places),
        margin=_MARGIN,
        legend={"orientation": "h", "y": 0, "yanchor": "top"},
        xaxis=_ticks(names) | {"side": "top", "tickangle": -50, "showgrid": True},
        yaxis=_ticks([f"rule {place + 1}" for place in places], downwards=True),
    )


def _reading_text(reading: Condition | Reading) -> str:
    return expression_text(reading) if isinstance(reading, Condition) else "in a formula"


def overlap(tried: Inspection, places: Sequence[int]) -> go.Figure:
    names = [f"rule {place + 1}" for place in places]
    shares = tried.overlap(places)
    np.fill_diagonal(shares, np.nan)
    heatmap = go.Heatmap(
        z=shares,
        x=names,
        y=names,
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        colorscale=style.SHADES,
        colorbar={"tickformat": ".0%", "thickness": 12},
        hoverongaps=False,
        hovertemplate="%{z:.0%} of the rows of %{y} meet %{x}<extra></extra>",
    )
    return go.Figure(heatmap).update_layout(
        height=120 + 20 * len(places),
        margin=_MARGIN,
        xaxis={"side": "top"},
        yaxis={"autorange": "reversed", "showgrid": False, "dtick": 1},
    )


def distribution(tried: Inspection, rule: Rule, subject: str | Term) -> go.Figure:
    """A feature's or a formula's training values, for rows with and without the rule's labels."""
    shares, constants = tried.distribution(rule, subject), compared_with(rule, subject)
    kind = next((c.kind for c in tried.rules.used_columns if c.name == subject), "number")
    figure, places = go.Figure(), shares.index.to_numpy()
    if kind not in ("number", "date"):
        ticks = ["◆ " * (own in constants) + safe_text.tick_text(own) for own in shares.index]
        figure.update_xaxes(_ticks(ticks))
        places = np.arange(len(shares))
    else:
        for constant in constants:
            figure.add_vline(constant, line={"color": style.PALETTE[5], "dash": "dash"})
    colours = style.label_colour(tried.rules.labels, tried.claim(rule)[0][0]), style.BASELINE
    for title, colour in zip(shares, colours, strict=True):
        figure.add_bar(x=places, y=shares[title].to_numpy(), marker_color=colour, name=title)
    return figure.update_layout(
        height=230,
        margin=_MARGIN,
        showlegend=False,
        title={"text": safe_text.tick_text(title_of(subject), 50), "font_size": 14},
        yaxis_tickformat=".0%",
    )


def title_of(subject: str | Term) -> str:
    return subject if isinstance(subject, str) else term_text(subject)


def _ticks(names: Sequence[str], downwards: bool = False) -> dict:
    ends = -0.7, len(names) - 0.3
    return {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "range": ends[::-1] if downwards else ends,
        "zeroline": False,
        "ticklabeloverflow": "allow",  # The margin then grows, where a name would be hidden.
    }
