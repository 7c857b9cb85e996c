"""The Size tab: picking one of the rule sets, from small to large, that a run offers."""

import streamlit as st

from mlcore.evolution.edition import EDITION
from mlcore.rules.display.risk_table import MOST_CONDITIONS
from mlcore.rules.voting import VotingName
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from pages.state import guiding, session
from pages.ui import controls, lesson_links, live_chart, style
from pages.views.shared import run_charts

# What each selector in `mlcore/selection/selectors/` keeps. None takes the chart's highest point.
_RULES_THAT: dict[VotingName, str] = {
    "any": "improve the training score by more than luck would",
    "weighted": "improve the probabilities on training rows by more than luck would",
    "first": "best pick out whole label sets on training rows",
    "class": "put more training rows in the right class than luck would",
}


def show(run: Run, editor: RuleEditor) -> None:
    with st.spinner("Working out the other sizes…"):
        table = editor.size_table
    if len(table) == 1:
        st.markdown("This run offers one size only: it found no rules, or had no final selection.")
        return
    rule_sets, recommended = editor.sizes

    def describe(place: int) -> str:
        rules = rule_sets[place]
        text = style.size_text(len(rules), rules.n_conditions)
        if rules.is_pocket_scorecard and rules.n_conditions:
            text += ", a pocket scorecard"
        if place == recommended:
            text += " (recommended)"
        return text

    resize = session.editing(editor, RuleEditor.resize, by_place=False)
    st.select_slider(
        "Size of the rule set",
        list(table.index),
        format_func=describe,
        help="One run yields all of these. The other tabs, the downloads and the Predict page use "
        "the one that you choose, with your edits." + lesson_links.link("regions"),
        **controls.showing(f"size_{editor.generation}", editor.place, resize),
    )
    if len(editor.rules.labels) == 1:
        st.caption(_pocket_scorecard_hint(editor))
    live_chart.show(run_charts.score_by_size(editor), "score by size")
    st.caption(
        f"{_how_recommended(run, editor)} The chart shows each size before any edits, and the "
        "large dots mark yours. If you choose by the held-out score, that score will be too high."
    )


def _pocket_scorecard_hint(editor: RuleEditor) -> str:
    what = "points to add up by hand, and a table of each total's risk"
    if editor.rules.voting_kind.has_points:
        return (
            f"With up to {MOST_CONDITIONS} conditions, the Rules tab and the report show a pocket "
            f"scorecard: {what}."
        )
    return f"For a pocket scorecard, with {what}, choose weighted voting on the Evolve page."


def _how_recommended(run: Run, editor: RuleEditor) -> str:
    if run.record.search != EDITION:
        return "An earlier release recommended a size, which need not score best here."
    text = (
        f"The recommended size has the rules that {_RULES_THAT[editor.learned.rules.voting]}, "
        "within the limit on conditions. Another size may score higher."
    )
    guidance = guiding.learned_under(run, editor.generation)
    if guidance.keeps or guidance.promises:
        text += " What your guidance keeps or asks for comes first, even if it lowers the score."
    return text
