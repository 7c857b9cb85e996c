"""Following a batch of trials: its progress, its place in the queue, and cancelling it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study
from pages.state import parameters, server, session, studying
from pages.ui import chart_names, safe_text, style

# A tick redraws all the results so far, which is more work than a tick of a run.
SHORTEST_TICK_SECONDS = 0.7
MOST_ERRORS_SHOWN = 3


def follow(batch: Batch, results: Callable[[], None], resume: Callable[[], None]) -> None:
    """Show a batch's progress above its results, and redraw both while it works."""
    seconds = max(SHORTEST_TICK_SECONDS, server.tick_seconds()) if batch.is_active else None
    session.follow(lambda: _tick(batch, results, resume), seconds, lambda: batch.is_active)


def follow_study(batch: Batch, study: Study, results: Callable[[], None]) -> None:
    follow(batch, results, partial(studying.resume, session.visit(), study.kind))


def _tick(batch: Batch, results: Callable[[], None], resume: Callable[[], None]) -> None:
    batch.watch()
    n_done, n_trials = len(batch.outcomes), len(batch.trials)
    count = f"{n_done} of {n_trials} done"
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        if batch.is_active:
            st.progress(n_done / n_trials, f"{count}. {style.queue_text(batch.place)}")
            st.button("Cancel", on_click=session.doing(batch.stop), disabled=batch.is_leaving)
        elif not batch.is_complete:
            st.markdown(f"{_ending(batch)}, with {count}.", width="content")
            if batch.has_time_left and st.button("Do the rest"):
                session.doing(resume)()
                st.rerun()
    if batch.error and not batch.is_complete:
        safe_text.show_error(batch.error)
    results()


def _ending(batch: Batch) -> str:
    if batch.error:
        return "Stopped"
    if batch.state == "interrupted":
        return "Interrupted"
    return "Cancelled" if batch.state == "stopped" else "Paused"


def is_stale(study: Study) -> bool:
    """Whether the data or the settings of a study of one learner are no longer the current ones."""
    visit = session.visit()
    return bool(study.changes(visit.subject, visit.chosen.spec))


def show_if_stale(study: Study, button: str) -> None:
    """Say what has changed since a study was made. `button` is the title of the one to press."""
    visit = session.visit()
    if changes := study.changes(visit.subject, visit.chosen.spec):
        notice = f"These results are out of date: {' and '.join(changes)} changed since"
        if settings := parameters.changes_text(study, visit.chosen):
            notice += f" (now {settings})"
        safe_text.show_notices([f'{notice}. Press "{button}" for new ones.'])


def scored_under(study: Study) -> str:
    """Say which data and settings a study of one learner had. This may hold users' text."""
    (subject,) = study.subjects.values()
    return f"Scored on {subject.data.name} under {parameters.settings_text(study.settings)}."


def saved_caption(batch: Batch, study: Study, legend: str) -> str:
    """Return the caption for a saved chart of a study. `legend` explains its marks."""
    unfinished = f"Unfinished: {len(batch.outcomes)} of {len(batch.trials)} runs are done."
    return chart_names.caption(scored_under(study), legend, "" if batch.is_complete else unfinished)


def show_failures(batch: Batch) -> None:
    errors = dict.fromkeys(outcome.error for outcome in batch.outcomes.values() if outcome.error)
    safe_text.show_notices(
        [f"Some runs failed: {error}" for error in list(errors)[:MOST_ERRORS_SHOWN]]
    )
