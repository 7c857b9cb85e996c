"""The Report tab: the report as it will print, and the work that it still waits for."""

from functools import partial

import streamlit as st

from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import rival
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from pages.state import guiding, session
from pages.ui import safe_text
from pages.views.shared import batch_progress, verdict_view
from pages.views.shared.report import document


def show(run: Run, editor: RuleEditor) -> None:
    visit = session.visit()
    if run.is_active:
        st.markdown("The report can be made once the run has ended or is paused.")
        return
    if (notes := guiding.notes(visit)) and notes.is_new:
        safe_text.show_notices(["Your latest guidance is not in this report. Learn again first."])
    write = partial(document.write, run, editor, visit)
    with st.container(horizontal=True, vertical_alignment="center"):
        session.download_button("Download the report", "report.html", write, type="primary")
        st.caption("Open it in a browser, and print it on A4 or to a PDF.")
    with st.container():  # Without it, each change of the progress would reload the report below.
        _follow_work(run, editor)
    st.iframe(write(is_preview=True), height="content")


def _follow_work(run: Run, editor: RuleEditor) -> None:
    """Redraw the page when the black box is done, and again when the resampled runs are."""
    if (black_box := rival.trying(run)) and black_box.is_active:
        st.caption("A black box is being fitted, and the report will have its figures.")
        seconds = verdict_view.BLACK_BOX_TICK_SECONDS
        session.follow(lambda: None, seconds, lambda: black_box.is_active)
        return
    try:
        batch = document.resampled_runs(run, editor, session.visit().owner)
    except DataError as error:
        safe_text.show_notices([f"The resampled runs are left out. {error}"])
        return

    def explain() -> None:
        if batch.is_active:
            st.caption("Learning again on parts of the training rows, to see which rules recur.")

    batch_progress.follow(batch, explain, batch.resume)
