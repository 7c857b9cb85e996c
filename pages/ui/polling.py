"""Keeping a part of a page up to date while a job works."""

from collections.abc import Callable

import streamlit as st


def follow(
    view: Callable[[], None], seconds: float | None, stance: Callable[[], object] = tuple
) -> None:
    """Redraw a view at an interval, if one is given, and the whole page once `stance` changes."""
    first = stance()

    def ticking() -> None:
        if stance() != first:
            st.rerun()
        view()

    # A fragment is known by its function. If a late tick still found its fragment, Streamlit
    # could start on it at once, and drop what it had yet to send of the whole page.
    def resting() -> None:
        ticking()

    st.fragment(ticking if seconds else resting, run_every=seconds)()
