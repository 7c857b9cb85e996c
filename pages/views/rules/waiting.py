"""What the Rules page shows while a run has no rules to show."""

from collections.abc import Hashable

import streamlit as st

from mlcore.runs.jobs.run import Run
from pages.state import guiding, server, session
from pages.ui import style

# A run that ends this soon is drawn once, without a flash of progress before it.
WAIT_SECONDS = 1.5


def wait_for_rules(run: Run) -> bool:
    """Give a run a moment to get rules, and return whether the page must go on waiting.

    A run that is being learned again, or updated, is only shown once it has ended. If it fails,
    the visitor is taken back to the run before it.
    """
    visit = session.visit()
    has_nothing_to_show = run.is_active and (run.record.is_update or not run.model.editor)
    if run is not visit.relearning and not has_nothing_to_show:
        return False
    if not server.QUEUE.is_contested:
        run.wait(WAIT_SECONDS)
    if run.status == "failed" and not run.model.editor:
        visit.errors.append(run.error)
        guiding.go_back(visit, run)
    if run is visit.run and run.is_active:
        return True
    visit.relearning = None
    visit.before_update = None
    return False


def show_progress(run: Run) -> None:
    """Follow a run, and redraw the page when it has rules to show."""
    visit = session.visit()

    def progress_line() -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{_activity(run)}. {progress_text(run)}", width="content")
            if run is visit.relearning:
                st.button("Cancel", on_click=session.doing(guiding.go_back, visit, run))

    def state() -> Hashable:
        must_end_first = run is visit.relearning or run.record.is_update
        return run.is_active, visit.run, must_end_first or run.model.editor is None

    # The run may have ended since `wait_for_rules`, and then its state would never change.
    if not run.is_active:
        st.rerun()
    session.follow(progress_line, server.tick_seconds(), state)


def progress_text(run: Run) -> str:
    return style.queue_text(run.place) or f"Generation {max(0, run.record.generation)}."


def _activity(run: Run) -> str:
    if run.record.is_update:
        return "Updating"
    return "Learning again under your guidance" if run.record.parent else "Learning"
