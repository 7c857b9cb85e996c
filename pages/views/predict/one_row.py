"""One row's values, to change, beside the labels that it gets and why."""

import numpy as np
import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.rules.like_rows import TrainingRows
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


def show(rules: RuleSet, data: Dataset | None, held_out: np.ndarray | None = None) -> None:
    form, answer = st.columns([2, 3], gap="medium")
    with form:
        row, truth = 0, None
        if data is not None:
            first = int(held_out[0]) if held_out is not None and len(held_out) else 0
            title = f"Row, from 1 to {len(data.Y):,}"
            row = st.number_input(title, 1, len(data.Y), first + 1, key=f"row_{id(data)}") - 1
            if (labels := data.Y.iloc[row]).notna().any():
                truth = labels
        use = "" if held_out is None else "Held out. " if row in held_out else "Not held out. "
        st.caption(f"{use}Change a value to see what follows. An empty field is a gap.")
        values, changed = row_form.show(rules, None if data is None else data.X, row)
    with answer:
        try:
            explanation.show(rules, values, None if changed else truth, _training_rows(rules))
        except DataError as error:
            safe_text.show_error(error)
