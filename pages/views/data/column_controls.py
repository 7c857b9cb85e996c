"""The controls that say how a table's features are read."""

from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import Any

import streamlit as st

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
_MOST_ANSWERS = 200  # Nobody would pick from a longer list.


def left_out(corrector: Corrector) -> None:
    chosen = list(corrector.left_out)
    st.multiselect(
        "Columns to leave out",
        list(dict.fromkeys([*_features(corrector), *chosen])),
        placeholder="None",
        help="Rules will not use these. Remove one from the list to keep it.",
        **fields.showing(corrector, "left out", chosen, corrector.choose_left_out),
    )


def kept(corrector: Corrector) -> None:
    st.multiselect(
        "Columns to keep",
        _features(corrector),
        help="Rules may use these, even an identifier or the column that rows are held out by.",
        **fields.option(corrector, "keep", []),
    )


def weight(corrector: Corrector) -> None:
    st.selectbox(
        "Row weights",
        _features(corrector),
        index=None,
        placeholder="None: all rows count alike",
        help="A column that says how much each row counts, as in a survey. Learning and every "
        "score follow it, and no rule reads it.",
        **fields.option(corrector, "weight"),
    )


def kinds(corrector: Corrector) -> None:
    """Let the visitor choose some columns, and then their kind, their order and their gaps."""
    features = _features(corrector)
    key = fields.key(corrector, "to change")
    at_fault = columns_at_fault(corrector)  # A refusal picks these, so that the cure is at hand.
    if at_fault and set(at_fault).isdisjoint(st.session_state.get(key, [])):
        st.session_state[key] = at_fault
    columns = st.multiselect(
        "Change the kind or the gaps of",
        features,
        placeholder="Choose columns",
        select_all=True,
        key=key,
    )
    if not columns:
        return
    their_kinds = {corrector.kind_of(name) for name in columns}
    kind = their_kinds.pop() if len(their_kinds) == 1 else None
    st.selectbox(
        "Kind",
        list(_KINDS),
        index=None,
        format_func=_KINDS.__getitem__,
        placeholder="As found",
        help="Rules compare numbers, dates and ordered answers, match a category, look for words "
        "in a text, and for items in a list. Clear this to let rulescope guess the kind.",
        **fields.showing(corrector, "kind", kind, partial(corrector.choose_kind, columns)),
    )
    if kind == "ordered":
        for name in columns:
            order(corrector, name)
    gaps(corrector, columns)


def columns_at_fault(corrector: Corrector) -> list[str]:
    """Return the features whose kind a refusal is about."""
    refused = corrector.visit.refused
    if refused is None or refused.error.option != "kinds":
        return []
    features = set(_features(corrector))
    return [name for name in refused.error.columns if name in features]


def gaps(corrector: Corrector, columns: list[str]) -> None:
    """Show the values that mean no answer in all of some columns."""
    given = [corrector.gaps.get(name, []) for name in columns]
    shared = [value for value in given[0] if all(value in values for values in given)]
    answers = dict.fromkeys(
        answer for name in columns[:_MOST_ANSWERS] for answer in corrector.glance.answers(name)
    )
    st.multiselect(
        "Values that mean no answer",
        list(dict.fromkeys([*shared, *islice(answers, _MOST_ANSWERS)])),
        placeholder="None. Such as Don't know, or -9",
        help="These count as missing, in new rows too. You can type one that is not listed.",
        accept_new_options=True,
        select_all=False,
        **fields.showing(
            corrector, f"gaps of {columns}", shared, partial(corrector.choose_gaps, columns)
        ),
    )


def order(corrector: Corrector, column: str) -> None:
    unanswered = corrector.gaps.get(column, [])
    answers = [answer for answer in corrector.glance.answers(column) if answer not in unanswered]
    if len(answers) > _MOST_ANSWERS:
        return
    given = corrector.choices.get("kinds", {}).get(column)
    chosen = [answer for answer in given if answer in answers] if isinstance(given, list) else []
    st.multiselect(
        f"Order of {safe_text.literal(column)}, lowest first",
        answers,
        placeholder="Pick every answer in turn",
        help="Leave this empty for numbers, ranges and amounts, whose order is clear.",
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
    _notation_picker(corrector, "Decimal mark", "decimal", style.DECIMAL_MARKS)


def date_order(corrector: Corrector) -> None:
    _notation_picker(corrector, "Date order", "day_first", style.DATE_ORDERS)


def _notation_picker(
    corrector: Corrector, title: str, name: str, options: Mapping[Any, str]
) -> None:
    shown = fields.option(corrector, name)
    st.selectbox(
        title,
        list(options),
        index=None,
        format_func=options.__getitem__,
        placeholder="As found",
        **shown,
    )


def _features(corrector: Corrector) -> list[str]:
    labels = set(corrector.glance.label_columns)
    return [name for name in corrector.glance.columns if name not in labels]
