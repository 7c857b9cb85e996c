"""Picking a sample, a file of the server's or an earlier upload, or uploading one."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import streamlit as st

from mlcore.data import data_folder
from mlcore.data.formats.endings import FORMAT_NAMES
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.runs.storage import uploads
from pages.state import data_choice, server, session
from pages.ui import controls


def fresh(key: str) -> str:
    """Make a widget's key change with each attempt, so that it shows what is now in force."""
    return f"{key}_{session.visit().n_uploads}"


def attempting(origin: Origin) -> Callable[[], None]:
    return session.doing(data_choice.attempt, session.visit(), origin)


def sample_picker() -> None:
    samples, origin = list_samples(), session.visit().subject.origin
    current = origin.sample.key if origin.sample and origin.is_plain_sample else None
    st.selectbox(
        "Try a sample",
        list(samples),
        0 if current else None,
        lambda name: samples[name].title,
        placeholder="Choose a sample",
        **controls.showing(fresh("sample"), current, _take_sample),
    )


def folder_picker() -> None:
    if (folder := server.DATA_DIR) is not None:
        st.selectbox(
            "Or a file of the server's",
            data_folder.list_files(folder),
            None,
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
    if not (titles := uploads.titles(visit.desk)):
        return
    current = uploads.stored_key(visit.desk, visit.subject)
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, gap="xsmall"):
        st.selectbox(
            "Your stored data",
            list(titles),
            0 if current else None,
            titles.__getitem__,
            placeholder="Choose earlier data",
            help="Uploads are kept with their corrections, until you remove them here.",
            **controls.showing(
                fresh("stored"), current, session.doing(data_choice.take_stored, visit)
            ),
        )
        with st.popover("Remove", key=fresh("remove"), disabled=current is None):
            st.markdown("Runs and results that were made on it keep their copy.")
            st.button(
                "Remove this data", on_click=session.doing(data_choice.remove, visit, current)
            )


def test_uploader() -> None:
    origin = session.visit().subject.origin
    controls.uploader(
        "Test file",
        fresh("test_upload"),
        lambda test: attempting(replace(origin, files=Files(origin.files.data, test)))(),
        help="A second file with the same columns. All of its rows are held out.",
    )


def _take(origin: Origin) -> None:
    attempting(replace(origin, share=session.visit().subject.origin.share))()


def _take_sample(key: str | None) -> None:
    if key:
        _take(Origin.of_sample(key))


def _take_file(folder: Path, name: str | None) -> None:
    if name:
        _take(data_folder.open_file(folder, name))
