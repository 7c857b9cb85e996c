"""Picking one of the sizes that a run offers."""

import streamlit as st

from mlcore.runs.editor import RuleEditor
from pages.ui import lesson_links, style
from pages.views.shared import run_charts


def show(editor: RuleEditor) -> None:
    sizes = editor.size_table
    if len(sizes) == 1:
        st.markdown("This run offers one size only: it found no rules, or had no final selection.")
        return

    def describe(place: int) -> str:
        text = style.size_text(sizes.rules[place], sizes.conditions[place])
        return text + " (recommended)" * (place == editor.sizes[1])

    key = f"size_{id(editor)}"
    st.select_slider(
        "Size of the rule set",
        list(sizes.index),
        editor.place,
        describe,
        key,
        help="One run yields all of these." + lesson_links.link("regions"),
        on_change=lambda: editor.resize(st.session_state[key]),
    )
    style.chart(run_charts.score_by_size(sizes, editor.place, editor.objective))
    st.caption(
        "The recommended size scores best on the training rows, after a charge for each condition; "
        "a smaller one may do nearly as well. The other tabs, the downloads and the Predict page "
        "use the size that you pick, and each size keeps its own edits. Picking by the held-out "
        "curve makes that score optimistic."
    )
