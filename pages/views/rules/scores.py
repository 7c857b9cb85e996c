"""The scores in detail: by group of rows, by label, and by every metric."""

from functools import partial

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import breakdown
from mlcore.runs.editing.editor import RuleEditor
from pages.state import session
from pages.ui import controls, grid_names, safe_text, style
from pages.views.shared import group_table, score_views, verdict_view

_HELP = {
    "rows": "How many rows have the label.",
    "precision": "Of the rows that are given the label, the share that have it.",
    "recall": "Of the rows that have the label, the share that are given it.",
    "f1": "Balances precision and recall.",
}


def show(editor: RuleEditor) -> None:
    tried = editor.current
    _by_group(tried)
    if len(tried.rules.labels) > 1:
        _by_label(tried)
    with (fold := st.expander("Every metric", key="every_metric", on_change="rerun")):
        if fold.open:
            table = tried.score_table(editor.learned)
            score_views.show_scores(score_views.described(table, tried.target))


def _by_group(tried: Inspection) -> None:
    visit, columns = session.visit(), breakdown.columns_of(tried.data)
    st.markdown(f"**For whom it fails.** {group_table.searched(tried)}")
    safe_text.show_notices(verdict_view.worse_groups(tried))
    worst = [finding.column for finding in breakdown.search(tried).findings]
    column = next((name for name in (visit.breakdown_by, *worst) if name in columns), None)
    with st.container(horizontal=True):
        st.selectbox(
            "Break the figures down by",
            columns,
            index=None,
            placeholder="Choose a column",
            help="Choose any column, even one that was left out. Dates are grouped by period, "
            "numbers by range and texts by length. The report shows this table too.",
            **controls.showing("breakdown_by", column, partial(setattr, visit, "breakdown_by")),
        )
        label = None
        if column is not None and len(tried.rules.labels) > 1:
            label = st.selectbox("For", tried.label_order, index=None, placeholder="All labels")
    if column is not None:
        st.html(f"<style>{group_table.CSS}</style>{group_table.html(tried, column, label)}")
        st.caption("The brackets and the bars show each share's 95% interval.")


def _by_label(tried: Inspection) -> None:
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
    shown = grid_names.with_short_index(table[[*_HELP, "rules"]])
    style.tall_table("scores", shown, column_config=columns)
