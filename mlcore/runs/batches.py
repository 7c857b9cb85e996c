"""Many trials in the background: a sweep, a cross-validation or a comparison."""

import logging
from collections.abc import Callable, Mapping, Sequence

from mlcore.runs.pacing import Pacer
from mlcore.runs.scheduler import Job, Queue
from mlcore.trials import dask_cluster
from mlcore.trials.runner import Outcome, Trial, run_trials


class _Cancelled(BaseException):
    """Not an Exception, which a trial would report as its learner's failure."""


class Batch(Job):
    """Works through trials, and gives up its slot between them and between generations."""

    scheduler: str | None = None

    def __init__(
        self,
        trials: Sequence[Trial],
        queue: Queue,
        owner: str = "",
        n_jobs: int | None = None,
        outcomes: Mapping[int, Outcome] = {},
    ) -> None:
        super().__init__(queue, owner)
        self.trials, self.error, self._n_jobs = trials, "", n_jobs
        self._outcomes, self._is_cancelled = dict(outcomes), False
        self.saver: Callable[[dict[int, Outcome]], None] | None = None

    @property
    def outcomes(self) -> dict[int, Outcome]:
        """Those that are in, by their trials' places."""
        return self._outcomes.copy()

    @property
    def is_complete(self) -> bool:
        return len(self._outcomes) == len(self.trials)

    @property
    def is_leaving(self) -> bool:
        return self._is_cancelled

    def resume(self) -> None:
        self._is_cancelled, self.error = False, ""
        self._wake()

    def give_way(self) -> None:
        """Cancel what is left."""
        self._is_cancelled = True

    def _work(self) -> None:
        left = [place for place in range(len(self.trials)) if place not in self._outcomes]
        trials = [self.trials[place] for place in left]
        pacer = Pacer(is_try=False)
        try:
            pacer.save_if_due(self._save)
            for nth, outcome in run_trials(trials, self._n_jobs, self.scheduler, self._check_in):
                self._outcomes[left[nth]] = outcome
                pacer.save_if_due(self._save)
        except _Cancelled:
            pass
        except Exception as error:  # A thread has nobody to raise to, so the page shows it.
            logging.getLogger(__name__).exception("A batch failed")
            self.error = str(error) or type(error).__name__
        self._save()

    def _save(self) -> None:
        try:
            if saver := self.saver:
                saver(self.outcomes)
        except OSError as error:
            self.error = f"These results could not be stored: {error.strerror}."

    def _check_in(self) -> None:
        if self._is_cancelled:
            raise _Cancelled
        self._let_others_work()


def use_cluster(scheduler: str) -> None:
    """Send every batch of this process to a Dask cluster, or say why it cannot be used."""
    dask_cluster.connect(scheduler).close()
    Batch.scheduler = scheduler
