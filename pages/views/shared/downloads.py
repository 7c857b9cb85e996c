"""The Download menu, which has a model in each of its forms."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlcore.data.dataset import Dataset
from mlcore.evaluation.checking.records import record_of, with_record
from mlcore.rules.exports import export, obstacle
from mlcore.rules.files.model_file import SavedModel
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage import recipe
from pages.state import session
from pages.views.shared import sql_download
from pages.views.shared.report import document

Builder = Callable[[], str | bytes]
"""Makes a file's content. It is only called on a click."""


def menu(saved: SavedModel, data: Dataset | None = None) -> None:
    """Offer a model that came from a file. `data` is what it has been tried on, if anything."""
    saved = saved.with_reading_of(data)

    def model_file() -> bytes:
        return (saved if data is None else with_record(saved, data)).to_json()

    with _open_menu():
        _offer_model(model_file)
        _offer_exports(saved)


def menu_for_run(run: Run, editor: RuleEditor) -> None:
    """Offer a run's model, with the report and the recipe that only a run has."""
    visit = session.visit()
    saved = run.history.saved_model(editor.rules, editor.generation)
    saved = saved.with_reading_of(editor.current.data)
    subject = visit.gate.subject_of(run)

    def model_file() -> bytes:
        # A run knows which rows the rules have not learned from, so its track record is of those.
        track_record = record_of(editor.current, run.history.earlier)
        return replace(saved, track_record=track_record).to_json()

    with _open_menu():
        _offer_model(model_file)
        report = partial(document.write, run, editor, visit)
        _offer("Report", "report.html", report, "To print and sign. It takes a moment to make.")
        if subject.has_files:
            script = partial(recipe.write, run.record, subject, editor)
            _offer("Recipe", "repeat_run.py", script, "Python that repeats the run, without edits.")
        _offer_exports(saved)


def _open_menu() -> DeltaGenerator:
    return st.popover("Download", icon=":material/download:").container(width=460, gap="xsmall")


def _offer_model(build: Builder) -> None:
    _offer("Model", "model.json", build, "For the Predict page and for scripts.")


def _offer_exports(saved: SavedModel) -> None:
    rules = saved.rules
    _offer("Text", "rules.txt", partial(export, rules, "text"), "The rules as they are printed.")
    _offer("Table", "rules.csv", partial(export, rules, "csv"), "For a spreadsheet.")
    with_probabilities = st.checkbox("Python and SQL give probabilities too")
    _offer(
        "Python",
        "rules.py",
        partial(export, rules, "python", probabilities=with_probabilities),
        "A module that predicts, and needs no packages.",
        refusal=obstacle(rules, "python", None, with_probabilities),
    )
    sql_download.offer(saved, with_probabilities)


def _offer(
    title: str, file_name: str, build: Builder, purpose: str, refusal: str | None = None
) -> None:
    """Show a button with its purpose beside it, or disabled, with the reason for that."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        session.download_button(
            title, file_name, build, width=sql_download.BUTTON_WIDTH, disabled=bool(refusal)
        )
        st.caption(refusal or purpose)
