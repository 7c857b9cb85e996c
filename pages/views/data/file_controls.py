"""The controls that say how a file's bytes become a table: its encoding, its sheet, its header."""

from collections.abc import Callable

import streamlit as st

from mlcore.data.reading.glance import Glance
from pages.state.correcting import Corrector
from pages.views.data import fields
from pages.views.shared import file_fields

Control = Callable[[Corrector], None]
"""A function that draws one control."""


def suited_to(glance: Glance) -> list[Control]:
    """Return the controls that a file's format has a use for."""
    by_option = {"encoding": encoding, "delimiter": delimiter, "quote": quote}
    suited: list[Control] = [by_option[option] for option in file_fields.suited_to(glance.document)]
    if glance.document.has_header:
        suited += [header_row, every_row]
    return suited


def title_of(glance: Glance) -> str:
    """Name the fold that holds the controls after what is in it."""
    if glance.document.format == "CSV":
        return "Header row, delimiter and encoding"
    return "Header row" if glance.document.has_header else "Encoding"


def show(corrector: Corrector, controls: list[Control]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for control in controls:
            with st.container(width=230):
                control(corrector)


def encoding(corrector: Corrector) -> None:
    _picker(corrector, "encoding", corrector.glance.encoding)


def delimiter(corrector: Corrector) -> None:
    _picker(corrector, "delimiter", corrector.glance.delimiter)


def quote(corrector: Corrector) -> None:
    _picker(corrector, "quote", '"')


def _picker(corrector: Corrector, option: str, found: str | None) -> None:
    """Show an option's select box. While nothing is chosen, it says what the reader found."""
    given = corrector.choices.get(option)
    placeholder = "Not found" if found is None else f"Found: {file_fields.title_of(option, found)}"
    st.selectbox(
        **file_fields.arguments(option, given),
        placeholder=placeholder,
        **fields.showing(
            corrector, option, given, lambda new: corrector.choose_layout(**{option: new})
        ),
    )


def sheet(corrector: Corrector) -> None:
    def take(name: str) -> None:
        corrector.choose_layout(sheet=name, header_row=None)

    document = corrector.glance.document
    st.selectbox(
        document.sheet_noun.capitalize(),
        list(document.sheets),
        **fields.showing(corrector, "sheet", corrector.glance.sheet, take),
    )


def header_row(corrector: Corrector) -> None:
    def take(row: int | None) -> None:
        corrector.choose_layout(header_row=row)

    found = corrector.glance.header_row
    st.number_input(
        "Header row",
        min_value=0,
        value=None,
        placeholder="Not found" if found is None else f"Found: {found}",
        help="The row of column names, counted from 1. Use 0 if there is none. Rows of questions, "
        "options or units under it are skipped automatically.",
        **fields.showing(corrector, "header_row", corrector.choices.get("header_row"), take),
    )


def every_row(corrector: Corrector) -> None:
    def take(is_on: bool) -> None:
        corrector.choose_layout(every_row=is_on or None)

    st.checkbox(
        "Every row is data",
        help="Skip nothing under the header, even if it looks like a total, a note or a heading.",
        **fields.showing(corrector, "every_row", corrector.choices.get("every_row", False), take),
    )
