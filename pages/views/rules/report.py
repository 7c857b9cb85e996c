"""The report, as it will print."""

from functools import partial

import streamlit as st

from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import resampling, rival
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from pages.state import guiding, session
from pages.ui import safe_text
from pages.views.shared import batch_progress, html_report

TICK_SECONDS = 1.5


def show(run: Run, editor: RuleEditor) -> None:
    visit = session.visit()
    if run.is_active:
        st.markdown("The report can be made once the run has ended or is paused.")
        return
    if (notes := guiding.notes(visit)) and notes.is_new:
        safe_text.show_notices(["Your latest guidance is not in this report. Learn again first."])
    write = partial(html_report.write, run, editor, visit)
    with st.container(horizontal=True, vertical_alignment="center"):
        session.download_button("Download the report", "report.html", write, type="primary")
        st.caption("Open it in a browser, and print it on A4 or to a PDF.")
    with st.container():  # It keeps the report in its place, whatever is said above it.
        _follow_work(run, editor)
    st.iframe(write(is_preview=True), height="content")


def _follow_work(run: Run, editor: RuleEditor) -> None:
    """Have the page drawn again when the rival is done, and then when the refits are."""
    if (fit := rival.trying(run)) and fit.is_active:
        st.caption("A black box is being fitted, and the report will have its figures.")
        session.follow(lambda: None, TICK_SECONDS, lambda: fit.is_active)
        return
    try:
        refits = resampling.resampled(run, editor.generation, session.visit().owner)
    except DataError as error:
        safe_text.show_notices([f"The resampled runs are left out. {error}"])
        return
    batch_progress.follow(refits, lambda: _say_what_for(refits.is_active), refits.resume)


def _say_what_for(is_active: bool) -> None:
    if is_active:
        st.caption("Learning again on parts of the training rows, to see which rules come back.")
