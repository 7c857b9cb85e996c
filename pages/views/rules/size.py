"""Picking one of the sizes that a run offers."""

import streamlit as st

from mlcore.evolution.edition import EDITION
from mlcore.rules.voting import VotingName
from mlcore.runs.editing.editor import RuleEditor
from pages.state import guiding, session
from pages.ui import controls, lesson_links, live_chart, style
from pages.views.shared import run_charts

# What each selector in `mlcore/selection/selectors/` does. None takes the chart's highest point.
_HOW_CHOSEN: dict[VotingName, str] = {
    "any": (
        "The recommended size has the rules that improve the training score by more than luck "
        "would, as far as the limit on conditions allows. A larger one may score higher by luck."
    ),
    "weighted": (
        "The recommended size has the rules that improve the probabilities on training rows by "
        "more than luck would, as far as the limit on conditions allows. It is not chosen by "
        "this score, so another size may score higher."
    ),
    "first": (
        "The recommended size has the rules that best pick out whole label sets on training rows, "
        "as far as the limit on conditions allows. It is not chosen by this score, so even a "
        "smaller size may score higher."
    ),
    "class": (
        "The recommended size has the rules that put more training rows in the right class than "
        "luck would, as far as the limit on conditions allows. A larger one may score higher by "
        "luck."
    ),
}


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
    recommended, target = editor.sizes[1], editor.learned.target
    chart = run_charts.score_by_size(sizes, editor.place, editor.objective, target, recommended)
    live_chart.show(chart, "score by size")
    st.caption(
        f"{_how_recommended(editor)} The chart shows each size before any edits. The large dots "
        "mark the size that you chose, which the other tabs, the downloads and the Predict page "
        "use, with your edits. If you choose by the held-out score, that score will be too high."
    )


def _how_recommended(editor: RuleEditor) -> str:
    run = session.visit().run
    assert run is not None  # A model file has no sizes.
    if run.record.search != EDITION:
        return "An earlier release recommended a size, which need not score best here."
    text = _HOW_CHOSEN[editor.learned.rules.voting]
    guidance = guiding.learned_under(run, editor.generation)
    if guidance.keeps or guidance.promises:
        text += " What your guidance keeps or asks for comes first, even if it lowers the score."
    return text
