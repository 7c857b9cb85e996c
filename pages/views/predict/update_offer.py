"""The button that brings the rules up to date with a labelled file."""

import streamlit as st

from mlcore.data.options import ReadOptions
from mlcore.data.reading.source import Source
from pages.state import session, updating

_PURPOSE = (
    "Learns from the old and the new rows together. It keeps the rules that hold, and shows each "
    "change for you to decline."
)


def show(source: Source, options: ReadOptions, is_urgent: bool) -> None:
    visit = session.visit()
    if (model := visit.model_source) is None:
        return
    lacks_old_rows = visit.editor is None
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.button(
            "Update",
            f"update {model.id}",
            on_click=session.doing(updating.update, visit, model, source, options),
            type="primary" if is_urgent else "secondary",
            disabled=lacks_old_rows,
        )
        st.caption(updating.NEEDS_OLD_ROWS if lacks_old_rows else _PURPOSE)
