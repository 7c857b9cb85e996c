"""A table whose cells wrap. Streamlit's grid can neither wrap a cell nor mark its words."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

import pandas as pd
import streamlit as st

from pages.ui import safe_text

# The least width of a column whose `width` is 1. It holds a row's number.
_REM_PER_WIDTH = 3.5
_CHARACTERS_PER_WIDTH = 7
# The widths of a column of scores, or of their names: from a short heading's to a sentence's.
_NARROWEST, _WIDEST = 1.4, 5


class ColumnHeading(NamedTuple):
    title: str
    width: float = 1.5
    """In proportion to the other columns'. A text needs about 3."""
    help: str = ""
    """Its tooltip."""


def show(headings: Sequence[ColumnHeading], rows: Iterable[Sequence[str]]) -> None:
    """Show rows whose cells are HTML. On a phone, page.css makes a card of each row."""
    total_width = sum(heading.width for heading in headings)
    head = "".join(
        f'<th style="width: {heading.width / total_width:.1%}" title="{escape(heading.help)}">'
        f"{_breakable(heading.title)}</th>"
        for heading in headings
    )
    body = "".join(_row(headings, cells) for cells in rows)
    least_width = f"{_REM_PER_WIDTH * total_width:.0f}rem"
    st.html(
        f'<div class="texts-frame"><table class="texts" style="--least: {least_width}">'
        f"<thead><tr>{head}</tr></thead>{body}</table></div>"
    )


def show_scores(texts: pd.DataFrame, best: pd.DataFrame | None = None, corner: str = "") -> None:
    """Show a frame of plain texts, after a column for its index that is headed `corner`.

    `best` has the shape of `texts`, and is true for the cells to shade.
    """
    headings = [_fitting(corner, texts.index)]
    headings += [_fitting(str(title), column) for title, column in texts.items()]
    rows = []
    for place, (name, *cells) in enumerate(texts.itertuples()):
        are_best = [False] * len(cells) if best is None else best.iloc[place].tolist()
        rows.append([_breakable(str(name)), *map(_score_cell, cells, are_best)])
    show(headings, rows)


def _fitting(title: str, cells: Iterable[object]) -> ColumnHeading:
    """Return the heading of a column that is about as wide as its longest cell."""
    longest = max((len(str(cell)) for cell in cells), default=0)
    width = min(max(longest / _CHARACTERS_PER_WIDTH, _NARROWEST), _WIDEST)
    return ColumnHeading(title, width)


def _breakable(name: str) -> str:
    """Escape a name, and say where its lines may end. A learner's settings have no spaces."""
    return "<wbr>".join(map(escape, safe_text.words(name)))


def _score_cell(text: str, is_best: bool) -> str:
    unbroken = escape(text).replace(" ± ", "&nbsp;±&nbsp;")
    return f'<b class="best">{unbroken}</b>' if is_best else unbroken


def _row(headings: Sequence[ColumnHeading], cells: Sequence[str]) -> str:
    titled_cells = (
        f'<td data-title="{escape(heading.title)}">{cell}</td>'
        for heading, cell in zip(headings, cells, strict=True)
    )
    return f"<tr>{''.join(titled_cells)}</tr>"
