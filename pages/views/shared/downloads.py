"""Taking a model away."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.evaluation.checking.records import record_of, with_record
from mlcore.rules.exports import export, obstacle
from mlcore.rules.files.model_file import SavedModel
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage import recipe
from pages.state import session
from pages.views.shared import html_report, sql_download


def menu(
    saved: SavedModel, data: Dataset | None = None, of_run: tuple[Run, RuleEditor] | None = None
) -> None:
    """Offer a model's files. Those that describe a run need one."""
    saved = saved.with_ids_of(data)
    rules = saved.rules
    with st.popover("Download", icon=":material/download:"), st.container(width=460, gap="xsmall"):
        write: Callable[[], str | bytes]
        write = partial(_model_file, saved, data, of_run)
        _offer("Model", "model.json", write, "For the Predict page and for scripts.")
        if of_run:
            write = partial(html_report.write, *of_run, session.visit())
            _offer("Report", "report.html", write, "To print and sign. It takes a moment to make.")
        _offer(
            "Text", "rules.txt", partial(export, rules, "text"), "The rules as they are printed."
        )
        _offer("Table", "rules.csv", partial(export, rules, "csv"), "For a spreadsheet.")
        if of_run and (subject := session.visit().gate.subject_of(of_run[0])).has_files:
            write = partial(recipe.write, of_run[0].record, subject, of_run[1])
            _offer("Recipe", "repeat_run.py", write, "Python that repeats the run, without edits.")
        probabilities = st.checkbox("Python and SQL give probabilities too")
        purpose = "A module that predicts, and needs no packages."
        write = partial(export, rules, "python", probabilities=probabilities)
        _offer("Python", "rules.py", write, purpose, obstacle(rules, "python", None, probabilities))
        sql_download.offer(saved, probabilities)


def _model_file(
    saved: SavedModel, data: Dataset | None, of_run: tuple[Run, RuleEditor] | None
) -> bytes:
    """Only a run knows which rows the rules have not learned from."""
    if of_run is not None:
        run, editor = of_run
        saved = replace(saved, track_record=record_of(editor.current, run.history.earlier))
    elif data is not None:
        saved = with_record(saved, data)
    return saved.to_json()


def _offer(
    title: str,
    name: str,
    build: Callable[[], str | bytes],
    purpose: str,
    refusal: str | None = None,
) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        session.download_button(title, name, build, width=90, disabled=bool(refusal))
        st.caption(refusal or purpose)
