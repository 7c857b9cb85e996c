"""The form that corrects how a file is read, with no new upload."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from mlcore.data.dataset import Reading
from mlcore.data.origin import Origin
from mlcore.data.reading.labels import Choice
from mlcore.data.reading.source import DROPPED, Outline
from mlcore.support.errors import DataError
from pages.state import session
from pages.ui import safe_text
from pages.views.data import source_picker

BY_NAME, FIRST, LAST, LISTED = "By name", "First N", "Last N", "Listed in one column"
_KINDS = {
    "number": "Read as numbers",
    "category": "Read as categories",
    "date": "Read as dates",
    "text": "Read as text",
    "list": "Read as lists",
    "ordered": "Read in order",
}
_MOST_ANSWERS = 200
_DECIMALS = {None: "Work it out", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_DATE_ORDERS = {None: "Work it out", True: "Day first: 31/12", False: "Month first: 12/31"}


@st.fragment
def form(origin: Origin, reading: Reading | None) -> None:
    """`reading` is what the origin's choices led to, or None if they failed."""
    before = origin.choices
    choices: dict[str, Any] = {}
    layout = st.container(horizontal=True)
    try:
        source = origin.files.source
        if len(source.sheets) > 1:
            shown = reading.sheet if reading else before.get("sheet")
            place = source.sheets.index(shown) if shown else None
            choices["sheet"] = layout.selectbox(
                "Sheet", source.sheets, place, placeholder="The largest", **_kept("sheet")
            )
        if source.format in ("CSV", "Excel"):
            same_sheet = reading and choices.get("sheet", reading.sheet) == reading.sheet
            choices["header_row"] = layout.number_input(
                "Header row",
                min_value=0,
                value=before.get("header_row"),
                placeholder=f"Found: {reading.header_row}" if reading and same_sheet else "Find it",
                help="The row of column names, counted from 1. Use 0 if there is none.",
                **_kept("header_row"),
            )
        outline = source.outline(**choices)
    except DataError as error:
        if (failed := session.visit().failure) is None or failed.message != str(error):
            safe_text.show_error(error)
        return
    if source.format not in ("ARFF", "LIBSVM"):
        choices["decimal"] = _pick(layout, "Decimal mark", _DECIMALS, before.get("decimal"))
        choices["day_first"] = _pick(layout, "Date order", _DATE_ORDERS, before.get("day_first"))
    columns = _Columns(outline.columns, f"{outline.sheet} {outline.header_row}")
    choices["labels"] = _labels(columns, before.get("labels"), reading)
    choices |= _features(columns, origin, reading)
    choices["kinds"] = _kinds(columns, origin, outline)
    if st.button("Apply", type="primary"):
        made = {name: value for name, value in choices.items() if value not in (None, [], {})}
        source_picker.attempting(replace(origin, choices=made))()
        st.rerun()
    if not outline.top.empty:
        st.caption("The top of the file, as it is written")
        st.dataframe(outline.top.rename(columns=lambda place: str(place + 1)), height=220)


class _Columns:
    """Pickers of columns. They start afresh when another sheet or header brings other names."""

    def __init__(self, names: list[str], table: str) -> None:
        self.names, self.table, self._known = names, table, set(names)

    def known(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self._known]

    def pick(self, title: str, chosen: Iterable[str], **options: Any) -> list[str]:
        options |= _kept(f"{title} {self.table}")
        return st.multiselect(title, self.names, self.known(chosen), **options)


def _labels(columns: _Columns, before: Choice | None, reading: Reading | None) -> Choice | None:
    shown = before
    if reading and not isinstance(before, int):
        shown = reading.listing_column or reading.label_columns
    start = LISTED if isinstance(shown, str) else BY_NAME
    if isinstance(shown, int):
        start = FIRST if shown > 0 else LAST
    ways = [BY_NAME, FIRST, LAST, LISTED]
    way = st.segmented_control("Labels", ways, default=start, required=True, **_kept("label_way"))
    chosen: Choice | None
    if way == BY_NAME:
        names = shown if isinstance(shown, list) else []
        chosen = columns.pick(
            "Label columns",
            names,
            placeholder="Type part of a name, and choose one match or all",
            select_all=True,
            wrap=len(names) < 20,
        )
    elif way == LISTED:
        chosen = st.selectbox(
            "The column that lists each row's labels",
            columns.names,
            columns.names.index(str(shown)) if shown in columns.names else None,
            placeholder="Its cells look like: billing; outage",
            **_kept(f"listing {columns.table}"),
        )
    else:
        count = abs(shown) if isinstance(shown, int) else None
        count = st.number_input("Number of label columns", 1, value=count, **_kept("label_count"))
        chosen = count and (count if way == FIRST else -count)
    # Labels that were left alone go on following the file, or its XML.
    return before if chosen == shown else chosen


def _features(columns: _Columns, origin: Origin, reading: Reading | None) -> dict[str, Any]:
    before = origin.choices
    reasons = reading.left_out if reading else dict.fromkeys(before.get("drop", []), DROPPED)
    out = columns.pick(
        "Columns to leave out",
        reasons,
        placeholder="None",
        help="Rules will not use these. Remove one from the list to put it back.",
    )
    return {
        "drop": [name for name in out if reasons.get(name, DROPPED) == DROPPED],
        "keep": sorted(set(columns.known([*before.get("keep", []), *reasons])) - set(out)),
    }


def _kinds(columns: _Columns, origin: Origin, outline: Outline) -> dict[str, Any]:
    before = origin.choices.get("kinds", {})
    orders = {name: own for name, own in before.items() if not isinstance(own, str)}
    before = before | dict.fromkeys(orders, "ordered")
    kinds: dict[str, Any] = {}
    for place, (kind, title) in zip([*st.columns(3), *st.columns(3)], _KINDS.items(), strict=True):
        with place:
            chosen = [name for name, own in before.items() if own == kind]
            kinds |= dict.fromkeys(columns.pick(title, chosen, placeholder="As found"), kind)
    for name in [name for name, kind in kinds.items() if kind == "ordered"]:
        with suppress(DataError):  # Apply will say why the table cannot be read.
            answers = origin.files.source.answers(name, outline.sheet, outline.header_row)
            if len(answers) <= _MOST_ANSWERS:
                kinds[name] = _order(name, answers, orders.get(name, []), columns) or "ordered"
    return kinds


def _order(name: str, answers: list[str], before: list[str], columns: _Columns) -> list[str]:
    return st.multiselect(
        f"Order of {safe_text.literal(name)}, lowest first",
        answers,
        [answer for answer in before if answer in answers],
        placeholder="Pick every answer in turn",
        help="Numbers, ranges and amounts order themselves, so for them this may stay empty.",
        select_all=False,
        wrap=True,
        **_kept(f"order of {name} {columns.table}"),
    )


def _pick(place: Any, title: str, options: dict[Any, str], chosen: object) -> Any:
    texts = list(options.values())
    text = place.selectbox(title, texts, list(options).index(chosen), **_kept(title))
    return list(options)[texts.index(text)]


def _kept(name: str) -> dict[str, Any]:
    """Keep what was typed but not yet applied over a page switch."""
    return {"key": source_picker.fresh(f"correct {name}"), "persist_state": "session"}
