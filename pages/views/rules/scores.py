"""The Scores tab: the figures by group of rows, by label, and by every metric."""

from functools import partial

import streamlit as st

from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evaluation.performance import breakdown
from mlcore.runs.editing.editor import RuleEditor
from pages.state import session
from pages.ui import controls, grid_names, safe_text, style
from pages.views.shared import group_table, score_views, verdict_view


def show(editor: RuleEditor) -> None:
    tried = editor.current
    _show_groups(tried)
    if len(tried.rules.labels) > 1:
        _show_labels(tried)
    fold = st.expander("Every metric", key="every_metric", on_change="rerun")
    if fold.open:
        with fold:
            table = tried.score_table(editor.learned)
            score_views.show_scores(score_views.described(table, tried.target))


def _show_groups(tried: Inspection) -> None:
    visit = session.visit()
    st.markdown(f"**For whom it fails.** {group_table.search_summary(tried)}")
    safe_text.show_notices(verdict_view.failing_groups(tried))

    # Until the visitor chooses a column, the table is of the one whose group does worst.
    columns = breakdown.columns_of(tried.data)
    worst_first = [finding.column for finding in breakdown.search(tried).findings]
    column = next((name for name in (visit.breakdown_by, *worst_first) if name in columns), None)
    label = None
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
        if column is not None and len(tried.rules.labels) > 1:
            label = st.selectbox("For", tried.label_order, index=None, placeholder="All labels")
    if column is not None:
        st.html(f"<style>{group_table.CSS}</style>{group_table.html(tried, column, label)}")
        st.caption("The brackets and the bars show each share's 95% interval.")


def _show_labels(tried: Inspection) -> None:
    part = tried.fairer_part
    st.markdown(f"**Each label**, on {PART_NAMES[part]} rows")
    table = tried.label_table(part)
    table = table.assign(
        rows=table.tp + table.fn,
        precision=table.precision.where(table.tp + table.fp > 0),  # Given to no row, it has none.
    )
    score = partial(st.column_config.NumberColumn, format=style.SCORE_FORMAT)
    columns = {
        "rows": st.column_config.NumberColumn(help="How many rows have the label.", format="%d"),
        "precision": score(help="Of the rows that are given the label, the share that have it."),
        "recall": score(help="Of the rows that have the label, the share that are given it."),
        "f1": score("F1", help="Balances precision and recall."),
    }
    shown = grid_names.with_short_index(table[[*columns, "rules"]])
    style.tall_table("scores", shown, column_config=columns, placeholder="")
