"""Where a rule's thresholds lie among the data."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from mlcore.evaluation.inspection import Inspection, compared_with
from mlcore.rules.expressions import Term
from mlcore.rules.printing import term_text
from mlcore.rules.ruleset import Rule
from mlcore.support.colours import PALETTE, label_colour
from pages.ui import safe_text, style

_MARGIN = {"l": 0, "r": 0, "t": 30, "b": 0}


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
            figure.add_vline(constant, line={"color": PALETTE[5], "dash": "dash"})
    colours = label_colour(tried.rules.labels, tried.claim(rule)[0][0]), style.BASELINE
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


def _ticks(names: Sequence[str]) -> dict:
    return {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "range": (-0.7, len(names) - 0.3),
        "zeroline": False,
        "ticklabeloverflow": "allow",  # The margin then grows, where a name would be hidden.
    }
