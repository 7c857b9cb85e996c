"""Picking a sample, a file of the server's or an earlier upload, or uploading one."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from mlcore.data import data_folder
from mlcore.data.formats.endings import FORMAT_NAMES
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.runs.storage.uploads import Upload
from mlcore.support.messages import some
from pages.state import data_choice, server, session
from pages.ui import controls, safe_text
from pages.views.shared import trash


def fresh(key: str) -> str:
    """Return a key that changes whenever data is taken or refused, so its widget starts afresh."""
    return f"{key}_{session.visit().widget_edition}"


def sample_picker() -> None:
    samples = list_samples()
    origin = data_choice.origin_on_screen(session.visit())
    current = origin.sample.key if origin.sample and origin.is_plain_sample else None
    st.selectbox(
        "Try a sample",
        list(samples),
        index=0 if current else None,  # Only a box that starts from None can be empty.
        format_func=lambda name: samples[name].title,
        placeholder="Choose a sample",
        **controls.showing(fresh("sample"), current, session.doing(_take_sample)),
    )


def folder_picker() -> None:
    if (folder := server.DATA_DIR) is not None:
        st.selectbox(
            "Or a file of the server's",
            data_folder.list_files(folder),
            index=None,
            placeholder="Choose a file",
            **controls.showing(fresh("server_file"), None, session.doing(_take_file, folder)),
        )


def data_uploader() -> None:
    controls.uploader(
        "Or upload your data",
        fresh("upload"),
        session.doing(data_choice.take_upload, session.visit()),
        accept_multiple_files=True,
        help=f"{FORMAT_NAMES}, also as .gz, .bz2 or .zip. Add an ARFF file's XML "
        "with it or after it. A pair NAME-train and NAME-test keeps its split.",
    )


def upload_picker() -> None:
    visit = session.visit()
    entries = visit.gate.entries(Upload)
    titles = {entry.key: entry.title for entry in entries if not entry.fault}
    # While refused files are on screen, the current upload is not, so it cannot be removed.
    shown = None if visit.refused else visit.upload
    if titles:
        current = shown.key if shown and shown.key in titles else None
        with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
            st.selectbox(
                "Your stored data",
                list(titles),
                index=0 if current else None,
                format_func=titles.__getitem__,
                placeholder="Choose earlier data",
                help="Uploads are kept with their corrections. To remove one, choose it first.",
                **controls.showing(fresh("stored"), current, session.doing(_take_stored)),
            )
            if shown:
                warning = "Its corrections go too. Runs that were made on it keep their copy."
                trash.confirmation("Remove", "Remove", [shown], warning)
    damaged = [entry for entry in entries if entry.fault or entry.id in visit.damaged_uploads]
    if damaged:
        names = some([entry.title for entry in damaged])
        safe_text.show_notices([f"Stored data is damaged: {names}. Remove it, then upload it."])
        for entry in damaged:
            visit.gate.see(entry)
        trash.confirmation("Remove", "Remove what is damaged", damaged, "")


def test_uploader() -> None:
    controls.uploader(
        "Test file",
        fresh("test_upload"),
        session.doing(_take_test_file),
        help="A second file with the same columns. All of its rows are held out.",
    )


def _take(origin: Origin) -> None:
    """Take other data, and hold out the same share of it."""
    visit = session.visit()
    data_choice.take(visit, replace(origin, share=visit.subject.origin.share))


def _take_sample(key: str | None) -> None:
    if key:
        _take(Origin.of_sample(key))


def _take_file(folder: Path, name: str | None) -> None:
    if name:
        _take(data_folder.open_file(folder, name))


def _take_stored(key: str | None) -> None:
    if key:
        data_choice.take_stored(session.visit(), key)


def _take_test_file(test: data_choice.Uploaded) -> None:
    visit = session.visit()
    origin = visit.subject.origin
    data_choice.correct(visit, replace(origin, files=Files(origin.files.data, dict(test))))
