"""A list of rules in which a line can be clicked."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

_component = st.components.v2.component(
    "rule_picker",
    html='<div class="rule-picker" data-testid="rule-list"></div>',
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def show(html: str, picked: str, take: Callable[[str], None]) -> None:
    """`picked` is a line's `data-pick`, and `take` gets that of the line which is clicked."""
    _component(
        data={"html": html, "picked": picked},
        key="rule_picker",
        on_picked_change=lambda: take(st.session_state.rule_picker.picked),
    )
