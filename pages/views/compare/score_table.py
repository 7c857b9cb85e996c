"""A table of scores in which long names wrap. Streamlit's own cuts off the names or the scores."""

import html

import pandas as pd
import streamlit as st

from pages.ui import safe_text

_CSS = """
.scores { overflow-x: auto; }
.scores table { width: 100%; font-size: 0.875rem; border-collapse: collapse; }
.scores :is(th, td) { padding: 0.4rem 0.6rem; border-bottom: 1px solid #8883; text-align: left; }
.scores th { font-weight: 400; }
.scores thead th { font-weight: 600; vertical-align: bottom; }
.scores .best { background: rgba(0, 114, 178, 0.18); font-weight: 600; }
"""


def show(texts: pd.DataFrame, best: pd.DataFrame | None = None, corner: str = "") -> None:
    """Show cells of text under their names. `best` has the same shape, and marks those to shade."""
    header = "".join(f"<th>{_name(title)}</th>" for title in [corner, *texts.columns])
    rows = []
    for row, (name, *cells) in enumerate(texts.itertuples()):
        marks = [False] * len(cells) if best is None else best.iloc[row].tolist()
        shown = map(_cell, cells, marks)
        rows.append(f'<tr><th scope="row">{_name(name)}</th>{"".join(shown)}</tr>')
    st.html(
        f'<style>{_CSS}</style><div class="scores"><table>'
        f"<thead><tr>{header}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _name(name: object) -> str:
    """A learner's settings have no spaces, so tell the browser where else a line may end."""
    return "<wbr>".join(map(html.escape, safe_text.words(str(name))))


def _cell(text: str, is_best: bool) -> str:
    unbroken = html.escape(text).replace(" ± ", "&nbsp;±&nbsp;")
    return f'<td class="best">{unbroken}</td>' if is_best else f"<td>{unbroken}</td>"
