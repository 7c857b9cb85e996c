"""Buttons of which every click counts, once, such as Undo.

Streamlit's own merge clicks that come while the page is being drawn, and may repeat one.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import streamlit as st

from pages.ui import component_files

_component = st.components.v2.component(
    "counting_buttons",
    html='<div class="counting-buttons"></div>',
    js=component_files.joined(__file__, "counting_buttons.js"),
    isolate_styles=False,
)


class Button(NamedTuple):
    title: str
    help: str = ""
    disabled: bool = False


def show(key: str, buttons: Sequence[Button], take: Callable[[list[str]], object]) -> None:
    """`take` gets the titles of the buttons that were clicked since it was last called."""
    # By series, how many clicks were taken. The browser begins a series whenever it mounts them.
    n_taken: dict[float, int] = st.session_state.setdefault(f"{key} taken", {})

    def hand_over() -> None:
        log = st.session_state[key].get("log")
        if not log:
            return
        new_clicks = log["clicks"][n_taken.get(log["series"], 0) :]
        if new_clicks:
            n_taken[log["series"]] = len(log["clicks"])
            take(new_clicks)

    data = [button._asdict() for button in buttons]
    _component(data=data, key=key, on_log_change=hand_over, width="content")
