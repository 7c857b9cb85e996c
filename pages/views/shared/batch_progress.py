"""Following a batch of trials: its progress, its place in the queue, and cancelling it."""

from collections.abc import Callable, Collection

import streamlit as st

from mlcore.runs.jobs.batches import Batch
from mlcore.runs.storage.studies import Study
from pages.state import server, session
from pages.ui import polling, safe_text, style


def follow(batch: Batch, results: Callable[[], None]) -> None:
    """Show a batch's progress above its results, and redraw both while it works."""
    seconds = max(0.7, server.tick_seconds()) if batch.is_active else None
    polling.follow(lambda: _tick(batch, results), seconds, lambda: batch.is_active)


def _tick(batch: Batch, results: Callable[[], None]) -> None:
    batch.watch()
    done, total = len(batch.outcomes), len(batch.trials)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if batch.is_active:
            st.progress(done / total, f"{done} of {total} done. {style.queue_text(batch.place)}")
            st.button("Cancel", on_click=batch.give_way, disabled=batch.is_leaving)
        elif not batch.is_complete:
            ending = "Stopped" if batch.error else "Cancelled"
            st.markdown(f"{ending}, with {done} of {total} done.", width="content")
            st.button("Do the rest", on_click=session.doing(batch.resume))
    if batch.error:
        safe_text.show_error(batch.error)
    results()


def show_if_stale(study: Study, again: str, swept: Collection[str] = ()) -> None:
    """Say if a sweep's or a cross-validation's data or settings are no longer the current ones."""
    visit = session.visit()
    if changes := study.changes(visit.subject, visit.chosen.spec, swept):
        sentence = f"These results are out of date: {' and '.join(changes)} changed since."
        safe_text.show_notices([f"{sentence} {again} again to score the current ones."])


def show_failures(batch: Batch) -> None:
    errors = dict.fromkeys(own.error for own in batch.outcomes.values() if own.error)
    safe_text.show_notices([f"Some runs failed: {error}" for error in list(errors)[:3]])
