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
_MOST_ANSWERS = 200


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
        help="Rules may use these, even an identifier or the column that rows are held out by.",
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


def kinds(corrector: Corrector) -> None:
    """Choose some columns, and then their kind, their order and their gaps."""
    features, key = _features(corrector), fields.key(corrector, "to change")
    at_fault = blamed(corrector)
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
    own = {corrector.kind_of(name) for name in columns}
    kind = own.pop() if len(own) == 1 else None
    st.selectbox(
        "Kind",
        list(_KINDS),
        None,
        _KINDS.__getitem__,
        placeholder="As found",
        help="Rules compare numbers, dates and ordered answers, match a category, look for words "
        "in a text, and for items in a list. Clear this to let rulescope guess the kind.",
        **fields.showing(corrector, "kind", kind, partial(corrector.choose_kind, columns)),
    )
    if kind == "ordered":
        for name in columns:
            order(corrector, name)
    gaps(corrector, columns)


def blamed(corrector: Corrector) -> list[str]:
    """Return the features whose kind a refusal is about."""
    if (failure := corrector.visit.refused) is None or failure.error.option != "kinds":
        return []
    features = set(_features(corrector))
    return [name for name in failure.error.columns if name in features]


def gaps(corrector: Corrector, columns: list[str]) -> None:
    given = [corrector.gaps.get(name, []) for name in columns]
    shared = [value for value in given[0] if all(value in values for values in given)]
    answers = dict.fromkeys(
        a for name in columns[:_MOST_ANSWERS] for a in corrector.glance.answers(name)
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
    _settle(corrector, "Decimal mark", "decimal", style.DECIMAL_MARKS)


def date_order(corrector: Corrector) -> None:
    _settle(corrector, "Date order", "day_first", style.DATE_ORDERS)


def _settle(corrector: Corrector, title: str, name: str, options: Mapping[Any, str]) -> None:
    shown = fields.option(corrector, name)
    st.selectbox(title, list(options), None, options.__getitem__, placeholder="As found", **shown)


def _features(corrector: Corrector) -> list[str]:
    labels = set(corrector.glance.label_columns)
    return [name for name in corrector.glance.columns if name not in labels]
