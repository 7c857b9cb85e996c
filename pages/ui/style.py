"""Colours, number formats and wording, the same on every page."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.support.messages import counted
from pages.ui import browser_history, grid_names

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

CSS = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
# The colours of the three scores that charts show together.
HELD_OUT = "#0072B2"
TRAINING = "#E69F00"
BASELINE = "#888888"
SHADES = ["rgba(86, 160, 220, 0.06)", "rgba(40, 130, 200, 0.7)"]
"""From a heat map's least value to its greatest. Either theme's text can be read on them."""
ROW_HEIGHT = 28
"""Of a grid, in pixels."""
_GRID_HEADER_HEIGHT = 40
_MOST_ROWS_IN_VIEW = 100  # More than any window has room for.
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
    """Show a grid as tall as its rows, or as the room that page.css gives `name` in the window."""
    if isinstance(table, pd.DataFrame):
        config = options.get("column_config") or {}
        options["column_config"] = grid_names.whole_name_column(table) | config
    height = _GRID_HEADER_HEIGHT + ROW_HEIGHT * min(len(table.index), _MOST_ROWS_IN_VIEW)
    with st.container(height=height, border=False, key=f"tall-{name}"):
        return st.dataframe(table, height="stretch", row_height=ROW_HEIGHT, **options)


def tabs(key: str, views: Mapping[str, Callable[..., object]], *arguments: object) -> None:
    """Show a page's tabs, and call the open one's view with `arguments`.

    The address names the open tab, so that a reload, Back and a link all return to it.
    """
    titles = {title.lower().replace(" ", "-"): title for title in views}
    # At any other time the address only lags behind the page, and must not overrule it.
    is_arriving = "has drawn tabs" not in st.session_state or browser_history.has_moved()
    if is_arriving and st.query_params.get("tab") in titles:
        st.session_state[key] = titles[st.query_params["tab"]]
    containers = st.tabs(list(views), key=key, on_change="rerun")
    st.session_state["has drawn tabs"] = True
    for place, (name, container) in enumerate(zip(titles, containers, strict=True)):
        if container.open:
            _name_tab_in_address(name if place else None)
            with container:
                views[titles[name]](*arguments)


def _name_tab_in_address(name: str | None) -> None:
    if name is None:
        st.query_params.pop("tab", None)
    elif st.query_params.get("tab") != name:
        st.query_params["tab"] = name


def weighted_by(data: Dataset) -> str:
    """Return a sentence and a space if the rows have weights, and otherwise nothing."""
    if data.reading is None or not data.reading.weight:
        return ""
    return (
        f"Scores and counts are weighted by {data.reading.weight}, and an average row counts as 1. "
    )
