"""The verdict, which leads the Rules page."""

from dataclasses import replace
from html import escape

import streamlit as st

from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import rival
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.kept_files import ModelFile
from pages.state import session
from pages.views.rules import edit_controls
from pages.views.shared import downloads, verdict_view

TICK_SECONDS = 1.5


def show(source: Run | ModelFile, editor: RuleEditor) -> None:
    tried, run = editor.current, source if isinstance(source, Run) else None
    with st.container(horizontal=True, vertical_alignment="top", key="verdict"):
        st.html(f"<style>{verdict_view.CSS}</style>{verdict_view.key_figures(tried)}")
        edit_controls.history(editor)
        if isinstance(source, Run):
            saved = source.history.saved_model(editor.rules, editor.generation)
            downloads.menu(saved, tried.data, (source, editor))
        else:
            downloads.menu(replace(source.saved, rules=editor.rules), tried.data)

    is_at_rest = run is not None and not run.is_active
    batch = rival.trying(run, session.visit().owner) if run and is_at_rest else None
    optimism = verdict_view.optimism(editor, run)

    def sentences() -> None:
        if batch is not None:
            batch.watch()
        worst = verdict_view.worse_groups(tried)[:1]
        lines = [verdict_view.score_sentence(editor), verdict_view.rival_sentence(editor, batch)]
        lines += [f"{sentence} The Scores tab has more." for sentence in worst]
        shown = "".join(f"<div>{escape(line)}</div>" for line in [*lines, optimism] if line)
        st.html(f'<div class="verdict-lines" data-testid="verdict-lines">{shown}</div>')

    # The page is not redrawn when the rival is done, which would undo a click on its way.
    session.follow(sentences, TICK_SECONDS if batch and batch.is_active else None)
