"""Jobs that a page begins about a run without being asked. They are not stored."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import TypeVar

from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.job import Job
from mlcore.runs.jobs.run import Run
from mlcore.runs.jobs.studies import Study
from mlcore.support import limits
from mlcore.support.errors import DataError
from mlcore.trials.runner import Trial

SideJob = TypeVar("SideJob", bound=Job)


def side_study(
    run: Run, purpose: str, about: Hashable, make: Callable[[], Study], asker: str
) -> Batch:
    """Return a run's batch for a purpose, which is begun if need be. A busy server may refuse.

    One that is `about` something else, such as another generation, is given up.
    """

    def begin() -> Batch:
        run.give_up(purpose)
        batch = batch_of(run, make().trials, asker)
        batch.resume()
        return batch

    return _kept(run, purpose, about, begin)


def in_spare_time(
    run: Run, purpose: str, about: Hashable, make: Callable[[], SideJob]
) -> SideJob | None:
    """Return a run's job for a purpose, which all watched jobs go before.

    Any job may take its place in a full queue, and it takes no other's. It is taken up again at the
    next call that finds room. Until then, the result is None. One that is `about` something else is
    left to end by itself, since other runs may share it.
    """
    job = _kept(run, purpose, about, make)
    if not job.is_active and not job.over and run.queue.has_room(job.owner):
        with suppress(DataError):
            job.resume()
    job.abandon()
    return job if job.is_active or job.over else None


def batch_of(run: Run, trials: Sequence[Trial], asker: str) -> Batch:
    """Return a batch that is yet to begin, and may compute for as long as a run."""
    return Batch(trials, run.queue, asker, seconds_allowed=limits.run_seconds())


def _kept(run: Run, purpose: str, about: Hashable, make: Callable[[], SideJob]) -> SideJob:
    earlier = run.side_studies.get(purpose)
    if earlier is not None and earlier[0] == about:
        return earlier[1]
    job = make()
    run.side_studies[purpose] = about, job
    return job
