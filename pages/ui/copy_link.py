"""A button that copies a link."""

import streamlit as st

from pages.ui import component_files

_component = st.components.v2.component(
    "copy_link",
    html='<div class="copy-link"><button class="plain-button"></button>'
    '<div hidden><input readonly aria-label="Link"><div role="status"></div></div></div>',
    js=component_files.joined(__file__, "copy_link.js"),
    isolate_styles=False,
)


def show(title: str, address: str, note: str) -> None:
    """`address` is relative to the page's own. `note` says what the link holds."""
    _component(data={"title": title, "address": address, "note": note}, key="copy_link")
