"""The tab's `Visit`, as Streamlit keeps it, and the two ways that a widget acts on it."""

from collections.abc import Callable
from typing import Any, Literal

import streamlit as st

from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.storage.studies import Studies
from pages.state import server, visitors
from pages.state.visit import Visit


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state.visit = Visit(server.store(), visitors.owner())
    return st.session_state.visit


def studies() -> Studies:
    return Studies(visit().desk, server.QUEUE, visit().owner, server.comparison_jobs())


def doing(action: Callable[..., object], *arguments: Any) -> Callable[..., None]:
    """Make a callback, which tells the visitor why if its action is refused."""

    def attempt(*more: Any) -> None:
        with visit().telling():
            action(*arguments, *more)

    return attempt


def editing(
    seen: RuleEditor, action: Callable[..., object], sets: Literal["value", "size"] | None = None
) -> Callable[..., None]:
    """Make a callback that edits the rules on screen. `action` gets an editor to change."""

    def edit(*values: Any) -> None:
        visit().edit(Edit(seen, lambda editor: action(editor, *values), sets))

    return doing(edit)
