"""Whether the rules still hold on a file, and the Then and now tab, which has the figures."""

import weakref
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.id_columns import id_columns
from mlcore.data.splits import Split
from mlcore.evaluation.checking.records import record_of, rows_of, with_record
from mlcore.evaluation.checking.report import Check, check
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.display import rule_html
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.record import TrackRecord
from mlcore.runs.storage.kept_files import ModelFile
from mlcore.support.messages import counted
from pages.state import session
from pages.ui import grid_names, safe_text, style, text_table
from pages.ui.text_table import ColumnHeading
from pages.views.shared import score_views

_LATEST_CHECK_KEY = "latest_check"
# In pixels. The grid would size these by its first few rows, whose names may be short, and whose
# changes may be empty.
NAME_WIDTH, CHANGE_WIDTH = 200, 200
_MEANINGS = {
    "change": "A change is named only if it is beyond chance, and large enough to matter.",
    "precision": "Of the rows that are given the label, the share that have it.",
    "recall": "Of the rows that have the label, the share that are given it.",
    "right": "Of the labelled rows that the rule fires on, the share that it is right about.",
    "fires": "The share of all rows that the rule fires on.",
    "rows": "The rows that have the label, or the labelled rows that the rule fires on.",
    "gaps": "The share of the cells that are empty.",
    "unlisted": "The share of the cells with a category or item that the model does not list.",
    "large": "The share of the numbers, other than 0, that are far larger than was usual before.",
    "small": "The share of the numbers, other than 0, that are far smaller than was usual before.",
}
"""By the first word of a heading, such as "precision then"."""


def result_for(rules: RuleSet, data: Dataset) -> Check:
    """Check the model in use, unless this tab has just checked the same rules on the same rows."""
    visit = session.visit()
    source = visit.model_source
    # The references are weak, so that a large file is freed once the cache of files drops it.
    question = (
        weakref.ref(data),
        weakref.ref(visit.subject),
        None if source is None else source.id,
        rules,
        rules.numbers,
    )
    latest_question, result = st.session_state.get(_LATEST_CHECK_KEY, (None, None))
    if question != latest_question:
        with st.spinner("Checking the rules…"):
            result = _check(rules, data)
        st.session_state[_LATEST_CHECK_KEY] = question, result
    return result


def _check(rules: RuleSet, data: Dataset) -> Check:
    visit = session.visit()
    if file := visit.model_file:
        record = _track_record_of_file(file, rules)
        ids = file.saved.id_columns
    elif visit.run and (editor := visit.editor):
        record = record_of(editor.current, visit.run.history.earlier)
        ids = id_columns(editor.current.data)
    else:  # Another tab has just deleted the run.
        record, ids = None, ()
    return check(rules, record, rows_of(rules, data, ids))


def _track_record_of_file(file: ModelFile, rules: RuleSet) -> TrackRecord | None:
    """Return what a model file's rules did before. If it does not say, try the current data.

    That is no use if the new rows are the current data themselves.
    """
    visit = session.visit()
    saved = replace(file.saved, rules=rules)
    current_files = visit.subject.origin.files.data.values()
    is_same_file = visit.new_rows is not None and visit.new_rows.content in current_files
    if is_same_file or (editor := visit.editor) is None:
        return saved.track_record
    return with_record(saved, editor.current.data).track_record


def show_details(result: Check, data: Dataset) -> None:
    captions = [result.basis]
    if result.findings.record is None:
        captions.append("To compare with the past, load older rows on the Data page.")
    safe_text.show_caption(captions)
    for title, table in result.shown().items():
        st.markdown(f"**{title}**")
        if title == "Rules":
            _show_rules(table)
        else:
            _show_grid(title, grid_names.with_short_index(table))
    if result.findings.n_labelled:
        fold = st.expander("All scores", key="all_scores", on_change="rerun")
        if fold.open:
            with fold:
                _show_scores(result.findings.rules, data)


def _meaning(heading: str) -> str:
    return _MEANINGS.get(heading.split()[0], "")


def _show_rules(table: pd.DataFrame) -> None:
    """Show the rules in a table that wraps its text. A grid would cut off where two differ."""
    figures = [name for name in table.columns if name not in ("text", "change")]
    shown = table[["text", "change", *figures]].head(rule_html.MOST_LINES)
    has_changes = (table.change != "").any()
    headings = [
        ColumnHeading("rule", width=0.8),
        ColumnHeading("text", width=6),
        ColumnHeading("change", width=3 if has_changes else 1.2, help=_meaning("change")),
        *(ColumnHeading(name, width=1.1, help=_meaning(name)) for name in figures),
    ]
    rows = ([_cell_html(value) for value in row] for row in shown.itertuples(name=None))
    text_table.show(headings, rows)
    if len(shown) < len(table):
        st.caption(f"{len(shown)} of {len(table):,} rules are shown. Any that changed come first.")


def _cell_html(value: object) -> str:
    """Every float in these tables is a share."""
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.1%}"
    return escape(str(value))


def _show_grid(title: str, table: pd.DataFrame) -> None:
    shares = table.select_dtypes("float").columns
    formats: dict[str, Any] = {"_index": st.column_config.Column(width=NAME_WIDTH)}
    for name in table.columns:
        if name in shares:
            formats[name] = st.column_config.NumberColumn(format="%.1f%%", help=_meaning(name))
        else:
            formats[name] = st.column_config.Column(help=_meaning(name))
    if (table.change != "").any():
        formats["change"] = st.column_config.Column(width=CHANGE_WIDTH, help=_meaning("change"))
    in_percent = table.assign(**{name: 100 * table[name] for name in shares})
    style.tall_table(f"check-{title}", in_percent, column_config=formats, placeholder="")


def _show_scores(rules: RuleSet, data: Dataset) -> None:
    labelled = np.flatnonzero(data.annotated)
    title = f"**Scores** on the file's {counted(len(labelled), 'labelled row')}"
    if n_unknown := int(data.Y.iloc[labelled].isna().to_numpy().sum()):
        title += f", leaving out {counted(n_unknown, 'unknown label cell')}"
    st.markdown(title)
    tried = Inspection(rules, data, Split(train=np.empty(0, np.intp), test=labelled))
    score_views.show_scores(score_views.described({"score": tried.scores("test")}, tried.target))
