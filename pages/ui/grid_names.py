"""Long names in Streamlit's grid, which cuts off their ends, just where a survey's differ."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from pages.ui import chart_names, safe_text

# Widths of names, in characters.
NARROW = 26  # It fits the 170 pixels that a list of labels gets.
WIDE = 48  # It leaves room for a few figures beside a name, in half of a window.

_WHOLE_NAME = "whole name"
_PIXELS_PER_CHARACTER = 8  # More than the average of the grid's font, so that a name has room.


def shortened(names: Iterable[str], width: int = NARROW) -> dict[str, str]:
    """Return what to show for each name. A long one keeps the words that tell it from the rest."""
    shown = {name: name for name in names}
    long = tuple(name for name in shown if len(name) > width)
    return shown | dict(zip(long, chart_names.shortened_apart(long, width, 1), strict=True))


def label_lists(labels: Sequence[str], has_label: NDArray[np.bool_]) -> list[str]:
    """List each row's labels. `has_label` has shape (n_rows, n_labels)."""
    names = np.array([*shortened(labels).values()])
    return [", ".join(names[row]) for row in has_label]


def headings(columns: Iterable[str]) -> dict[str, Any]:
    """Return a `column_config` that shortens long headings, with each whole one as its tooltip."""
    return {
        name: st.column_config.Column(short, help=safe_text.literal(name))
        for name, short in shortened(columns).items()
        if short != name
    }


def with_short_index(table: pd.DataFrame, width: int = WIDE) -> pd.DataFrame:
    """Shorten the names in a table's index. If any is long, a last column has them whole."""
    short = shortened(table.index, width)
    if list(short) == list(short.values()):
        return table
    return table.assign(**{_WHOLE_NAME: table.index}).rename(index=short)


def whole_name_column(table: pd.DataFrame) -> dict[str, Any]:
    """Return a `column_config` that makes that column wide enough. The grid would cut it too."""
    if _WHOLE_NAME not in table or table.empty:
        return {}
    longest = max(len(str(name)) for name in table[_WHOLE_NAME])
    return {_WHOLE_NAME: st.column_config.Column(width=_PIXELS_PER_CHARACTER * longest)}
