"""Picking one of the sizes that a run offers."""

import streamlit as st

from mlcore.runs.editing.editor import RuleEditor
from pages.state import session
from pages.ui import controls, lesson_links, style
from pages.views.shared import run_charts


def show(editor: RuleEditor) -> None:
    with st.spinner("Working out the other sizes…"):
        sizes = editor.size_table
    if len(sizes) == 1:
        st.markdown("This run offers one size only: it found no rules, or had no final selection.")
        return

    def describe(place: int) -> str:
        text = style.size_text(sizes.rules[place], sizes.conditions[place])
        return text + " (recommended)" * (place == editor.sizes[1])

    resize = session.editing(editor, RuleEditor.resize, by_place=False)
    st.select_slider(
        "Size of the rule set",
        list(sizes.index),
        format_func=describe,
        help="One run yields all of these." + lesson_links.link("regions"),
        **controls.showing(f"size_{editor.generation}", editor.place, resize),
    )
    style.chart(run_charts.score_by_size(sizes, editor.place, editor.objective))
    st.caption(
        "The recommended size scores best on the training rows, after a charge for each condition; "
        "a smaller one may do nearly as well. The other tabs, the downloads and the Predict page "
        "use the size that you pick, and your edits go along. Picking by the held-out "
        "curve makes that score optimistic."
    )
