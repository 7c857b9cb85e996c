"""Tables of all of a model's scores."""

import pandas as pd
import streamlit as st

from mlcore.metrics import METRICS
from pages.ui import style


def described(scores: pd.DataFrame | dict[str, dict[str, float]]) -> pd.DataFrame:
    """Give each metric's row its title and its meaning."""
    table = pd.DataFrame(scores)
    table["meaning"] = [METRICS[name].help for name in table.index]
    return table.rename(index=lambda name: METRICS[name].title)


def show_scores(table: pd.DataFrame) -> None:
    number = st.column_config.NumberColumn(format=style.SCORE_FORMAT)
    columns = dict.fromkeys(table.columns[:-1], number)
    st.dataframe(
        table, height="content", row_height=style.ROW_HEIGHT, column_config=columns, placeholder=""
    )
