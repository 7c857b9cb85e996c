"""The run whose rules a model file is compared with."""

from mlcore.runs.jobs.run import Run
from pages.state import run_control
from pages.state.visit import Visit


def run_beside(visit: Visit) -> Run | None:
    """Return the run that a model file can be compared with: the current, if it has these rows."""
    run = visit.run
    return run if run is not None and run_control.is_on_current_data(visit, run) else None


def learn_beside(visit: Visit, after: Run | None) -> None:
    """Begin a run to compare the model file with. Unlike any other start, this keeps the file."""
    file = visit.model_file
    run_control.start(visit, after)
    visit.model_file = file
    if visit.owned_run is not None and visit.run is not after:
        visit.owned_run.pace = 0.0  # Nobody is watching it evolve.
