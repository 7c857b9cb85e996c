"""Many trials in the background: a sweep, a cross-validation or a comparison."""

import logging
from collections.abc import Callable, Mapping, Sequence

from mlcore.runs.jobs.memory_limit import check_trials
from mlcore.runs.jobs.pacing import Pacer
from mlcore.runs.jobs.queue import Job, Queue
from mlcore.support.checking_in import Interrupted
from mlcore.trials import dask_cluster
from mlcore.trials.runner import Outcome, Trial, run_trials


class Batch(Job):
    """Works through trials, and takes turns with others even within one. Giving way cancels."""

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
        self._outcomes = dict(outcomes)
        self.saver: Callable[[dict[int, Outcome]], None] | None = None

    @property
    def outcomes(self) -> dict[int, Outcome]:
        """Those that are in, by their trials' places."""
        return self._outcomes.copy()

    @property
    def is_complete(self) -> bool:
        return len(self._outcomes) == len(self.trials)

    def resume(self) -> None:
        check_trials(self.trials)
        self.is_leaving, self.error = False, ""
        self._wake()

    def _work(self) -> None:
        left = [place for place in range(len(self.trials)) if place not in self._outcomes]
        trials = [self.trials[place] for place in left]
        pacer = Pacer(is_try=False)
        try:
            pacer.save_if_due(self._save)
            for nth, outcome in run_trials(trials, self._n_jobs, self.scheduler, self._check_in):
                self._outcomes[left[nth]] = outcome
                pacer.save_if_due(self._save)
        except Interrupted:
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
        super()._check_in()
        if self.is_leaving:
            raise Interrupted


def use_cluster(scheduler: str) -> None:
    """Send every batch of this process to a Dask cluster, or say why it cannot be used."""
    dask_cluster.connect(scheduler).close()
    Batch.scheduler = scheduler
