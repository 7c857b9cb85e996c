"""The report, as it will print."""

from functools import partial

import streamlit as st

from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs import resampling
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from pages.state import guiding, session
from pages.ui import safe_text
from pages.views.shared import batch_progress, html_report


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
    results = _waiting if batch.is_active else partial(_preview, run, editor)
    batch_progress.follow(batch, results, batch.resume)


def _waiting() -> None:
    st.caption("Learning again on parts of the training rows, to count how often each rule recurs.")


def _preview(run: Run, editor: RuleEditor) -> None:
    write = partial(html_report.write, run, editor, session.visit().gate)
    with st.container(horizontal=True, vertical_alignment="center"):
        session.download_button("Download the report", "report.html", write, type="primary")
        st.caption("Open it in a browser, and print it on A4 or to a PDF.")
    st.iframe(write(with_charts=False), height="content")
