"""A model file's rules, compared with those that the current run has learned."""

from html import escape

import streamlit as st

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_comparison import RuleComparison, compare_rules
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, named
from mlcore.support.remembering import remembered
from pages.state import beside_file, server, session
from pages.ui import grid_names, safe_text, style
from pages.views.rules import waiting

_compare = remembered(compare_rules)


def show_summary(editor: RuleEditor) -> None:
    """Give the comparison in a sentence, or else a button that learns rules to compare with."""
    visit = session.visit()
    run = beside_file.run_beside(visit)
    if run is not None and run.is_active:
        session.follow(lambda: _show_progress(run), server.tick_seconds(), lambda: run.is_active)
    elif (learned := _learned_rules()) is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("Would rules that are learned from this data do better?", width="content")
            learn = session.doing(beside_file.learn_beside, visit, visit.run)
            st.button("Learn rules and compare", type="primary", on_click=learn)
    else:
        try:
            sentence = _compare(editor.current, learned).sentence
        except DataError as error:
            sentence = str(error)
        st.html(f'<div data-testid="beside-learned"><b>{escape(sentence)}</b></div>')


def show(editor: RuleEditor) -> None:
    """Compare the two sets of rules label by label."""
    if (learned := _learned_rules()) is None:
        st.markdown("Once rules have been learned from this data, each label is compared here.")
        return
    try:
        comparison = _compare(editor.current, learned)
    except DataError as error:
        safe_text.show_notices([str(error)])
        return
    _show_table(comparison)
    notes = [
        "The gap is your F1 minus the learned rules' F1. One side is called better only if its "
        "lead is beyond chance. That test allows for the number of labels, so it is stricter than "
        "the interval. A label with very few held-out rows has no interval."
    ]
    if left_out := comparison.left_out:
        notes.append(
            f"Your rules never give {counted(len(left_out), 'other label')}, which neither side "
            f"is scored on: {named(left_out)}."
        )
    safe_text.show_caption(notes)


def _learned_rules() -> Inspection | None:
    """Return the run's rules with their edits, or None while they are still changing."""
    run = beside_file.run_beside(session.visit())
    if run is None or run.is_active or (editor := run.model.editor) is None:
        return None
    return editor.current


def _show_progress(run: Run) -> None:
    st.markdown(f"Learning rules to compare these with. {waiting.progress_text(run)}")


def _show_table(comparison: RuleComparison) -> None:
    table = comparison.labels.sort_values("rows", ascending=False, kind="stable")
    table = table.assign(better=table.better.replace("", "not clear"))
    number = st.column_config.NumberColumn
    signed = "%+.3f"
    columns = {
        "rows": number("held-out rows", help="How many of them have the label.", format="%d"),
        "yours": number("your F1", format=style.SCORE_FORMAT),
        "learned": number("learned F1", format=style.SCORE_FORMAT),
        "gap": number("gap", format=signed),
        "low": number("95% interval, from", format=signed),
        "high": number("to", format=signed),
    }
    shown = grid_names.with_short_index(table)
    style.tall_table("beside-learned", shown, placeholder="", column_config=columns)
