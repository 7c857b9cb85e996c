"""Charts of where a rule's thresholds lie among the training rows."""

from typing import Any

import streamlit as st

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.compared_values import compared_with, subjects
from mlcore.evaluation.rule_review.distributions import value_shares
from mlcore.rules.display import rule_html
from mlcore.rules.expressions import Term
from mlcore.rules.ruleset import Rule
from mlcore.rules.text.printing import term_text
from mlcore.support.colours import PALETTE, label_colour
from pages.ui import live_chart, safe_text, style
from pages.ui.live_chart import Figure, axis, figure

# A rule that reads more features than this opens on a few, and the visitor chooses the others.
MOST_CHARTS, CHARTS_AT_FIRST = 6, 3
# In pixels: a chart below its title, a line of the title, and what upright long names add.
HEIGHT, TITLE_LINE_HEIGHT, LONG_NAMES_HEIGHT = 200, 18, 90
# In characters. A title of this width fits in half of a rule's panel.
TITLE_WIDTH = 32
_LEGEND = "Dashed lines and ◆ mark the values that the rule tests."


def show(tried: Inspection, rule: Rule) -> None:
    by_title = {_title(subject): subject for subject in subjects(rule)}
    titles = list(by_title)
    if len(titles) > MOST_CHARTS:
        at_first = titles[:CHARTS_AT_FIRST]
        titles = st.multiselect("Features", titles, at_first, max_selections=MOST_CHARTS)
    labels, _ = tried.claim(rule)
    chips = " and ".join(rule_html.chip(tried.rules, label) for label in labels)
    st.html(
        f"Training rows with {chips} are in colour, and the others in grey. Each colour adds up "
        f"to 100%. {_LEGEND}"
    )
    columns = st.columns(2 if len(titles) > 1 else 1)
    for place, title in enumerate(titles):
        with columns[place % len(columns)]:
            live_chart.show(distribution(tried, rule, by_title[title]), f"spread {place}")


def distribution(tried: Inspection, rule: Rule, subject: str | Term) -> Figure:
    """Draw a feature's or a formula's training values, in rows with and without a rule's labels."""
    shares = value_shares(tried, rule, subject)
    values = shares.index.tolist()
    tested_values = compared_with(rule, subject)
    kinds: dict[str | Term, str] = {column.name: column.kind for column in tried.rules.used_columns}
    if kinds.get(subject, "number") in ("number", "date"):
        x = values
        x_axis = axis()
        threshold_lines = [_dashed_line(value) for value in tested_values]
        value_heading = "value, or middle of its bin"
    else:
        x = list(range(len(values)))
        x_axis = _axis_of_names(values, tested_values)
        threshold_lines = []
        value_heading = "value"
    title = _title(subject)

    def bars(name: str, heights: list[float], colour: str) -> dict[str, Any]:
        saved_table = {
            "rows": name,
            "feature": title,
            value_heading: values,
            "share of those rows": heights,
        }
        return {
            "type": "bar",
            "x": x,
            "y": heights,
            "marker": {"color": colour},
            "name": safe_text.tick_text(name),
            "meta": {"columns": saved_table},
        }

    labels, _ = tried.claim(rule)
    colour = label_colour(tried.rules.labels, labels[0])
    traces = [
        bars(f"rows with {' and '.join(labels)}", shares["with"].tolist(), colour),
        bars("other rows", shares["others"].tolist(), style.BASELINE),
    ]
    top = 12 + TITLE_LINE_HEIGHT * len(safe_text.wrapped(title, TITLE_WIDTH))
    height = top + HEIGHT
    if any(safe_text.SOFT_BREAK in text for text in x_axis.get("ticktext", ())):
        height += LONG_NAMES_HEIGHT
    return figure(
        traces,
        height,
        top=top,
        title=live_chart.title(safe_text.tick_text(title, TITLE_WIDTH)),
        xaxis=x_axis,
        yaxis=axis("share of rows", tickformat=".0%"),
        shapes=threshold_lines,
        meta={"file_name": f"distribution of {title}", "caption": f"Training rows. {_LEGEND}"},
    )


def _title(subject: str | Term) -> str:
    return subject if isinstance(subject, str) else term_text(subject)


def _dashed_line(x: Any) -> dict[str, Any]:
    look = {"color": PALETTE[5], "dash": "dash"}
    return {"type": "line", "line": look, "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}


def _axis_of_names(names: list[Any], marked: list[Any]) -> dict[str, Any]:
    return axis(
        tickvals=list(range(len(names))),
        ticktext=[safe_text.tick_text(f"◆ {name}" if name in marked else name) for name in names],
        range=(-0.7, len(names) - 0.3),  # A little past the outermost bars.
        showgrid=False,
        ticklabeloverflow="allow",  # The margin then grows, where a name would be hidden.
    )
