"""Some rows of the data, with their true and predicted labels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from mlcore.evaluation.inspection import PART_NAMES, Inspection, Part
from mlcore.rules.expressions import readings
from mlcore.rules.ruleset import Rule

MOST_ROWS, MOST_COLUMNS = 500, 30


def choose_part(tried: Inspection, key: str) -> Part:
    return st.segmented_control(
        "Rows",
        tried.parts,
        default=tried.parts[0],
        required=True,
        format_func=lambda part: f"{PART_NAMES[part].capitalize()} rows",
        label_visibility="collapsed",
        key=key,
    )


def show(tried: Inspection, rows: NDArray[np.intp], rules: Sequence[Rule]) -> None:
    """Show the features that the rules read first, and then others."""
    if not len(rows):
        st.markdown("There are no such rows.")
        return
    X, labels, shown = tried.data.X, np.array(tried.rules.labels), rows[:MOST_ROWS]
    read = [reading.column for rule in rules for reading in readings(rule.body)]
    names = list(dict.fromkeys([*read, *X.columns[:MOST_COLUMNS]]))[:MOST_COLUMNS]
    listed = [[", ".join(labels[on]) for on in Y[shown]] for Y in (tried.truth, tried.predicted)]
    # An index may share its name with a feature, which a column may not.
    index = pd.MultiIndex.from_arrays(
        [shown + 1, *listed], names=["row", "true labels", "predicted"]
    )
    table = pd.DataFrame({name: np.asarray(X[name])[shown] for name in names}, index)
    widths = {name: st.column_config.Column(width=170) for name in ("true labels", "predicted")}
    st.dataframe(
        table,
        column_config=widths,
        height=min(38 + 30 * len(shown), 280),
        row_height=30,
        placeholder="",
    )
    if len(rows) > MOST_ROWS:
        st.caption(f"The first {MOST_ROWS} of {len(rows):,} rows")
