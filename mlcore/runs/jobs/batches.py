"""Many trials in the background: a sweep, a cross-validation or a comparison."""

from collections.abc import Callable, Mapping, Sequence

from mlcore.runs.jobs.job import Job
from mlcore.runs.jobs.memory_limit import check_trials
from mlcore.runs.jobs.pacing import Pacer
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.states import LEAVING
from mlcore.runs.record import Resting
from mlcore.support import limits
from mlcore.support.checking_in import current_listener
from mlcore.trials import dask_cluster
from mlcore.trials.runner import Outcome, Trial, run_trials


class Batch(Job):
    """Works through trials, and takes turns with others even within one."""

    scheduler: str | None = None

    def __init__(
        self,
        trials: Sequence[Trial],
        queue: Queue,
        owner: str = "",
        *,
        n_jobs: int | None = None,
        outcomes: Mapping[int, Outcome] = {},
        state: Resting = "interrupted",
        seconds_allowed: float | None = None,
    ) -> None:
        """Unless `seconds_allowed` is given, it has a study's limit."""
        super().__init__(queue, owner, state)
        self.trials, self._n_jobs, self._outcomes = trials, n_jobs, dict(outcomes)
        self._seconds_allowed = seconds_allowed
        self.stored_state = state
        """While the batch is at work this says "interrupted", which is what a crash leaves true."""
        self.on_progress: Callable[[], None] = lambda: None
        """Called now and then while it works, and at the end, so that it can be stored."""

    @property
    def outcomes(self) -> dict[int, Outcome]:
        """Those that are in, by their trials' places."""
        return self._outcomes.copy()

    @property
    def is_complete(self) -> bool:
        return len(self._outcomes) == len(self.trials)

    @property
    def seconds_allowed(self) -> float:
        return self._seconds_allowed or limits.study_seconds()

    def resume(self) -> None:
        check_trials(self.trials)
        super().resume()

    def _work(self) -> None:
        self.stored_state = "interrupted"
        left = [place for place in range(len(self.trials)) if place not in self._outcomes]
        trials = [self.trials[place] for place in left]
        pacer = Pacer(is_try=False)
        pacer.save_if_due(self.on_progress)
        for nth, outcome in run_trials(trials, self._n_jobs, self.scheduler, current_listener()):
            self._outcomes[left[nth]] = outcome
            pacer.save_if_due(self.on_progress)

    def _resting_state(self) -> Resting | None:
        return "finished" if self.is_complete else LEAVING.get(self.state)

    def _put_away(self, state: Resting) -> None:
        self.stored_state = state
        self.on_progress()


def use_cluster(scheduler: str) -> None:
    """Send every batch of this process to a Dask cluster, or say why it cannot be used."""
    dask_cluster.connect(scheduler).close()
    Batch.scheduler = scheduler
