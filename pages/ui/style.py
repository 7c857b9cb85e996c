"""Colours, number formats and the escaping of users' text, the same on every page."""

import html
import re
from collections.abc import Callable, Mapping, Sequence

import plotly.graph_objects as go
import streamlit as st

from mlcore.support.messages import counted

# Okabe and Ito's palette without its black and yellow, then some of Paul Tol's muted colours.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9",
    "#D55E00", "#999933", "#AA4499", "#44AA99", "#882255",
)  # fmt: skip
HELD_OUT, TRAINING, BASELINE = "#0072B2", "#E69F00", "#888888"
SHADES = ["rgba(86, 160, 220, 0.06)", "rgba(40, 130, 200, 0.7)"]
SCORE_FORMAT = "%.3f"


def label_colour(labels: Sequence[str], label: str) -> str:
    """Return a label's colour. Pass all of a data set's labels, in its order."""
    return PALETTE[labels.index(label) % len(PALETTE)]


def literal(text: object) -> str:
    """Wrap users' text in a code span, the one place where Markdown leaves it alone."""
    flat = " ".join(str(text).splitlines())
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{fence} {flat} {fence}"


def chart_text(text: object) -> str:
    """Escape users' text for plotly. Axes that show it also need `type="category"`."""
    return html.escape(str(text), quote=False)


def size_text(n_rules: int, n_conditions: int) -> str:
    return f"{counted(n_rules, 'rule')}, {counted(n_conditions, 'condition')}"


def queue_text(place: int) -> str:
    return f"Waiting for the server: place {place} in the queue." if place else ""


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def tick_text(name: object, longest: int = 22) -> str:
    return chart_text(shortened(str(name), longest))


def chart(figure: go.Figure) -> None:
    st.plotly_chart(figure, config={"displayModeBar": False})


def tabs(key: str, views: Mapping[str, Callable[..., object]], *arguments: object) -> None:
    """Show a tab for each view, and draw only the open one."""
    shown = st.tabs(list(views), key=key, on_change="rerun")
    for tab, view in zip(shown, views.values(), strict=True):
        if tab.open:
            with tab:
                view(*arguments)


def show_error(message: object) -> None:
    """Show a message that may hold users' text, as plain text."""
    _callout([str(message)], "alert", "#D55E00")


def show_notices(notices: Sequence[str]) -> None:
    """Show sentences that may hold users' text, as plain text. An empty list shows nothing."""
    if notices:
        _callout(notices, "status", "#E69F00")


def _callout(sentences: Sequence[str], role: str, colour: str) -> None:
    # Streamlit's own alerts render Markdown. The tints suit both themes.
    lines = "".join(f"<div>{html.escape(sentence)}</div>" for sentence in sentences)
    st.html(
        f'<div role="{role}" style="background: {colour}22; border-left: 4px solid {colour}; '
        "border-radius: 0.4rem; padding: 0.5rem 0.8rem; display: grid; gap: 0.3rem; "
        f'font-size: 0.9rem; white-space: pre-wrap; overflow-wrap: anywhere">{lines}</div>'
    )
