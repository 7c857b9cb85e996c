"""Shows a lesson's picture, plays its film, and reports the edits that are made in it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui import component_files
from pages.views.learn.drawing import div, tag
from pages.views.learn.lesson import Picture

_component = st.components.v2.component(
    "lesson_board",
    html='<div class="stage"><div class="board"></div></div>',
    css=component_files.joined(__file__, "board.css"),
    js=component_files.TAB_STOP + component_files.joined(__file__, "board_keys.js", "board.js"),
)


def show(picture: Picture, key: str, on_edit: Callable[[Any], None]) -> None:
    """Show a picture above its verdict.

    `on_edit` gets a dictionary: the `control`'s name, a `place` in it or None, and the new `value`.
    """
    words = tag("span", "prompt", picture.prompt) + tag("span", "outcome", picture.verdict)
    html = div("picture", picture.html) + tag("p", "verdict", words, role="status")
    _component(
        data={"html": html, "frames": picture.frames, "opensAtStart": bool(picture.prompt)},
        key=key,
        on_edit_change=lambda: on_edit(st.session_state[key].edit),
    )
