"""One row's features, which the visitor may change."""

from typing import Any

import pandas as pd
import streamlit as st

from mlcore.data.columns import Column, TrimmedColumn
from mlcore.data.items import items_of
from mlcore.rules.expressions import readings
from mlcore.rules.ruleset import RuleSet
from pages.ui import controls, safe_text

MOST_FIELDS = 16


def changes_to(rules: RuleSet, X: pd.DataFrame | None, row: int) -> dict[str, Any]:
    """Return the values that were entered in a row's fields, by column. Clear it to restore them.

    They last until another row is shown, so a row always starts as the data has it.
    """
    key = _form_key(rules, X, row)
    if st.session_state.get("changed row", [None])[0] != key:
        # While `X` is held here, no other table can get its id.
        st.session_state["changed row"] = key, X, {}
    return st.session_state["changed row"][2]


def _form_key(rules: RuleSet, X: pd.DataFrame | None, row: int) -> str:
    return f"form_{id(X)}_{row}_{hash(rules.used_columns)}"


def show(rules: RuleSet, X: pd.DataFrame | None, row: int) -> tuple[pd.DataFrame, bool]:
    """Return the row as the form has it, and if it was changed. With no `X` it starts empty."""
    columns = rules.used_columns
    given = {c.name: _plain(None if X is None else X[c.name].iloc[row], c) for c in columns}
    key, changes = _form_key(rules, X, row), changes_to(rules, X, row)
    shown = list(columns)
    if len(columns) > MOST_FIELDS:
        fired = rules.fires(pd.DataFrame([given], dtype=object))[0]
        read = {
            c.column
            for rule, on in zip(rules, fired, strict=True)
            if on
            for c in readings(rule.body)
        }
        shown = sorted(columns, key=lambda column: column.name not in read)[:MOST_FIELDS]
        shown[:0] = st.multiselect(
            "More features",
            [column for column in columns if column not in shown],
            format_func=lambda column: column.name,
            placeholder=f"Change another of the {len(columns):,} features in use",
            label_visibility="collapsed",
            key=f"{key}_more",
        )
    for column in (column for column in shown if column.kind == "text"):
        _field(column, (given | changes)[column.name], changes, key)
    halves = st.columns(2)
    for place, column in enumerate(column for column in shown if column.kind != "text"):
        with halves[place % 2]:
            _field(column, (given | changes)[column.name], changes, key)
    values = given | changes
    is_changed = any(_plain(values[c.name], c) != given[c.name] for c in columns)
    return pd.DataFrame([values], dtype=object), is_changed


def _plain(value: Any, column: Column) -> Any:
    if column.kind == "list":
        return [] if pd.isna(value) is True else sorted(items_of(value, column.categories))
    if column.kind == "text":  # A field of one line would drop a line break, and so join two words.
        return "" if pd.isna(value) else " ".join(str(value).splitlines())
    if pd.isna(value):
        return None
    if column.kind == "date":
        return pd.Timestamp(value)
    return float(value) if column.kind == "number" else value


def _field(column: Column, value: Any, changes: dict[str, Any], form: str) -> None:
    key, label = f"{form}_field_{column.name}", safe_text.literal(column.name)

    def common(shown: Any) -> dict[str, Any]:
        return controls.showing(key, shown, lambda new: changes.update({column.name: new}))

    # A model file may list only the values that its rules name, so others must be typed.
    choosing: dict[str, Any] = {"accept_new_options": isinstance(column, TrimmedColumn)}
    # Starting from None lets the visitor clear a field; its value comes from the state.
    if column.kind == "text":
        st.text_input(label, live=True, placeholder="Type a text", **common(value))
    elif column.kind == "list":
        items = dict.fromkeys([*column.categories, *value])
        st.multiselect(label, list(items), placeholder="none", **choosing, **common(value))
    elif column.kind in ("category", "ordered"):
        options = dict.fromkeys([*column.categories, *[value] * (value is not None)])
        st.selectbox(label, list(options), None, placeholder="missing", **choosing, **common(value))
    elif column.kind == "number":
        st.number_input(
            label, value=None, step=1.0, format="%g", placeholder="missing", **common(value)
        )
    else:
        moment = None if value is None else pd.Timestamp(value)
        limits = pd.Timestamp("1700"), pd.Timestamp("2250")
        if moment is None or moment == moment.normalize():
            st.date_input(
                label, None, *limits, format="YYYY-MM-DD", **common(moment and moment.date())
            )
        else:
            st.datetime_input(
                label, None, *limits, format="YYYY-MM-DD", **common(moment.to_pydatetime())
            )
