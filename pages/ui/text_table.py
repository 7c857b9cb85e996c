"""A table for long texts and rules. Streamlit's grid can neither wrap a cell nor mark its words."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

import streamlit as st

# The least width of a column whose `width` is 1. It holds a row's number.
_REM_PER_WIDTH = 3.5


class ColumnHeading(NamedTuple):
    title: str
    width: float = 1.5
    """In proportion to the other columns'. A text needs about 3."""
    help: str = ""


def show(headings: Sequence[ColumnHeading], rows: Iterable[Sequence[str]]) -> None:
    """The cells are HTML. On a phone, page.css makes a card of each row."""
    total = sum(heading.width for heading in headings)
    head = "".join(
        f'<th style="width: {width / total:.1%}" title="{escape(hint)}">{escape(title)}</th>'
        for title, width, hint in headings
    )
    body = "".join(_row(headings, cells) for cells in rows)
    st.html(
        f'<div class="texts-frame"><table class="texts" style="--least: '
        f'{_REM_PER_WIDTH * total:.0f}rem"><thead><tr>{head}</tr></thead>{body}</table></div>'
    )


def _row(headings: Sequence[ColumnHeading], cells: Sequence[str]) -> str:
    titled = (
        f'<td data-title="{escape(heading.title)}">{cell}</td>'
        for heading, cell in zip(headings, cells, strict=True)
    )
    return f"<tr>{''.join(titled)}</tr>"
