"""A button that copies a link."""

from pathlib import Path

import streamlit as st

_component = st.components.v2.component(
    "copy_link",
    html='<div class="copy-link"><button class="plain-button"></button>'
    '<div hidden><input readonly aria-label="Link"><div role="status"></div></div></div>',
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


def show(title: str, address: str, note: str) -> None:
    """`address` is relative to the page's own. `note` says what the link holds."""
    _component(data={"title": title, "address": address, "note": note}, key="copy_link")
