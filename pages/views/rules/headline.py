"""The top of the Rules page: the large figures, the downloads, and the verdict in sentences."""

from dataclasses import replace
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlcore.rules.guidance.statements import Guidance
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import rival
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.kept_files import ModelFile
from pages.state import guiding, session
from pages.ui import style
from pages.views.rules import edit_controls
from pages.views.shared import downloads, file_pickers, verdict_view


def show_for_run(run: Run, editor: RuleEditor) -> None:
    with _row_of_figures(editor):
        downloads.menu_for_run(run, editor)
        with st.popover("Your rules", help="Compare rules of your own with these."):
            file_pickers.model()
    guidance = guiding.learned_under(run, editor.generation)

    def black_box() -> Batch | None:
        # It is asked for at each tick, which takes up a fit that a busy server has set aside.
        return None if run.is_active else rival.trying(run)

    def sentences() -> None:
        comparison = verdict_view.black_box_sentence(editor, guidance, black_box())
        _show_sentences(editor, comparison, verdict_view.optimism_warning(editor, guidance, run))

    # Only these sentences are redrawn when the black box is done. Redrawing the whole page would
    # lose any click that is on its way.
    is_awaited = verdict_view.awaits_black_box(editor, black_box())
    session.follow(sentences, verdict_view.BLACK_BOX_TICK_SECONDS if is_awaited else None)


def show_for_file(file: ModelFile, editor: RuleEditor) -> None:
    with _row_of_figures(editor):
        downloads.menu(replace(file.saved, rules=editor.rules), editor.current.data)
    _show_sentences(editor, "", verdict_view.optimism_warning(editor, Guidance(), None))


def _row_of_figures(editor: RuleEditor) -> DeltaGenerator:
    """Show the large figures with Undo and Redo, and return their row, which has room for menus."""
    row = st.container(horizontal=True, vertical_alignment="top", key="verdict")
    with row:
        st.html(f"<style>{verdict_view.CSS}</style>{verdict_view.key_figures(editor.current)}")
        edit_controls.undo_and_redo(editor)
    return row


def _show_sentences(editor: RuleEditor, comparison: str, warning: str) -> None:
    tried = editor.current
    lines = [style.weighted_by(tried.data) + verdict_view.score_sentence(editor), comparison]
    if failing_groups := verdict_view.failing_groups(tried):
        lines.append(f"{failing_groups[0]} The Scores tab has more.")
    lines.append(warning)
    shown = "".join(f"<div>{escape(line)}</div>" for line in lines if line)
    st.html(f'<div class="verdict-lines" data-testid="verdict-lines">{shown}</div>')
