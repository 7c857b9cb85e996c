"""The report, as it will print."""

from functools import partial

import streamlit as st

from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import resampling
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from pages.state import guiding, session
from pages.ui import safe_text
from pages.views.shared import batch_progress, downloads, html_report


def show(run: Run, editor: RuleEditor) -> None:
    if run.is_active:
        st.markdown("The report can be made once the run has ended or is paused.")
        return
    if (notes := guiding.notes(session.visit())) and notes.is_new:
        safe_text.show_notices(["Your latest guidance is not in this report. Learn again first."])
    try:
        batch = resampling.resampled(run, editor.generation, session.visit().owner)
    except DataError as error:
        safe_text.show_notices([f"The resampled runs are left out. {error}"])
        _preview(run, editor)
        return
    batch_progress.follow(batch, _waiting if batch.is_active else partial(_preview, run, editor))


def _waiting() -> None:
    st.caption("Learning again on parts of the training rows, to count how often each rule recurs.")


def _preview(run: Run, editor: RuleEditor) -> None:
    owner = session.visit().owner
    write = partial(html_report.write, run, editor, owner)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download the report",
            partial(downloads.content, "report.html", write),
            "report.html",
            type="primary",
            on_click="ignore",
        )
        st.caption("Open it in a browser, and print it on A4 or to a PDF.")
    st.iframe(html_report.write(run, editor, owner, with_charts=False), height="content")
