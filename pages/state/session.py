"""The tab's `Visit`, as Streamlit keeps it, and the ways in which a page acts on it.

A callback, a download and a timed redrawing all run without the page's script. So each is made
here, where it passes the gate first.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.storage.gate import Gate
from mlcore.support.errors import DataError
from pages.state import server, visitors
from pages.state.visit import Visit
from pages.ui import safe_text


def visit() -> Visit:
    if "visit" not in st.session_state:
        st.session_state.visit = Visit(Gate(server.store(), visitors.owner()))
    return st.session_state.visit


def doing(action: Callable[..., object], *arguments: Any) -> Callable[..., None]:
    """Make a callback, which tells the visitor why if its action is refused."""
    # Reading the session's state lets Streamlit end the thread, which must not happen in between.
    current = visit()

    def attempt(*more: Any) -> None:
        with current.lock.held(), current.reporting_errors():
            current.drop_lost_things()
            action(*arguments, *more)

    return attempt


def editing(
    seen: RuleEditor, action: Callable[..., object], by_place: bool = True
) -> Callable[..., None]:
    """Make a callback that edits the rules on screen. `action` gets an editor to change."""
    current = visit()
    source = current.model_source
    assert source is not None

    def edit(*values: Any) -> None:
        current.edit(source, Edit(seen, lambda editor: action(editor, *values), by_place))

    return doing(edit)


def download_button(title: str, name: str, build: Callable[[], str | bytes], **more: Any) -> None:
    """Offer a file that is built on the click, if the tab's run is then still open to it."""
    gate, run = visit().gate, visit().run
    borrowed = run if run is not visit().owned_run else None

    def check() -> None:
        if borrowed is not None:
            gate.check(borrowed)

    def content() -> bytes:
        check()
        built = build()
        check()  # A report takes a while, and sharing may have ended meanwhile.
        return _encoded(name, built)

    st.download_button(title, content, name, on_click="ignore", **more)


def follow(
    view: Callable[[], None], seconds: float | None, stance: Callable[[], object] = tuple
) -> None:
    """Redraw a view at an interval, if one is given, and the whole page once `stance` changes."""
    current, first = visit(), stance()

    def ticking() -> None:
        if current.lost_things() or stance() != first:
            current.repeat_messages()
            st.rerun()
        try:
            view()
        except DataError as error:  # In a fragment, the page's own handler is not around it.
            safe_text.show_error(error)

    # A fragment is known by its function. If a late tick still found its fragment, Streamlit
    # could start on it at once, and drop what it had yet to send of the whole page.
    def resting() -> None:
        ticking()

    st.fragment(ticking if seconds else resting, run_every=seconds)()


def _encoded(name: str, content: str | bytes) -> bytes:
    if isinstance(content, bytes):
        return content
    # Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
    return content.encode("utf-8-sig" if name.endswith(".csv") else "utf-8")
