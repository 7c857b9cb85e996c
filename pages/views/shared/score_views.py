"""Tables of all of a model's scores."""

import pandas as pd
import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.metrics import METRICS
from mlcore.runs.editor import RuleEditor
from pages.ui import style


def score_table(tried: Inspection, unedited: Inspection | None = None) -> pd.DataFrame:
    first = tried.parts[0]
    columns = {f"{PART_NAMES[first]} rows": tried.scores(first)}
    if unedited is not None and unedited is not tried:
        columns["unedited"] = unedited.scores(first)
    columns["baseline"] = tried.baseline_scores(first)
    columns |= {f"{PART_NAMES[part]} rows": tried.scores(part) for part in tried.parts[1:]}
    return described(columns)


def described(columns: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    table["meaning"] = [METRICS[name].help for name in table.index]
    return table.rename(index=lambda name: METRICS[name].title)


def show_scores(table: pd.DataFrame) -> None:
    number = st.column_config.NumberColumn(format=style.SCORE_FORMAT)
    st.dataframe(table, column_config=dict.fromkeys(table.columns[:-1], number), placeholder="")


def scores(editor: RuleEditor) -> None:
    show_scores(score_table(editor.current, editor.learned))
