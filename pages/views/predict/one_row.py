"""One row's values, to change, beside the labels that it gets and why."""

import numpy as np
import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.rules.doubt.like_rows import TrainingRows
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError
from pages.state import session
from pages.ui import safe_text
from pages.views.predict import explanation, row_form


def _training_rows(rules: RuleSet) -> TrainingRows | None:
    """A model file has none: the current data may suit it, and yet not be what it learned from."""
    visit = session.visit()
    if visit.model_file or (editor := visit.editor) is None:
        return None
    tried = editor.current.of(rules)
    rows = tried.split.train
    return TrainingRows(
        rules=rules,
        heard=tried.heard[rows],
        has_label=tried.truth[rows],
        is_known=tried.known[rows],
        weights=tried.data.weights_of(rows),
    )


def _caption(row: int, held_out: np.ndarray | None, is_changed: bool) -> str:
    if is_changed:
        return f"Changed, so this is no longer row {row + 1:,}."
    use = ""
    if held_out is not None:
        use = "This row was held out. " if row in held_out else "This row was not held out. "
    return f"{use}Change a value, and the prediction follows. Empty means missing."


def show(rules: RuleSet, data: Dataset | None, held_out: np.ndarray | None = None) -> None:
    form, answer = st.columns([2, 3], gap="medium")
    with form:
        top, caption = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
        row, truth = 0, None
        if data is not None:
            first = int(held_out[0]) if held_out is not None and len(held_out) else 0
            title = f"Row, from 1 to {len(data.Y):,}"
            row = top.number_input(title, 1, len(data.Y), first + 1, key=f"row_{id(data)}") - 1
            if (labels := data.Y.iloc[row]).notna().any():
                truth = labels
        X = None if data is None else data.X
        values, changed = row_form.show(rules, X, row)
        caption.caption(_caption(row, held_out, is_changed=changed and data is not None))
        top.button(
            "Clear" if data is None else "Restore row",
            on_click=row_form.changes_to(rules, X, row).clear,
            disabled=not changed,
        )
    with answer:
        try:
            explanation.show(rules, values, None if changed else truth, _training_rows(rules))
        except DataError as error:
            safe_text.show_error(error)
