"""Colours, number formats and wording, the same on every page."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.support.messages import counted

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

CSS = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
HELD_OUT, TRAINING, BASELINE = "#0072B2", "#E69F00", "#888888"
SHADES = ["rgba(86, 160, 220, 0.06)", "rgba(40, 130, 200, 0.7)"]
ROW_HEIGHT, _MOST_IN_VIEW = 28, 100
SCORE_FORMAT = "%.3f"
DECIMAL_MARKS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
DATE_ORDERS = {True: "Day first: 31/12", False: "Month first: 12/31"}
WHY_NONE = (
    "A rule is kept only if it helps more than chance would. If you expected some, lower the least "
    "rows or precision of a rule under Model, or try weighted voting."
)


def size_text(n_rules: int, n_conditions: int) -> str:
    return f"{counted(n_rules, 'rule')}, {counted(n_conditions, 'condition')}"


def queue_text(place: int) -> str:
    return f"Waiting for the server: place {place} in the queue." if place else ""


def tall_table(name: str, table: "pd.DataFrame | Styler", **options: Any) -> Any:
    """Show a table as tall as its rows, or as the room that page.css gives it in the window."""
    height = 40 + ROW_HEIGHT * min(len(table.index), _MOST_IN_VIEW)
    with st.container(height=height, border=False, key=f"tall-{name}"):
        return st.dataframe(table, height="stretch", row_height=ROW_HEIGHT, **options)


def tabs(key: str, views: Mapping[str, Callable[..., object]], *arguments: object) -> None:
    """Show a tab for each view, and draw only the open one."""
    shown = st.tabs(list(views), key=key, on_change="rerun")
    for tab, view in zip(shown, views.values(), strict=True):
        if tab.open:
            with tab:
                view(*arguments)


def weighted_by(data: Dataset) -> str:
    if not (name := data.reading and data.reading.weight):
        return ""
    return f"Scores and counts are weighted by {name}, and an average row counts as 1. "
