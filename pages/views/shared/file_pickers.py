"""Uploading a model file, or rows to predict. The file stays with the visitor."""

from collections.abc import Callable

import streamlit as st

from mlcore.runs.storage.kept_files import KeptFile
from mlcore.support.limits import MAX_BYTES, MAX_MODEL_BYTES
from pages.state import deleting, file_choice, session
from pages.state.visit import Visit
from pages.ui import controls
from pages.views.shared import trash


def model() -> None:
    """Show the model file in use, or else the ways to choose one."""
    visit = session.visit()
    if visit.model_file:
        _in_use(visit.model_file)
        return
    hint = (
        "A model.json from the Rules page or from `rulescope fit`, or a text file with a rule on "
        "each line, such as `IF age > 60 THEN senior`."
    )
    _uploader("Use a saved model or typed rules", hint, MAX_MODEL_BYTES, file_choice.take_model)
    if titles := file_choice.stored_models(visit):
        take = session.doing(file_choice.take_stored_model, visit)
        st.selectbox(
            "Or one that you used before",
            list(titles),
            index=None,
            format_func=titles.__getitem__,
            placeholder="Choose a model file",
            **controls.showing("stored model", None, take),
        )


def new_rows() -> None:
    """Show the file of rows in use, or else an uploader."""
    if file := session.visit().new_rows:
        _in_use(file)
        return
    hint = "Columns are matched by name, in any order. You are told whether the rules still hold."
    _uploader("Predict for a file of new rows", hint, MAX_BYTES, file_choice.take_rows)


def _uploader(
    title: str, hint: str, most_bytes: int, take: Callable[[Visit, str, bytes], None]
) -> None:
    visit = session.visit()

    def take_only_file(files: list[tuple[str, bytes]]) -> None:
        name, content = files[0]
        take(visit, name, content)

    most_megabytes = most_bytes // 2**20
    controls.uploader(
        title,
        f"{title} {visit.widget_edition}",
        session.doing(take_only_file),
        help=hint,
        max_upload_size=min(most_megabytes, st.get_option("server.maxUploadSize")),
    )


def _in_use(file: KeptFile) -> None:
    st.text(file.title)
    if file.edits:
        trash.confirmation("Remove", "Remove this file", [file], "Your edits go with it.")
    else:
        remove = session.doing(deleting.delete, session.visit(), [file.id])
        st.button("Remove this file", f"remove {file.id}", on_click=remove)
