"""Shows a lesson's picture, plays its film, and reports the edits that are made in it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from pages.views.learn.drawing import div, tag
from pages.views.learn.lesson import Picture


def _source(*names: str) -> str:
    return "\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in names)


_component = st.components.v2.component(
    "lesson_board",
    html='<div class="stage"><div class="board"></div></div>',
    css=_source("board.css"),
    js=_source("board_keys.js", "board.js"),  # A component is one module, which imports no other.
)


def show(picture: Picture, key: str, on_edit: Callable[[Any], None]) -> None:
    """An edit names a `control`, a `place` in it or None, and the new `value`."""
    words = tag("span", "prompt", picture.prompt) + tag("span", "outcome", picture.verdict)
    html = div("picture", picture.html) + tag("p", "verdict", words, role="status")
    _component(
        data={"html": html, "frames": picture.frames, "opensAtStart": bool(picture.prompt)},
        key=key,
        on_edit_change=lambda: on_edit(st.session_state[key].edit),
    )
