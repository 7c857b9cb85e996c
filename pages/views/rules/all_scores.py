"""Every metric, and each label's scores."""

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES
from mlcore.runs.editing.editor import RuleEditor
from pages.ui import style
from pages.views.shared import score_views

_HELP = {
    "rows": "How many rows have the label.",
    "precision": "Of the rows that are given the label, the share that have it.",
    "recall": "Of the rows that have the label, the share that are given it.",
    "f1": "Balances precision and recall.",
}


def show(editor: RuleEditor) -> None:
    tried = editor.current
    score_views.show_scores(score_views.described(tried.score_table(editor.learned)))
    st.markdown(f"**Each label**, on {PART_NAMES[tried.parts[0]]} rows")
    table = tried.label_table(tried.parts[0])
    table["rows"] = table.tp + table.fn
    columns = {
        name: st.column_config.NumberColumn(
            name.replace("f1", "F1"),
            help=text,
            format="%d" if name == "rows" else style.SCORE_FORMAT,
        )
        for name, text in _HELP.items()
    }
    style.tall_table("scores", table[[*_HELP, "rules"]], column_config=columns)
