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

MOST_ROWS, MOST_TEXTS, MOST_COLUMNS = 500, 100, 30


def choose_part(tried: Inspection, key: str) -> Part:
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
    """Return some rows' features, after what is said `about` each and any column such as an id."""
    names = list(dict.fromkeys([*first, *data.X.columns[:MOST_COLUMNS]]))[:MOST_COLUMNS]
    columns = {} if data.aside is None else dict(data.aside.iloc[:, :1].items())
    cells = {}
    for name, column in (columns | {name: data.X[name] for name in names}).items():
        values = np.asarray(column.iloc[rows])
        is_days = values.dtype.kind == "M" and pd.DatetimeIndex(values).dropna().is_normalized
        cells[name] = pd.DatetimeIndex(values).date if is_days else values
    # An index may share its name with a feature, which a column may not.
    return pd.DataFrame(cells, pd.MultiIndex.from_arrays([*about.values()], names=[*about]))


def show(tried: Inspection, rows: NDArray[np.intp], rules: Sequence[Rule]) -> None:
    """Show the features that the rules read first, and then others."""
    if not len(rows):
        st.markdown("There are no such rows.")
        return
    read = [reading.column for rule in rules for reading in readings(rule.body)]
    texts = [
        column.name
        for column in tried.rules.columns
        if column.kind == "text" and (column.name in read or not read)
    ]
    labels, shown = tried.rules.labels, rows[: MOST_TEXTS if texts else MOST_ROWS]
    listed = [grid_names.label_lists(labels, Y[shown]) for Y in (tried.truth, tried.predicted)]
    about = {"row": shown + 1, "true labels": listed[0], "predicted": listed[1]}
    if not (known := tried.known[shown]).all():
        about["unknown labels"] = grid_names.label_lists(labels, ~known)
    if texts:
        names = list(dict.fromkeys(read or texts))[:MOST_COLUMNS]
        _show_texts(
            preview(tried.data, shown, about, names)[names],
            {name: terms_in(rules, name) for name in texts},
        )
    else:
        widths = {name: st.column_config.Column(width=170) for name in ("true labels", "predicted")}
        table = preview(tried.data, shown, about, read)
        st.dataframe(
            table,
            column_config=grid_names.headings(table.columns) | widths,
            height=min(38 + 30 * len(shown), 280),
            row_height=30,
            placeholder="",
        )
    if len(rows) > len(shown):
        st.caption(f"The first {len(shown)} of {len(rows):,} rows")


def _show_texts(table: pd.DataFrame, terms: Mapping[str, list[str]]) -> None:
    """The table's index has each row's number, and then its lists of labels."""

    def cell(name: Any, value: Any) -> str:
        return safe_text.marked(str(value), terms.get(name, ())) if pd.notna(value) else ""

    number, *labels = map(str, table.index.names)
    headings = [ColumnHeading(number, width=1)]
    headings += [ColumnHeading(name, width=4 if name in terms else 1.5) for name in map(str, table)]
    headings += [ColumnHeading(name, width=2) for name in labels]
    rows = (
        [str(row), *map(cell, table, values), *map(escape, listed)]
        for (row, *listed), *values in table.itertuples(name=None)
    )
    text_table.show(headings, rows)
