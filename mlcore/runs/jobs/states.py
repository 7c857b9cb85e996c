"""The states of a job, and the orders that lead from one to another.

    order     at work     ends as
    ------    --------    ------------------------------------------------
    resume    running     finished
    step      stepping    paused, after one more generation
    pause     pausing     paused, after a moment to finish a generation
    stop      stopping    stopped, after such a moment
    abort     aborting    paused, at once

A job at work has a thread. Any work may also end as failed, or as finished if nothing is left.
A job is "interrupted" before its first order, and if its server ended while it was at work.
"""

from typing import Literal, get_args

from mlcore.runs.record import Resting

Working = Literal["running", "stepping", "pausing", "stopping", "aborting"]
JobState = Working | Resting
Order = Literal["resume", "step", "pause", "stop", "abort"]

WORKING: tuple[JobState, ...] = get_args(Working)
OVER: tuple[JobState, ...] = ("stopped", "finished", "failed")
LEAVING: dict[JobState, Resting] = {
    "pausing": "paused",
    "stopping": "stopped",
    "aborting": "paused",
}
"""The states of a job that was told to end its work, and what each ends as."""


def after(state: JobState, order: Order) -> JobState:
    """Return the state that an order leads to. One that makes no sense changes nothing."""
    match order:
        case "resume":
            return "running"
        case "step":
            return "stepping"
        case "pause":
            return "pausing" if state in ("running", "stepping") else state
        case "stop":
            return state if state in OVER else "stopping"
        case "abort":
            return "aborting" if state in WORKING else state
