"""Widgets that show a value which is kept elsewhere, and act once for each thing a person does."""

import base64
import html
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

# A second click would land on whichever button has taken the first one's place.
_ONE_CLICK = """<script>
window.rulescopeOneClick ??= (document.addEventListener("click", (event) => {
  const button = event.target.closest(".stButton button, .stFormSubmitButton button");
  if (button && event.detail > 1 && !button.closest(".st-key-step")) {
    event.stopPropagation();
    event.preventDefault();
  }
}, true), true);
</script>"""


@dataclass
class _Widget:
    """The widget that stands under a name now. Each edition has a key of its own."""

    name: str
    value: Any
    edition: int = 0
    was_just_used: bool = False

    @property
    def key(self) -> str:
        return f"{self.name} #{self.edition}"


def showing(name: str, value: Any, take: Callable[[Any], object]) -> dict[str, Any]:
    """Return the options of a widget that shows `value`, and hands a new one to `take`.

    The browser is told the value only once, so in a fold, draw the widget only while that is open.
    """
    state = st.session_state
    widget: _Widget = state.setdefault(f"widget {name}", _Widget(name, value))
    # Until the browser hears of a new value, it sends the old one with every action. From the same
    # widget that would pass for a choice, so a new one takes over, unless this one is in use.
    if value not in (widget.value, state.get(widget.key, value)) and not widget.was_just_used:
        widget.edition += 1
    key, widget.value, widget.was_just_used = widget.key, value, False
    # Setting a widget that is right would take it from a hand that is dragging it.
    if key not in state or state[key] != value:
        state[key] = value

    def hand_over() -> None:
        widget.was_just_used = key == widget.key
        if widget.was_just_used or state.get(key, value) != value:
            take(state[key])

    # Persisting tells a new edition its value again, if the next action cut off the first telling.
    persist_state = "session" if widget.edition else None
    return {"key": key, "on_change": hand_over, "persist_state": persist_state}


def uploader(title: str, key: str, take: Callable[[dict[str, bytes]], object], **more: Any) -> None:
    """Hand uploaded files to `take`, by name. Give it another key afterwards, to empty it."""

    def read() -> None:
        files = st.session_state[key]
        if files := files if isinstance(files, list) else [files] * bool(files):
            take({file.name: file.getvalue() for file in files})

    st.file_uploader(title, key=key, on_change=read, **more)


def ignore_double_clicks() -> None:
    st.html(_ONE_CLICK, unsafe_allow_javascript=True)


def send(name: str, content: bytes) -> None:
    """Download a file now. A download button would not wait for a field that is being typed in."""
    link, data = f"send-{secrets.token_hex(4)}", base64.b64encode(content).decode()
    st.html(
        f'<a id="{link}" hidden download="{html.escape(name)}"></a><script>{{'
        f'const link = document.getElementById("{link}");'
        f"if (window.rulescopeSent !== link.id) {{ window.rulescopeSent = link.id;"
        f'link.href = "data:application/octet-stream;base64,{data}"; link.click(); }} }}</script>',
        unsafe_allow_javascript=True,
    )
