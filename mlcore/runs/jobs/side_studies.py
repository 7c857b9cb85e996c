"""Trials that a page begins about a run without being asked. They are not stored."""

from collections.abc import Callable, Hashable

from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.runs.jobs.studies import Study
from mlcore.support import limits


def side_study(
    run: Run, purpose: str, about: Hashable, make: Callable[[], Study], asker: str
) -> Batch:
    """Return a run's batch for a purpose, which is begun if need be. A busy server may refuse.

    One that is `about` something else, such as another generation, is given up.
    """
    earlier = run.side_studies.get(purpose)
    if earlier is not None and earlier[0] == about:
        return earlier[1]
    give_up(run, purpose)
    batch = Batch(make().trials, run.queue, asker, seconds_allowed=limits.run_seconds())
    batch.resume()
    run.side_studies[purpose] = about, batch
    return batch


def give_up(run: Run, purpose: str) -> None:
    if found := run.side_studies.pop(purpose, None):
        _, batch = found
        batch.abort()
