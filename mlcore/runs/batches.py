"""Many trials in the background: a sweep, a cross-validation or a comparison."""

import logging
from collections.abc import Sequence

from mlcore.evaluation.trials import Outcome, Trial, run_trials
from mlcore.evolution.loop import BEFORE_STEP
from mlcore.runs.queue import Job, Queue


class _Cancelled(BaseException):
    """Not an Exception, which a trial would report as its learner's failure."""


class Batch(Job):
    """Works through trials, and gives up its slot between them and between generations."""

    def __init__(self, trials: Sequence[Trial], queue: Queue, owner: str = "") -> None:
        super().__init__(queue, owner)
        self.trials, self.error = trials, ""
        self._outcomes: dict[int, Outcome] = {}
        self.resume()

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
        BEFORE_STEP.set(self._check_in)
        try:
            self._check_in()
            for place, outcome in run_trials([self.trials[place] for place in left]):
                self._outcomes[left[place]] = outcome
                self._check_in()
        except _Cancelled:
            pass
        except Exception as error:  # A thread has nobody to raise to, so the page shows it.
            logging.getLogger(__name__).exception("A batch failed")
            self.error = str(error) or type(error).__name__

    def _check_in(self) -> None:
        if self._is_cancelled:
            raise _Cancelled
        self._let_others_work()
