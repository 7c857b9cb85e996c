"""Uploading a model file, or rows to predict. The file stays with the visitor."""

from typing import Literal

import streamlit as st

from mlcore.runs.storage.kept_files import KeptFile, ModelFile
from mlcore.support.limits import MAX_BYTES, MAX_MODEL_BYTES
from pages.state import session
from pages.ui import controls


def model() -> None:
    hint = "A model.json from the Rules page or from `rulescope fit`."
    _picker("model_file", ModelFile, "Use a saved model", hint, MAX_MODEL_BYTES)


def new_rows() -> None:
    hint = "Columns are matched by name, in any order. If it has labels, you get scores too."
    _picker("new_rows", KeptFile, "Predict for a file of new rows", hint, MAX_BYTES)


def _picker(
    field: Literal["model_file", "new_rows"], kind: type[KeptFile], title: str, hint: str, most: int
) -> None:
    visit = session.visit()

    def take(files: dict[str, bytes]) -> None:
        ((name, content),) = files.items()
        visit.n_uploads += 1
        visit.desk.check_room(len(content))
        setattr(visit, field, file := kind(visit.desk, name, content))
        file.store()

    def remove(file: KeptFile) -> None:
        setattr(visit, field, None)
        visit.desk.remove("file", file.key)

    if (file := getattr(visit, field)) is None:
        megabytes = min(most >> 20, st.get_option("server.maxUploadSize"))
        key = f"{field}_{visit.n_uploads}"
        controls.uploader(title, key, session.doing(take), help=hint, max_upload_size=megabytes)
    else:
        st.text(file.name)
        st.button(
            "Remove this file", f"remove_{file.key}_{field}", on_click=session.doing(remove, file)
        )
