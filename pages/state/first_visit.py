"""Who is new here, and the example that a newcomer is shown and can learn from."""

from typing import NamedTuple

from mlcore.data.origin import Origin
from mlcore.runs.jobs.run import Run
from pages.state import address, data_choice, run_control
from pages.state.visit import Visit


class Example(NamedTuple):
    """A rule that the usual settings learn from a sample, and how it does on the held-out rows."""

    sample: str
    conditions: str
    labels: tuple[str, ...]
    n_rows: int
    """The held-out rows that it fires on."""
    n_right: int
    """Those of them that have all its labels."""


# It is written out so that the first page need not wait for the engine. A test learns it again.
EXAMPLE = Example(
    sample="rooms",
    conditions="volume > 6 AND microphone = lectern",
    labels=("howl", "echo"),
    n_rows=148,
    n_right=135,
)


def is_newcomer(visit: Visit) -> bool:
    """Whether the visitor has never chosen anything, by hand or by following a link."""
    return address.is_untouched(visit) and not visit.gate.entries(Run)


def learn_example(visit: Visit, on_screen: Run | None) -> None:
    """Switch to the example's sample, and learn its rules."""
    origin = Origin.of_sample(EXAMPLE.sample)
    if visit.subject.origin != origin:
        data_choice.take(visit, origin)
    run_control.start_or_resume(visit, on_screen)
