"""Colours, number formats and the escaping of users' text, the same on every page."""

import html
import re
from collections.abc import Sequence

# Okabe and Ito's palette without its black and yellow, then some of Paul Tol's muted colours.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#999933", "#AA4499", "#44AA99", "#888888",
)  # fmt: skip
HELD_OUT, TRAINING, BASELINE = "#0072B2", "#E69F00", "#888888"
SCORE_FORMAT = "%.3f"


def label_colours(labels: Sequence[str]) -> dict[str, str]:
    """Give each label its colour. Pass all of a data set's labels, in its order."""
    return {label: PALETTE[place % len(PALETTE)] for place, label in enumerate(labels)}


def literal(text: object) -> str:
    """Wrap users' text in a code span, the one place where Markdown leaves it alone."""
    flat = " ".join(str(text).splitlines())
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}"


def chart_text(text: object) -> str:
    """Escape users' text for plotly. Axes that show it also need `type="category"`."""
    return html.escape(str(text), quote=False)
