"""What all pages share: the visitor's data set, the current run, and batches of trials."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import streamlit as st

from mlcore.data.dataset import Dataset
from mlcore.data.origin import Origin
from mlcore.data.samples import list_samples
from mlcore.data.splits import Split
from mlcore.runs.batches import Batch
from mlcore.runs.editor import RuleEditor
from mlcore.runs.run import Run
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state import visitors

BATCH_SECONDS = 3600
"""How long a batch's results are kept after its owner last looked."""
SAVED_MODEL = "saved_model"
"""The key of an uploaded model file, which the next run replaces."""

Arguments = ParamSpec("Arguments")

_batches: dict[tuple[str, str], tuple[Batch, Any]] = {}


def current_subject() -> Subject:
    """Return what the next run will learn from: at first, the first sample."""
    if "subject" not in st.session_state:
        origin = Origin.of_sample(next(iter(list_samples())))
        data = origin.read()
        set_data(origin, data, origin.split(data))
    return st.session_state.subject


def current_origin() -> Origin:
    return current_subject().origin


def current_data() -> tuple[Dataset, Split]:
    return current_subject()[1:]


def set_data(origin: Origin, data: Dataset, split: Split) -> None:
    """Change the data. The current run stays, with the data that it was started on."""
    st.session_state.subject = Subject(origin, data, split)


def current_run() -> Run | None:
    return st.session_state.get("run")


def own_run() -> Run | None:
    """Return the current run, if the visitor may change it."""
    return run if (run := current_run()) and run.owner == visitors.owner() else None


def current_editor() -> RuleEditor | None:
    """A visitor who came by a link may try edits, but on a copy."""
    if (run := current_run()) is None or (editor := run.model.editor) is None or own_run():
        return run.model.editor if run else None
    if (copy := st.session_state.get("copy")) is None or copy.generation != editor.generation:
        st.session_state.copy = run.model.editor_of(editor.generation)
    return st.session_state.copy


def set_run(run: Run | None) -> None:
    st.session_state.pop(SAVED_MODEL, None)
    st.session_state.update(run=run, copy=None)


def batch(kind: str) -> tuple[Batch, Any] | None:
    """Return the visitor's latest batch of a kind, with its plan. It outlives a reload."""
    if found := _batches.get((visitors.owner(), kind)):
        found[0].watch()
    return found


def set_batch(kind: str, new: Batch, plan: Any = None) -> None:
    own = visitors.owner(), kind
    for key, (old, _) in list(_batches.items()):
        if key == own or (not old.is_active and time.monotonic() - old.watched_at > BATCH_SECONDS):
            old.give_way()
            _batches.pop(key, None)
    _batches[own] = new, plan


def tell(message: str) -> None:
    """Have the frame show a message on the page that is being drawn, or else on the next."""
    st.session_state.setdefault("messages", []).append(message)


def telling(action: Callable[Arguments, object]) -> Callable[Arguments, None]:
    """Make a callback that tells the visitor why, if the action is refused."""

    @wraps(action)
    def attempt(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            action(*arguments, **options)
        except DataError as error:
            tell(str(error))
        except OSError as error:
            tell(f"The disk refused that: {error.strerror}.")

    return attempt
