"""The button that starts a run from any page, and goes to watch it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mlcore.runs.jobs.run import Run
from pages.state import run_control, session
from pages.state.visit import Visit


def show(
    title: str = "Evolve rules",
    begin: Callable[[Visit, Run | None], None] = run_control.start_or_resume,
    **look: Any,
) -> None:
    """Show the button. `begin` is called with the visit and the run that was on screen.

    If that raises a `DataError`, the visitor is told why, and stays on the page.
    """
    visit = session.visit()

    def begin_and_watch(on_screen: Run | None) -> None:
        begin(visit, on_screen)
        st.switch_page("pages/evolve.py")

    look.setdefault("type", "primary")
    st.button(title, on_click=session.doing(begin_and_watch, visit.run), **look)
