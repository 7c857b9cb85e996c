"""The run whose rules a model file is compared with."""

from mlcore.runs.jobs.run import Run
from pages.state import run_control
from pages.state.visit import Visit


def run_beside(visit: Visit) -> Run | None:
    """Return the current run if it learned from the current rows, for a fair comparison."""
    if visit.run is not None and run_control.is_on_current_data(visit, visit.run):
        return visit.run
    return None


def learn_beside(visit: Visit, on_screen: Run | None) -> None:
    """Begin a run to compare the model file with. Unlike any other start, this keeps the file."""
    model_file = visit.model_file
    visit.model_file = None  # Or else starting would say that the run has taken its place.
    try:
        run_control.start(visit, on_screen)
    finally:
        visit.model_file = model_file
    if visit.owned_run is not None and visit.run is not on_screen:
        visit.owned_run.pace = 0.0  # Nobody is watching it evolve.
