"""The controls that say which table of a file is read, and how its features are."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from mlcore.support.messages import quoted
from pages.state.correcting import Corrector
from pages.ui import safe_text, style
from pages.views.data import fields

_KINDS = {
    "number": "Number",
    "category": "Category",
    "date": "Date",
    "text": "Text",
    "list": "List",
    "ordered": "Ordered",
}
_MOST_ANSWERS = 200


def sheet(corrector: Corrector) -> None:
    source, take = corrector.glance.source, partial(corrector.choose_layout, header_row=None)
    st.selectbox(
        source.sheet_noun.capitalize(),
        source.sheets,
        **fields.showing(corrector, "sheet", corrector.glance.sheet, take),
    )


def header_row(corrector: Corrector) -> None:
    found, given = corrector.glance.header_row, corrector.choices
    take = partial(corrector.choose_layout, given.get("sheet"))
    st.number_input(
        "Header row",
        0,
        value=None,
        placeholder="Not found" if found is None else f"Found: {found}",
        help="The row of column names, counted from 1. Use 0 if there is none. Rows of questions, "
        "options or units under it are found by themselves.",
        **fields.showing(corrector, "header_row", given.get("header_row"), take),
    )


def left_out(corrector: Corrector) -> None:
    features, out = _features(corrector), corrector.left_out
    st.multiselect(
        "Columns to leave out",
        list(dict.fromkeys([*features, *out])),
        placeholder="None",
        help="Rules will not use these. Remove one from the list to keep it.",
        **fields.showing(corrector, "left out", list(out), corrector.choose_left_out),
    )


def kept(corrector: Corrector) -> None:
    st.multiselect(
        "Columns to keep",
        _features(corrector),
        help="Rules may use these, although they look like identifiers.",
        **fields.option(corrector, "keep", []),
    )


def weight(corrector: Corrector) -> None:
    st.selectbox(
        "Row weights",
        _features(corrector),
        None,
        placeholder="None: all rows count alike",
        help="A column that says how much each row counts, as in a survey. Learning and every "
        "score follow it, and no rule reads it.",
        **fields.option(corrector, "weight"),
    )


def blamed(corrector: Corrector) -> str | None:
    """Return the feature that a refusal names first, if any."""
    message = failure.message if (failure := corrector.visit.failure) else ""
    places = {name: message.find(f" {quoted(name)} ") for name in _features(corrector)}
    return min((name for name in places if places[name] >= 0), key=places.__getitem__, default=None)


def kinds(corrector: Corrector) -> None:
    features, key = _features(corrector), fields.key(corrector, "to change")
    if (name := blamed(corrector)) and name not in st.session_state.get(key, []):
        st.session_state[key] = [name]
    columns = st.multiselect(
        "Change the kind of", features, placeholder="Choose columns", select_all=True, key=key
    )
    if not columns:
        return
    own = {corrector.kind_of(name) for name in columns}
    kind = own.pop() if len(own) == 1 else None
    st.selectbox(
        "Kind",
        list(_KINDS),
        None,
        _KINDS.__getitem__,
        placeholder="As found",
        help="Rules compare numbers, dates and ordered answers, match a category, look for words "
        "in a text, and for items in a list. Clear this to have the kind worked out.",
        **fields.showing(corrector, "kind", kind, partial(corrector.choose_kind, columns)),
    )
    if kind == "ordered":
        for name in columns:
            order(corrector, name)


def order(corrector: Corrector, column: str) -> None:
    if len(answers := corrector.glance.answers(column)) > _MOST_ANSWERS:
        return
    given = corrector.choices.get("kinds", {}).get(column)
    chosen = [answer for answer in given if answer in answers] if isinstance(given, list) else []
    st.multiselect(
        f"Order of {safe_text.literal(column)}, lowest first",
        answers,
        placeholder="Pick every answer in turn",
        help="Numbers, ranges and amounts order themselves, so for them this may stay empty.",
        select_all=False,
        wrap=True,
        **fields.showing(
            corrector,
            f"order of {column}",
            chosen,
            lambda picked: corrector.choose_kind([column], picked or "ordered"),
        ),
    )


def decimal_mark(corrector: Corrector) -> None:
    _settle(corrector, "Decimal mark", "decimal", style.DECIMAL_MARKS)


def date_order(corrector: Corrector) -> None:
    _settle(corrector, "Date order", "day_first", style.DATE_ORDERS)


def _settle(corrector: Corrector, title: str, name: str, options: Mapping[Any, str]) -> None:
    shown = fields.option(corrector, name)
    st.selectbox(title, list(options), None, options.__getitem__, placeholder="As found", **shown)


def _features(corrector: Corrector) -> list[str]:
    labels = set(corrector.glance.label_columns)
    return [name for name in corrector.glance.columns if name not in labels]
