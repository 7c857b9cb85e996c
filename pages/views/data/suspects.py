"""Which labels are probably missing or wrong?"""

from collections.abc import Sequence
from functools import partial
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.spelling import spell
from mlcore.evaluation.rule_review.compared_values import terms_in
from mlcore.evaluation.suspects.review_table import review_table, text_columns
from mlcore.evaluation.suspects.search import Suspect
from mlcore.rules.ruleset import Rule
from mlcore.runs.jobs import label_check
from mlcore.support import safe_csv
from mlcore.support.messages import counted
from pages.state import session
from pages.state.visit import Visit
from pages.ui import row_table, safe_text, text_table
from pages.ui.text_table import ColumnHeading
from pages.views.shared import batch_progress

_METHOD = (
    "Each row is judged by models that never saw it, and by its other labels. The probability "
    "estimates how likely the label is to be a mistake. A label is listed from 10%, and only if a "
    "rule backs that up. The rules come from these models, not your run."
)
_READING_A_RULE = (
    "A rule's points count for a label (+) or against it (−): the more points, the stronger the "
    "evidence. After the # is how many other rows that meet the rule have the label."
)
_LISTS = {"missing": "Probably missing", "wrong": "Probably wrong"}
_WIDTHS = {"row": 1, "label": 1.8, "probability": 1.8, "present labels": 2, "cells": 3, "rule": 4}
"""Of the table's columns, in proportion to the 3 that a column of text gets."""


def show(data: Dataset) -> None:
    visit = session.visit()
    begin = session.doing(_begin, visit)
    check = label_check.found(visit.subject, visit.owner)
    if check is None:
        st.markdown("Find the rows whose labels are probably missing or wrong.", help=_METHOD)
        st.button("Check the labels", on_click=begin)
        return
    visit.label_check = check
    if check.suspects is None:
        batch_progress.follow(check, results=lambda: None, resume=begin)
        if check.is_complete and not check.is_active:  # It ended while this was being drawn.
            st.rerun()
    elif check.suspects:
        _show_lists(data, check.suspects)
    else:
        st.markdown("No label looks mistaken: no rule clearly contradicts one.", help=_METHOD)


def _begin(visit: Visit) -> None:
    """Begin a check of the current data, and pause any of other data."""
    earlier = visit.label_check
    subject = visit.subject_to_learn_from()
    visit.label_check = label_check.begin(subject, visit.gate.queue, visit.owner)
    if earlier is not None and earlier is not visit.label_check:
        earlier.abort()


def _show_lists(data: Dataset, suspects: Sequence[Suspect]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(
            f"**{counted(len(suspects), 'label')}** may be mistaken. "
            "Read each row before you change it.",
            help=_METHOD,
        )
        session.download_button("Download CSV", "suspect-labels.csv", partial(_csv, data, suspects))
    st.caption(_READING_A_RULE)
    for kind, title in _LISTS.items():
        of_kind = [suspect for suspect in suspects if suspect.suspect == kind]
        shown = of_kind[: row_table.MOST_TEXTS]
        st.markdown(f"**{title}:** {_counts(of_kind, len(shown))}")
        if shown:
            _show_table(data, shown)


def _counts(suspects: Sequence[Suspect], n_shown: int) -> str:
    n_likely = sum(suspect.probability > 0.5 for suspect in suspects)
    text = f"{n_likely:,}" if n_likely else "none"
    if n_others := len(suspects) - n_likely:
        text += f", and {n_others:,} less likely"
    if n_shown < len(suspects):
        text += f". These are the first {n_shown}."
    return text


def _csv(data: Dataset, suspects: Sequence[Suspect]) -> str:
    return safe_csv.to_csv(review_table(data, suspects))


def _show_table(data: Dataset, suspects: Sequence[Suspect]) -> None:
    table = review_table(data, suspects).drop(columns="suspect")
    texts = text_columns(data)
    table["probability"] = table["probability"].map(_percent)

    def cell(name: str, value: Any, suspect: Suspect) -> str:
        if pd.isna(value):
            return ""
        if name not in texts:
            return escape(spell(value))
        rule = Rule(suspect.body, labels=(), weights=())
        return safe_text.marked(spell(value), terms_in([rule], name))

    headings = [
        ColumnHeading(name, 3 if name in texts else _WIDTHS.get(name, 1.5))
        for name in table.columns
    ]
    rows = (
        [cell(name, value, suspect) for name, value in zip(table.columns, values, strict=True)]
        for suspect, values in zip(suspects, table.itertuples(index=False, name=None), strict=True)
    )
    text_table.show(headings, rows)


def _percent(probability: float) -> str:
    """Round a probability, but never up to 100%, since no estimate is certain."""
    return f"{min(probability, 0.99):.0%}"
