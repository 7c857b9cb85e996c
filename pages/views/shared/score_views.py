"""Tables of all of a model's scores."""

import pandas as pd
import streamlit as st

from mlcore.metrics import Target, metric_for
from pages.ui import style

BASELINE_HELP = (
    "The baseline gives every row the same answer: the one that scores best on the training rows."
)


def described(
    scores: pd.DataFrame | dict[str, dict[str, float]], target: Target = "labels"
) -> pd.DataFrame:
    """Return scores by metric, with each metric's title as the index and its meaning beside it."""
    table = pd.DataFrame(scores)
    table["meaning"] = [metric_for(name, target).help for name in table.index]
    return table.rename(index=lambda name: metric_for(name, target).title)


def show_scores(table: pd.DataFrame) -> None:
    """Show a table from `described`."""
    number = st.column_config.NumberColumn(format=style.SCORE_FORMAT)
    columns = dict.fromkeys(table.columns.drop("meaning"), number)
    st.dataframe(
        table, height="content", row_height=style.ROW_HEIGHT, column_config=columns, placeholder=""
    )
