"""A list of rules in which a line is picked by mouse or keyboard, to open a panel beside it."""

from collections.abc import Callable

import streamlit as st

from pages.ui import component_files

PANEL = "opened"

_component = st.components.v2.component(
    "rule_picker",
    html='<div class="rule-picker" data-testid="rule-list" role="toolbar" '
    'aria-orientation="vertical" aria-label="Rules"></div>',
    js=component_files.TAB_STOP + component_files.joined(__file__, "rule_picker.js"),
    isolate_styles=False,
)


def show(html: str, picked: str, take: Callable[[str], None], opens: bool = False) -> None:
    """`picked` is a line's `data-pick`, and `take` gets that of the line which is clicked.

    The panel is the container whose key is `PANEL`. With `opens`, it takes the focus at once, as it
    does after a click.
    """
    _component(
        data={"html": html, "picked": picked, "opens": opens},
        key="rule_picker",
        on_picked_change=lambda: take(st.session_state.rule_picker.picked),
    )
