"""The verdict, which leads the Rules page."""

from dataclasses import replace
from html import escape

import streamlit as st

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

TICK_SECONDS = 1.5


def show(source: Run | ModelFile, editor: RuleEditor) -> None:
    tried, run = editor.current, source if isinstance(source, Run) else None
    with st.container(horizontal=True, vertical_alignment="top", key="verdict"):
        st.html(f"<style>{verdict_view.CSS}</style>{verdict_view.key_figures(tried)}")
        edit_controls.history(editor)
        if isinstance(source, Run):
            saved = source.history.saved_model(editor.rules, editor.generation)
            downloads.menu(saved, tried.data, (source, editor))
            with st.popover("Your rules", help="Compare rules of your own with these."):
                file_pickers.model()
        else:
            downloads.menu(replace(source.saved, rules=editor.rules), tried.data)

    guidance = Guidance() if run is None else guiding.learned_under(run, editor.generation)

    def rivals_fit() -> Batch | None:
        """Asking again takes up a fit that a busy server has set aside."""
        return rival.trying(run) if run is not None and not run.is_active else None

    def sentences() -> None:
        worst = verdict_view.worse_groups(tried)[:1]
        lines = [
            style.weighted_by(tried.data) + verdict_view.score_sentence(editor),
            verdict_view.rival_sentence(editor, guidance, rivals_fit()),
            *(f"{sentence} The Scores tab has more." for sentence in worst),
            verdict_view.optimism(editor, guidance, run),
        ]
        shown = "".join(f"<div>{escape(line)}</div>" for line in lines if line)
        st.html(f'<div class="verdict-lines" data-testid="verdict-lines">{shown}</div>')

    fit = rivals_fit()
    is_awaited = run is not None and "test" in tried.parts and (fit is None or fit.is_active)
    # The page is not redrawn when the rival is done, which would undo a click on its way.
    session.follow(sentences, TICK_SECONDS if is_awaited else None)
