"""The tab's `Visit`, as Streamlit keeps it, and the ways in which a page acts on it.

A callback, a download and a timed redrawing all run without the page's script, which would have
checked that the visitor may still use the run and the data. So each is made here, with that check.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.storage.gate import Gate
from mlcore.support.errors import DataError
from pages.state import launch, server, visitors
from pages.state.visit import Visit
from pages.ui import safe_text


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state.visit = Visit(Gate(server.store(), visitors.owner()))
    return st.session_state.visit


def doing(action: Callable[..., object], *arguments: Any) -> Callable[..., None]:
    """Make a callback that runs an action, and shows the reason if that is refused.

    The action gets `arguments`, and then whatever the callback is given, such as a widget's value.
    """
    # Streamlit may end a thread when it reads the session's state. So that is done now, and not
    # in the middle of the action.
    current = visit()

    def callback(*values: Any) -> None:
        launch.import_learners()
        with current.lock.held(), current.reporting_errors():
            current.drop_lost_things()
            action(*arguments, *values)

    return callback


def do(action: Callable[..., object], *arguments: Any) -> None:
    """Run an action now, as its callback would."""
    doing(action, *arguments)()


def editing(
    seen: RuleEditor, action: Callable[..., object], by_place: bool = True
) -> Callable[..., None]:
    """Make a callback that edits the rules on screen, which are those of `seen`.

    `action` gets an editor to change, and then whatever the callback is given. `by_place` says that
    it names a rule by its place in the list, so that it is refused if the places have moved.
    """
    current = visit()
    source = current.model_source
    assert source is not None

    def edit(*values: Any) -> None:
        current.edit(source, Edit(seen, lambda editor: action(editor, *values), by_place))

    return doing(edit)


def download_button(title: str, name: str, build: Callable[[], str | bytes], **more: Any) -> None:
    """Offer a file that is built on the click, if the tab's run is then still open to it."""
    current = visit()
    someone_elses_run = None if current.owned_run else current.run

    def check() -> None:
        if someone_elses_run is not None:
            current.gate.check(someone_elses_run)

    def content() -> bytes:
        check()
        built = build()
        check()  # A report takes a while, and sharing may have ended meanwhile.
        return _encoded(name, built)

    st.download_button(title, content, name, on_click="ignore", **more)


def follow(
    view: Callable[[], None], seconds: float | None, page_state: Callable[[], object] = lambda: None
) -> None:
    """Draw a view as a fragment, and again every so many seconds, unless they are None.

    `page_state` returns whatever the rest of the page depends on, such as whether a job is still
    going. Once that changes, the whole page is drawn again.
    """
    current = visit()
    state_when_drawn = page_state()

    def draw() -> None:
        if current.lost_things() or page_state() != state_when_drawn:
            current.repeat_messages()
            st.rerun()
        try:
            view()
        except DataError as error:  # In a fragment, the page's handler is not around it.
            safe_text.show_error(error)

    # A fragment is known by its function's name, so one that ticks gets another in each drawing of
    # the page. If a late tick still found its fragment, Streamlit could start on it at once, and
    # drop what it had yet to send of the whole page.
    if seconds:
        draw.__qualname__ += f" in drawing {current.n_drawings}"
    st.fragment(draw, run_every=seconds)()


def _encoded(name: str, content: str | bytes) -> bytes:
    if isinstance(content, bytes):
        return content
    # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    return content.encode("utf-8-sig" if name.endswith(".csv") else "utf-8")
