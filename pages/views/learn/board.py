"""Shows a lesson's picture, plays its film, and reports the edits that are made in it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from pages.views.learn.lesson import Picture

_component = st.components.v2.component(
    "lesson_board",
    html='<div class="stage"><div class="board"></div></div>',
    css=Path(__file__).with_suffix(".css").read_text(encoding="utf-8"),
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
)


def show(picture: Picture, key: str, on_edit: Callable[[Any], None]) -> None:
    """An edit names a `control`, a `place` in it or None, and the new `value`."""
    html = (
        f'<div class="picture">{picture.html}</div>'
        f'<p class="verdict" role="status">{picture.verdict}</p>'
    )
    _component(
        data={"html": html, "frames": picture.frames},
        key=key,
        on_edit_change=lambda: on_edit(st.session_state[key].edit),
    )
