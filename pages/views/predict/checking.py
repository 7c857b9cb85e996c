"""Whether the rules still hold on a file: one sentence, and the figures then and now."""

import weakref
from dataclasses import replace
from html import escape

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

_LATEST = "latest_check"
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


def result_for(rules: RuleSet, data: Dataset) -> Check:
    """Check the model in use, unless this tab has just checked the same rules on the same rows."""
    visit = session.visit()
    source = visit.model_source
    # A weak reference lets the cache of files free a large one.
    key = weakref.ref(data), source and source.id, weakref.ref(visit.subject), rules, rules.numbers
    if (latest := st.session_state.get(_LATEST)) is not None and latest[0] == key:
        return latest[1]
    with st.spinner("Checking the rules…"):
        if file := visit.model_file:
            record, ids = _record_of_file(file, rules), file.saved.id_columns
        elif visit.run and (editor := visit.editor):
            record = record_of(editor.current, visit.run.history.earlier)
            ids = id_columns(editor.current.data)
        else:  # Another tab has just deleted the run.
            record, ids = None, ()
        result = check(rules, record, rows_of(rules, data, ids))
    st.session_state[_LATEST] = key, result
    return result


def _record_of_file(file: ModelFile, rules: RuleSet) -> TrackRecord | None:
    """Rules that have none are compared with the current data, unless that is the same file."""
    visit, saved = session.visit(), replace(file.saved, rules=rules)
    current_files = visit.subject.origin.files.data.values()
    if (editor := visit.editor) is None or (
        visit.new_rows and visit.new_rows.content in current_files
    ):
        return saved.track_record
    return with_record(saved, editor.current.data).track_record


def show_sentence(result: Check) -> None:
    safe_text.show_answer(result.sentence, result.holds)


def show_details(result: Check, data: Dataset) -> None:
    advice = []
    if result.findings.record is None:
        advice = ["To compare with the past, load older rows on the Data page."]
    safe_text.show_caption([result.basis, *advice])
    for title, table in result.shown().items():
        st.markdown(f"**{title}**")
        if title == "Rules":
            _show_rules(table)
        else:
            _show_table(title, grid_names.with_short_index(table))
    if result.findings.n_labelled:
        with (fold := st.expander("All scores", key="all_scores", on_change="rerun")):
            if fold.open:
                _show_scores(result.findings.rules, data)


def _show_rules(table: pd.DataFrame) -> None:
    """Each rule is shown whole, since two may differ only at their ends."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return "" if np.isnan(value) else f"{value:.1%}"
        return escape(str(value))

    figures = [name for name in table.columns if name not in ("text", "change")]
    shown = table[["text", "change", *figures]].head(rule_html.MOST_LINES)
    has_changes = (table.change != "").any()
    headings = [
        ColumnHeading("rule", width=0.8),
        ColumnHeading("text", width=6),
        ColumnHeading("change", width=3 if has_changes else 1.2, help=_MEANINGS["change"]),
        *(ColumnHeading(name, width=1.1, help=_MEANINGS[name.split()[0]]) for name in figures),
    ]
    text_table.show(headings, ([*map(cell, row)] for row in shown.itertuples(name=None)))
    if len(shown) < len(table):
        st.caption(f"The first {len(shown)} of {len(table):,} rules, with those that changed first")


def _show_table(title: str, table: pd.DataFrame) -> None:
    formats = {}
    shares = table.select_dtypes("float").columns
    for name in table.columns:
        meaning = _MEANINGS.get(name.split()[0])
        if name in shares:
            formats[name] = st.column_config.NumberColumn(format="%.1f%%", help=meaning)
        else:
            formats[name] = st.column_config.Column(help=meaning)
    percentages = table.assign(**{name: 100 * table[name] for name in shares})
    if (table.change != "").any():  # Left to itself, it is as narrow as its many empty cells.
        formats["change"] = st.column_config.Column(width=230, help=_MEANINGS["change"])
    style.tall_table(f"check-{title}", percentages, column_config=formats, placeholder="")


def _show_scores(rules: RuleSet, data: Dataset) -> None:
    labelled = np.flatnonzero(data.annotated)
    n_unknown = int(data.Y.iloc[labelled].isna().to_numpy().sum())
    st.markdown(
        f"**Scores** on the file's {counted(len(labelled), 'labelled row')}"
        + f", leaving out {counted(n_unknown, 'unknown label cell')}" * bool(n_unknown)
    )
    tried = Inspection(rules, data, Split(labelled[:0], labelled))
    score_views.show_scores(score_views.described({"score": tried.scores("test")}, tried.target))
