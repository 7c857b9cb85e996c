"""One row's values, which can be changed, beside the labels that it gets and why."""

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.rules.doubt.like_rows import TrainingRows
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Ints
from mlcore.support.errors import DataError
from pages.state import session
from pages.ui import safe_text
from pages.views.predict import explanation
from pages.views.predict.row_form import RowForm

_HOW_TO_USE = "Change a value, and the prediction follows. Empty means missing."


def show(rules: RuleSet, data: Dataset | None, held_out: Ints | None = None) -> None:
    """Without `data`, the form starts empty. `held_out` is given if the rules were made on it."""
    left, right = st.columns([2, 3], gap="medium")
    with left:
        top = st.container(horizontal=True, vertical_alignment="bottom")
        with top:
            row = 0 if data is None else _choose_row(data, held_out)
        form = RowForm.of(rules, None if data is None else data.X, row)
        top.button(
            "Clear" if data is None else "Restore row",
            on_click=form.changes.clear,
            disabled=not form.is_changed,
        )
        st.caption(_HOW_TO_USE if data is None else _caption(row, held_out, form.is_changed))
        form.show(rules)
    truth = None
    if data is not None and not form.is_changed and data.Y.iloc[row].notna().any():
        truth = data.Y.iloc[row]
    with right:
        try:
            explanation.show(rules, form.frame(), truth, _training_rows(rules))
        except DataError as error:
            safe_text.show_error(error)


def _choose_row(data: Dataset, held_out: Ints | None) -> int:
    """Return a row's position. It starts at a held-out row, whose answer is a fair example."""
    n_rows = len(data.Y)
    first = int(held_out[0]) if held_out is not None and len(held_out) else 0
    number = st.number_input(
        f"Row, from 1 to {n_rows:,}",
        min_value=1,
        max_value=n_rows,
        value=first + 1,
        key=f"row_{id(data)}",
    )
    return number - 1


def _caption(row: int, held_out: Ints | None, is_changed: bool) -> str:
    if is_changed:
        return f"Changed, so this is no longer row {row + 1:,}."
    if held_out is None:
        return _HOW_TO_USE
    return f"This row was {'' if row in held_out else 'not '}held out. {_HOW_TO_USE}"


def _training_rows(rules: RuleSet) -> TrainingRows | None:
    """Return the rows that a run's rules were learned from.

    A model file has none: the current data may suit it, and yet not be what it learned from.
    """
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
