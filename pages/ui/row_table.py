"""Some rows of the data, with their true and predicted labels."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from mlcore.data.dataset import Dataset
from mlcore.evaluation.inspection import PART_NAMES, Inspection, Part
from mlcore.evaluation.rule_review.compared_values import terms_in
from mlcore.rules.expressions import readings
from mlcore.rules.ruleset import Rule
from pages.ui import grid_names, safe_text, text_table
from pages.ui.text_table import ColumnHeading

# So much of a table is sent to the browser. Texts take more room, so fewer rows of them are.
MOST_ROWS = 500
MOST_TEXTS = 100
MOST_COLUMNS = 30
# In pixels.
_LABELS_WIDTH = 170
_ROW_HEIGHT, _HEADER_HEIGHT, _TALLEST_GRID = 30, 38, 280


def choose_part(tried: Inspection, key: str) -> Part:
    """Let the visitor choose between the held-out and the training rows."""
    return st.segmented_control(
        "Rows",
        tried.parts,
        default=tried.fairer_part,
        required=True,
        format_func=lambda part: f"{PART_NAMES[part].capitalize()} rows",
        label_visibility="collapsed",
        key=key,
    )


def preview(
    data: Dataset, rows: NDArray[np.intp], about: Mapping[str, Any], first: Sequence[str] = ()
) -> pd.DataFrame:
    """Return a table of some rows' features, with those named in `first` before the others.

    `about` has further columns, each of shape (n_rows,), which become the table's index. If the
    reader set columns aside, the first of them is shown too, since it is often an id.
    """
    features = list(dict.fromkeys([*first, *data.X.columns[:MOST_COLUMNS]]))[:MOST_COLUMNS]
    columns = {} if data.aside is None else dict(data.aside.iloc[:, :1].items())
    columns |= {name: data.X[name] for name in features}
    cells = {name: _without_midnights(column.iloc[rows]) for name, column in columns.items()}
    # An index may share its name with a feature, which a column may not.
    index = pd.MultiIndex.from_arrays(list(about.values()), names=list(about))
    return pd.DataFrame(cells, index)


def _without_midnights(column: pd.Series) -> NDArray[Any]:
    """Return a column's values, as plain dates if none of them has a time of day."""
    values = np.asarray(column)
    if values.dtype.kind == "M" and pd.DatetimeIndex(values).dropna().is_normalized:
        return pd.DatetimeIndex(values).date
    return values


def show(tried: Inspection, rows: NDArray[np.intp], rules: Sequence[Rule]) -> None:
    """Show some rows, with the features that the rules read before the others."""
    if not len(rows):
        st.markdown("There are no such rows.")
        return
    read_columns = [reading.column for rule in rules for reading in readings(rule.body)]
    text_columns = [
        column.name
        for column in tried.rules.columns
        if column.kind == "text" and (column.name in read_columns or not read_columns)
    ]
    shown = rows[: MOST_TEXTS if text_columns else MOST_ROWS]
    about = _numbers_and_labels(tried, shown)
    if text_columns:
        names = list(dict.fromkeys(read_columns or text_columns))[:MOST_COLUMNS]
        terms = {name: terms_in(rules, name) for name in text_columns}
        _show_texts(preview(tried.data, shown, about, names)[names], terms)
    else:
        _show_grid(preview(tried.data, shown, about, read_columns))
    if len(rows) > len(shown):
        st.caption(f"The first {len(shown)} of {len(rows):,} rows")


def _numbers_and_labels(tried: Inspection, rows: NDArray[np.intp]) -> dict[str, Any]:
    labels = tried.rules.labels
    columns = {
        "row": rows + 1,
        "true labels": grid_names.label_lists(labels, tried.truth[rows]),
        "predicted": grid_names.label_lists(labels, tried.predicted[rows]),
    }
    is_known = tried.known[rows]
    if not is_known.all():
        columns["unknown labels"] = grid_names.label_lists(labels, ~is_known)
    return columns


def _show_grid(table: pd.DataFrame) -> None:
    of_labels = st.column_config.Column(width=_LABELS_WIDTH)
    widths = {"true labels": of_labels, "predicted": of_labels}
    st.dataframe(
        table,
        column_config=grid_names.headings(table.columns) | widths,
        height=min(_HEADER_HEIGHT + _ROW_HEIGHT * len(table), _TALLEST_GRID),
        row_height=_ROW_HEIGHT,
        placeholder="",
    )


def _show_texts(table: pd.DataFrame, terms: Mapping[str, list[str]]) -> None:
    """Show a `preview`, with each text column's terms marked. The lists of labels come last."""

    def cell(name: Any, value: Any) -> str:
        return safe_text.marked(str(value), terms.get(name, ())) if pd.notna(value) else ""

    number_title, *label_titles = map(str, table.index.names)
    headings = [ColumnHeading(number_title, width=1)]
    headings += [ColumnHeading(name, width=4 if name in terms else 1.5) for name in map(str, table)]
    headings += [ColumnHeading(title, width=2) for title in label_titles]
    rows = []
    for index, *values in table.itertuples(name=None):
        number, *label_lists = index
        rows.append([str(number), *map(cell, table.columns, values), *map(escape, label_lists)])
    text_table.show(headings, rows)
