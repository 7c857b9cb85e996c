"""A form with one row's features, which the visitor may change."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from mlcore.data.columns import Column, TrimmedColumn
from mlcore.data.items import items_of
from mlcore.rules.expressions import readings
from mlcore.rules.ruleset import RuleSet
from pages.ui import controls, safe_text

# More fields would not fit in a window. The visitor can add the others one by one.
MOST_FIELDS = 16
# Round years inside the range of dates that pandas can hold to the nanosecond.
_EARLIEST, _LATEST = pd.Timestamp("1700"), pd.Timestamp("2250")
_FORM_KEY = "row form"


@dataclass
class RowForm:
    """The tab keeps one form, until another row is shown. So a row starts as the data has it."""

    key: str
    X: pd.DataFrame | None
    """It is held so that no other table can get its `id`, which is in the key."""
    columns: tuple[Column, ...]
    original: dict[str, Any]
    """By column, the row's values as fields hold them."""
    changes: dict[str, Any] = field(default_factory=dict)
    """By column, what the visitor has entered."""

    @classmethod
    def of(cls, rules: RuleSet, X: pd.DataFrame | None, row: int) -> "RowForm":
        """Return the tab's form for a row of `X`. Without `X`, every value starts as missing."""
        columns = rules.used_columns
        key = f"form_{id(X)}_{row}_{hash(columns)}"
        form = st.session_state.get(_FORM_KEY)
        if form is None or form.key != key:
            original = {
                column.name: _field_value(None if X is None else X[column.name].iloc[row], column)
                for column in columns
            }
            form = cls(key=key, X=X, columns=columns, original=original)
            st.session_state[_FORM_KEY] = form
        return form

    @property
    def values(self) -> dict[str, Any]:
        return self.original | self.changes

    @property
    def is_changed(self) -> bool:
        return any(
            _field_value(self.changes[column.name], column) != self.original[column.name]
            for column in self.columns
            if column.name in self.changes
        )

    def frame(self) -> pd.DataFrame:
        """Return the row as the form now has it."""
        return pd.DataFrame([self.values], dtype=object)

    def show(self, rules: RuleSet) -> None:
        """Show a text at full width, and the other fields in two columns below."""
        shown = self._choose_columns(rules)
        for column in shown:
            if column.kind == "text":
                self._show_field(column)
        halves = st.columns(2)
        for place, column in enumerate(column for column in shown if column.kind != "text"):
            with halves[place % 2]:
                self._show_field(column)

    def _choose_columns(self, rules: RuleSet) -> list[Column]:
        """Of too many, prefer those that are read by the rules which the unchanged row meets."""
        if len(self.columns) <= MOST_FIELDS:
            return list(self.columns)
        fired = rules.fires(pd.DataFrame([self.original], dtype=object))[0]
        met_rules = [rule for rule, is_met in zip(rules, fired, strict=True) if is_met]
        read = {reading.column for rule in met_rules for reading in readings(rule.body)}
        ranked = sorted(self.columns, key=lambda column: column.name not in read)
        preferred = ranked[:MOST_FIELDS]
        added = st.multiselect(
            "More features",
            [column for column in self.columns if column not in preferred],
            format_func=lambda column: column.name,
            placeholder=f"Change another of the {len(self.columns):,} features in use",
            label_visibility="collapsed",
            key=f"{self.key}_more",
        )
        return added + preferred

    def _show_field(self, column: Column) -> None:
        title = safe_text.literal(column.name)
        value = self.values[column.name]

        def take(new: Any) -> None:
            self.changes[column.name] = new

        def showing(shown: Any) -> dict[str, Any]:
            return controls.showing(f"{self.key}_field_{column.name}", shown, take)

        # A model file may list only the values that its rules name, so others must be typed.
        can_type = isinstance(column, TrimmedColumn)
        # A widget whose default is None can be emptied. Its true value comes from `showing`.
        if column.kind == "text":
            st.text_input(title, live=True, placeholder="Type a text", **showing(value))
        elif column.kind == "list":
            items = list(dict.fromkeys([*column.categories, *value]))
            st.multiselect(
                title, items, placeholder="none", accept_new_options=can_type, **showing(value)
            )
        elif column.kind in ("category", "ordered"):
            options = list(column.categories)
            if value is not None and value not in options:
                options.append(value)
            st.selectbox(
                title,
                options,
                index=None,
                placeholder="missing",
                accept_new_options=can_type,
                **showing(value),
            )
        elif column.kind == "number":
            st.number_input(
                title, value=None, step=1.0, format="%g", placeholder="missing", **showing(value)
            )
        else:
            moment = None if value is None else pd.Timestamp(value)
            limits: dict[str, Any] = {"min_value": _EARLIEST, "max_value": _LATEST}
            if moment is not None and moment != moment.normalize():
                options_with_time = showing(moment.to_pydatetime())
                st.datetime_input(title, None, format="YYYY-MM-DD", **limits, **options_with_time)
            else:
                day = None if moment is None else moment.date()
                st.date_input(title, None, format="YYYY-MM-DD", **limits, **showing(day))


def _field_value(cell: Any, column: Column) -> Any:
    """Return a cell as its column's field holds it, so that the two can be compared."""
    if column.kind == "list":
        # For a list, `isna` answers with an array.
        return [] if pd.isna(cell) is True else sorted(items_of(cell, column.categories))
    if column.kind == "text":  # A field of one line would drop a line break, and so join two words.
        return "" if pd.isna(cell) else " ".join(str(cell).splitlines())
    if pd.isna(cell):
        return None
    if column.kind == "date":
        return pd.Timestamp(cell)
    return float(cell) if column.kind == "number" else cell
