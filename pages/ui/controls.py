"""Widgets that show a value which is kept elsewhere, and act once for each thing a person does."""

import base64
import html
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

_PAGE_SCRIPT = Path(__file__).with_name("page.js").read_text(encoding="utf-8")


@dataclass
class _WidgetState:
    value: Any
    """What the widget last showed, or handed over."""
    edition: int = 0
    """Part of its key. Raising it makes a new widget."""
    was_just_used: bool = False
    """Whether it has handed over a value since it was last drawn."""


def showing(name: str, value: Any, take: Callable[[Any], object]) -> dict[str, Any]:
    """Return the options of a widget that shows `value`, and hands a new one to `take`.

    Use it as `st.toggle("Live", **showing("live", visit.is_live, set_live))`. In an expander or a
    popover, draw the widget only while that is open, or it will miss a change of its value.

    Until the browser has heard of a change, it repeats its old values with every action. Streamlit
    takes those for changes, even from a widget that has gone. So each widget hands over only what
    is new to it, and a value that was changed elsewhere gets a new widget.
    """
    state = st.session_state
    widget: _WidgetState = state.setdefault(f"widget {name}", _WidgetState(value))
    was_changed_elsewhere = value != widget.value and not widget.was_just_used
    if was_changed_elsewhere:
        widget = _WidgetState(value, edition=widget.edition + 1)
        state[f"widget {name}"] = widget
    widget.value = value
    widget.was_just_used = False
    key = f"{name} #{widget.edition}"
    # Setting a slider that already has the value would interrupt someone who is dragging it.
    if key not in state or state[key] != value:
        state[key] = value

    def hand_over() -> None:
        new = state.get(key, widget.value)
        if new != widget.value:
            widget.value = new
            widget.was_just_used = True
            take(new)

    # The next drawing may replace this one before the browser has shown the widget, which would
    # then start from Streamlit's default. Persisting repeats the value until the browser has it.
    return {"key": key, "on_change": hand_over, "persist_state": "session"}


def number(title: str, name: str, value: Any, take: Callable[[Any], object], **more: Any) -> None:
    """Show a number that cannot be left out. If its field is emptied, it comes back."""

    def take_if_given(new: Any) -> None:
        if new is not None:
            take(new)

    # A field that starts from a number would, when emptied, hand over that one: 0, or its least.
    st.number_input(title, value=None, **more, **showing(f"required {name}", value, take_if_given))


def uploader(
    title: str, key: str, take: Callable[[list[tuple[str, bytes]]], object], **more: Any
) -> None:
    """Hand uploaded files to `take`, as names and contents. Another key afterwards empties it."""

    def read() -> None:
        given = st.session_state[key]
        files = given if isinstance(given, list) else [given]
        if uploaded := [(file.name, file.getvalue()) for file in files if file is not None]:
            take(uploaded)

    st.file_uploader(title, key=key, on_change=read, **more)


def run_page_script() -> None:
    """Run page.js, unless this tab has already."""
    once = f"if (!window.rulescopeRan) {{ window.rulescopeRan = true;\n{_PAGE_SCRIPT}}}"
    st.html(f"<script>{once}</script>", unsafe_allow_javascript=True)


def send(name: str, content: bytes) -> None:
    """Download a file now. A download button would not wait for a field that is being typed in."""
    # The script notes the link's id, so that drawing it again downloads nothing more.
    link = f"send-{secrets.token_hex(4)}"
    data = base64.b64encode(content).decode()
    st.html(
        f'<a id="{link}" hidden download="{html.escape(name)}"></a><script>{{'
        f'const link = document.getElementById("{link}");'
        f"if (window.rulescopeSent !== link.id) {{ window.rulescopeSent = link.id;"
        f'link.href = "data:application/octet-stream;base64,{data}"; link.click(); }} }}</script>',
        unsafe_allow_javascript=True,
    )
