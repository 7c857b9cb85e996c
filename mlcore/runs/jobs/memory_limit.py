"""Refusing a job that is too large for a shared server, before any of it is done."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from mlcore.evolution.memory_estimate import genome_bytes
from mlcore.evolution.settings import Settings
from mlcore.learners.cost_estimates import fit_seconds
from mlcore.learners.gc import GCClassifier
from mlcore.runs.record import Record
from mlcore.runs.subject import Subject
from mlcore.support import limits
from mlcore.support.errors import DataError
from mlcore.trials.runner import Trial

_SMALLER_RUN = "Lower Population, Generations, Genes or Head length"


def check_run(record: Record, subject: Subject) -> None:
    """Count all its generations, done or to come, each under its own settings."""
    if limits.shared is None:
        return
    done = record.generation
    last = max(done, record.settings.expected_generations)
    scripted = {first: own for first, own in record.script.items() if first > done}
    phases = record.phases | {done + 1: record.settings} | scripted
    firsts = sorted(first for first in phases if first <= last)
    stretches = [
        GCClassifier(**vars(replace(phases[first], generations=end - first - 1)))
        for first, end in pairwise([*firsts, last + 1])
    ]
    seconds = sum(fit_seconds(own, subject.data) for own in stretches)
    _check_fit("This run", genome_bytes(stretches), seconds)


def check_trials(trials: Sequence[Trial]) -> None:
    if limits.shared is None:
        return
    total = 0.0
    for learner, data, _, time_limit, _ in trials:
        seconds = fit_seconds(learner, data)
        n_bytes = genome_bytes([learner]) if isinstance(learner, Settings) else 0
        # A fit with a time limit of its own is ended by that.
        _check_fit("One of these runs", n_bytes, 0 if time_limit else seconds)
        total += min(seconds, time_limit or seconds)
    if total > (most := limits.shared.study_seconds):
        raise DataError(
            f"These {len(trials):,} fits are too much for this server: they would compute for "
            f"roughly {total:,.0f} s, and the limit is {most:,g} s. Choose fewer values, seeds, "
            "folds, learners or data sets, or lighter settings."
        )


def _check_fit(what: str, n_bytes: int, seconds: float) -> None:
    assert limits.shared is not None
    if n_bytes / 1e6 > (most := limits.shared.genome_megabytes):
        raise DataError(
            f"{what} is too large for this server: its genomes would take about "
            f"{n_bytes / 1e6:,.0f} MB, and the limit is {most:,g} MB. {_SMALLER_RUN}."
        )
    if seconds > (most := limits.shared.run_seconds):
        raise DataError(
            f"{what} is too long for this server: it would compute for roughly {seconds:,.0f} s, "
            f"and the limit is {most:,g} s. {_SMALLER_RUN}, or use fewer rows or labels."
        )
