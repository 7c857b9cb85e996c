"""Uploading a file of new rows, and correcting how it is read."""

from typing import Any, NamedTuple

import streamlit as st

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.options import ReadOptions
from mlcore.data.reading.document import Document
from mlcore.data.reading.source import Source
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.storage.kept_files import RowsFile
from mlcore.support.errors import DataError
from pages.state import data_choice, session
from pages.ui import safe_text, style
from pages.views.shared import file_fields, file_pickers

# The options that can be corrected here. The columns' kinds and the labels come from the model.
_OPTIONS = "encoding", "delimiter", "quote", "sheet", "header_row", "decimal", "day_first"
# A file may be large, and these caches are shared by all visitors.
_MOST_CACHED = 4


class OpenedRows(NamedTuple):
    source: Source
    options: ReadOptions
    data: Dataset


def choose(rules: RuleSet) -> OpenedRows | None:
    """Show the uploader, or the file in use. Return its rows, unless they cannot be read."""
    visit = session.visit()
    file_pickers.new_rows()
    if (file := visit.new_rows) is None:
        return None
    choices = {option: st.session_state.get(_key(file, option)) for option in _OPTIONS}
    try:
        source = _open(file.title, file.content)
    except DataError as error:
        safe_text.show_error(error)
        return None
    rows = None
    with st.container():  # It keeps the fold below in its place when an error comes or goes.
        try:
            data = _read(
                file.title,
                file.content,
                choices,
                columns=rules.used_columns,
                labels=rules.labels,
                are_classes=rules.gives_one_class,
                like=data_choice.training_reading(visit),
            )
            rows = OpenedRows(source=source, options=ReadOptions.of(**choices), data=data)
        except DataError as error:
            safe_text.show_error(error)
    with st.expander("How to read it", expanded=rows is None):
        _show_options(file, source.document)
    return rows


@st.cache_resource(max_entries=_MOST_CACHED, show_spinner="Opening the file…")
def _open(name: str, content: bytes) -> Source:
    return Source({name: content})


@st.cache_resource(max_entries=_MOST_CACHED, show_spinner="Reading the rows…")
def _read(
    name: str,
    content: bytes,
    choices: dict[str, Any],
    columns: tuple[Column, ...],
    labels: tuple[str, ...],
    are_classes: bool,
    like: Reading | None,
) -> Dataset:
    options = ReadOptions.of(**choices)
    return _open(name, content).rows(columns, labels, options, like, are_classes=are_classes)


def _key(file: RowsFile, option: str) -> str:
    return f"{option} of {file.key}"


def _show_options(file: RowsFile, document: Document) -> None:
    def widget(option: str) -> dict[str, Any]:
        return {"key": _key(file, option), "placeholder": "As found"}

    if len(document.sheets) > 1:
        title = document.sheet_noun.capitalize()
        st.selectbox(title, list(document.sheets), index=None, **widget("sheet"))
    for option in file_fields.suited_to(document):
        st.selectbox(**file_fields.arguments(option), **widget(option))
    if document.has_header:
        st.number_input("Header row", min_value=0, value=None, **widget("header_row"))
    st.selectbox(
        "Decimal mark",
        list(style.DECIMAL_MARKS),
        index=None,
        format_func=style.DECIMAL_MARKS.__getitem__,
        **widget("decimal"),
    )
    st.selectbox(
        "Date order",
        list(style.DATE_ORDERS),
        index=None,
        format_func=style.DATE_ORDERS.__getitem__,
        **widget("day_first"),
    )
