"""Picking one of the sizes that a run offers."""

import streamlit as st

from mlcore.runs.editor import Bench
from pages.ui import lesson_links, style
from pages.views.shared import run_charts


def show(bench: Bench) -> None:
    sizes = bench.sizes
    if len(sizes) == 1:
        st.markdown("This run offers one size only: it found no rules, or had no final selection.")
        return

    def describe(place: int) -> str:
        text = style.size_text(sizes.rules[place], sizes.conditions[place])
        return text + " (recommended)" * (place == bench.path.chosen)

    key = f"size_{id(bench)}"
    st.select_slider(
        "Size of the rule set",
        list(sizes.index),
        bench.size,
        describe,
        key,
        help="One run yields all of these." + lesson_links.link("regions"),
        on_change=lambda: bench.resize(st.session_state[key]),
    )
    style.chart(run_charts.score_by_size(sizes, bench.size, bench.objective))
    st.caption(
        "The recommended size scores best on the training rows, after a charge for each condition; "
        "a smaller one may do nearly as well. The other tabs, the downloads and the Predict page "
        "use the size that you pick, and each size keeps its own edits. Picking by the held-out "
        "curve makes that score optimistic."
    )
