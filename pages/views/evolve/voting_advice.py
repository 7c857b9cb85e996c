"""One line after a run, if the other voting would score clearly better."""

from functools import partial

import streamlit as st

from mlcore.metrics import metric_for
from mlcore.runs.jobs import other_voting
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from pages.state import run_control, session

TICK_SECONDS = 2
_HELP = (
    "Both kinds of voting learned from part of the training rows, and were scored on the rest of "
    "them, several times over. The held-out rows took no part, so the gain on them may be smaller."
    "\n\nUnder **weighted** voting, rules give points that are added up, and there are usually "
    "more rules to read. This run stays on the Runs page."
)


def show(run: Run) -> None:
    """Try the other voting in spare time, if the run is still what the settings ask for."""
    visit = session.visit()
    settings = run.record.settings
    is_current = (
        run_control.is_on_current_data(visit, run) and settings.voting == visit.chosen["voting"]
    )
    is_wanted = run.status == "finished" and settings.final_selection and not visit.is_live
    if is_current and is_wanted and (batch := other_voting.trying(run, visit.owner)):
        # The page is not redrawn at the end, which would undo a click on the chart.
        session.follow(partial(_line, run, batch), TICK_SECONDS if batch.is_active else None)


def _line(run: Run, batch: Batch) -> None:
    if (advice := other_voting.advice(run, batch)) is None:
        return
    visit = session.visit()
    metric = metric_for(run.record.settings.objective, run.record.target).title
    with st.container(horizontal=True, vertical_alignment="center", key="voting-advice"):
        st.markdown(
            f"**{advice.voting.capitalize()}** voting does better on this data: {metric} "
            f"improved by {advice.gain:.3f} in a trial.",
            help=_HELP,
            width="content",
        )
        if st.button(f"Learn with {advice.voting} voting", f"other voting {run.id}"):
            visit.chosen = visit.chosen.updated({"voting": advice.voting})
            session.do(run_control.start, visit, run)
            st.rerun()
