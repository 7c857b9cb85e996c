"""Refusing a job whose genomes would take too much of a shared server's memory."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from mlcore.evolution.settings import Settings
from mlcore.runs.record import Record
from mlcore.support import limits
from mlcore.support.errors import DataError

if TYPE_CHECKING:  # Slow to import: see docs/architecture.md.
    from mlcore.trials.runner import Trial


def check_run(record: Record) -> None:
    """Count all its generations, done or to come, each under its own settings."""
    if limits.shared is None:
        return
    done = record.generation
    planned = record.script_end if record.script else record.settings.expected_generations
    last = max(done, planned)
    phases = record.script or record.phases | {done + 1: record.settings}
    firsts = sorted(first for first in phases if first <= last)
    stretches = [
        replace(phases[first], generations=end - first - 1)
        for first, end in pairwise([*firsts, last + 1])
    ]
    _check("This run", stretches, limits.shared.genome_megabytes)


def check_trials(trials: Sequence["Trial"]) -> None:
    if limits.shared is None:
        return
    for trial in trials:
        if isinstance(trial.learner, Settings):
            _check("One of these runs", [trial.learner], limits.shared.genome_megabytes)


def _check(what: str, phases: Sequence[Settings], most_megabytes: float) -> None:
    from mlcore.learners.gc_memory import genome_bytes

    n_bytes = genome_bytes(phases)
    if n_bytes / 1e6 > most_megabytes:
        raise DataError(
            f"{what} is too large for this server: its genomes would take about "
            f"{n_bytes / 1e6:,.0f} MB, and the limit is {most_megabytes:,g} MB. "
            "Lower Population, Generations, Genes or Head length."
        )
