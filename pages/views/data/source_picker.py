"""Taking in a sample or an upload. What cannot be read waits, and the current data stays."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from mlcore.data import data_folder
from mlcore.data.origin import Files, Origin, column_of
from mlcore.data.samples import list_samples
from mlcore.support.errors import DataError
from pages.state import server, session


class Failure(NamedTuple):
    origin: Origin
    message: str


def failure() -> Failure | None:
    """Return the latest attempt, if it could not be read."""
    return st.session_state.get("failure")


def discard_failure() -> None:
    st.session_state.failure = None
    st.session_state.attempts = st.session_state.get("attempts", 0) + 1


def fresh(key: str) -> str:
    """Make a widget's key change with each attempt, so that it shows what is now in force."""
    return f"{key}_{st.session_state.get('attempts', 0)}"


def attempt(origin: Origin) -> None:
    """Make this the current data, or else remember why it cannot be."""
    discard_failure()
    try:
        data = origin.read()
        if column_of(data, origin.by) is None:
            origin = replace(origin, by=None)
        session.set_data(origin, data, origin.split(data))
    except DataError as error:
        st.session_state.failure = Failure(origin, str(error))


def sample_picker() -> None:
    samples, current, key = list_samples(), session.current_origin().sample, fresh("sample")
    st.selectbox(
        "Try a sample",
        list(samples),
        index=list(samples).index(current.key) if current else None,
        format_func=lambda name: samples[name].title,
        placeholder="Choose a sample",
        key=key,
        on_change=_take_sample,
        args=(key,),
    )


def folder_picker() -> None:
    if server.DATA_DIR is not None:
        st.selectbox(
            "Or a file of the server's",
            data_folder.list_files(server.DATA_DIR),
            None,
            placeholder="Choose a file",
            key=(key := fresh("server_file")),
            on_change=session.telling(_take_file),
            args=(server.DATA_DIR, key),
        )


def data_uploader() -> None:
    st.file_uploader(
        "Or upload your data",
        accept_multiple_files=True,
        help="CSV, TSV, xlsx, Parquet, ARFF or LIBSVM, also as .gz, .bz2 or .zip. Add an ARFF "
        "file's XML with it or after it. A pair NAME-train and NAME-test keeps its split.",
        key=(key := fresh("upload")),
        on_change=_take_data,
        args=(key,),
    )


def test_uploader() -> None:
    st.file_uploader(
        "Test file",
        help="A second file with the same columns. All of its rows are held out.",
        key=(key := fresh("test_upload")),
        on_change=_take_test,
        args=(key,),
    )


def remove_test() -> None:
    origin = session.current_origin()
    attempt(replace(origin, files=Files(origin.files.data)))


def _take_sample(key: str) -> None:
    if chosen := st.session_state[key]:
        attempt(replace(Origin.of_sample(chosen), share=session.current_origin().share))


def _take_file(folder: Path, key: str) -> None:
    if name := st.session_state[key]:
        attempt(replace(data_folder.open_file(folder, name), share=session.current_origin().share))


def _take_data(key: str) -> None:
    uploaded = {file.name: file.getvalue() for file in st.session_state[key]}
    if not uploaded:
        return
    current, failed = session.current_origin(), failure()
    latest = failed.origin if failed else current
    held = latest.files.data
    if all(map(_is_xml, uploaded)) and any(
        ".arff" in n.lower() or ".zip" in n.lower() for n in held
    ):
        # The XML completes the file that came before it, and settles its labels.
        kept = {name: content for name, content in held.items() if not _is_xml(name)}
        choices = {name: value for name, value in latest.choices.items() if name != "labels"}
        attempt(replace(latest, files=Files(kept | uploaded, latest.files.test), choices=choices))
    else:
        # An XML that came too early waits for the file that it is named after.
        waiting = {
            xml: content
            for xml, content in held.items()
            if _is_xml(xml) and any(name.startswith(xml[:-4]) for name in uploaded) and failed
        }
        attempt(Origin(Files(waiting | uploaded), share=current.share))


def _take_test(key: str) -> None:
    if file := st.session_state[key]:
        origin = session.current_origin()
        attempt(replace(origin, files=Files(origin.files.data, {file.name: file.getvalue()})))


def _is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")
