"""A run on a thread of its own, which can be watched, paused and stopped."""

import logging
import secrets
import threading
import time
from typing import Literal

from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.path import RulePath
from mlcore.learners.gc import GCClassifier

Status = Literal["preparing", "running", "paused", "finished", "stopped", "failed"]

WATCH_SECONDS = 3.0


class Run:
    """Evolves rules on the training rows of a split. Watching never changes the result."""

    def __init__(
        self,
        data: Dataset,
        split: Split,
        learner: GCClassifier,
        pace: float = 0,
        paused: bool = False,
    ) -> None:
        self.id = secrets.token_urlsafe(12)
        self.data, self.split, self.learner = data, split, learner
        self.pace = pace
        """The least number of seconds that a generation takes."""
        self.status: Status = "preparing"
        self.error = ""
        self.progress: list[dict[str, float]] = []
        """A row for each generation. One that was watched also has its rules' size and scores."""
        self.latest: tuple[RulePath, Inspection] | None = None
        """The last generation that was looked at: its rule sets, and the recommended one tried."""
        self._signal = threading.Condition()
        self._paused, self._steps, self._stopping = paused, 0, False
        self._watched_at = time.monotonic()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def over(self) -> bool:
        return self.status in ("finished", "stopped", "failed")

    def watch(self) -> list[dict[str, float]]:
        """Return the progress so far, and have the next generations scored."""
        self._watched_at = time.monotonic()
        return list(self.progress)

    @property
    def paused(self) -> bool:
        return self._paused and not self.over

    def pause(self) -> None:
        self._tell(paused=True)

    def resume(self) -> None:
        self._tell(paused=False)

    def step(self) -> None:
        """Breed one more generation, and pause."""
        self._tell(paused=True, steps=1)

    def stop(self) -> None:
        """End the run, keeping the rules that it has so far."""
        self._stopping = True
        self._tell(paused=False)

    def wait(self) -> None:
        self._thread.join()

    def _tell(self, paused: bool, steps: int = 0) -> None:
        with self._signal:
            self._paused, self._steps = paused, self._steps + steps if steps else 0
            self._signal.notify()

    def _work(self) -> None:
        try:
            train, total = self.split.train, self.learner.generations
            evolution = self.learner._start(self.data.X.iloc[train], self.data.Y.iloc[train])
            next_look = 0.0
            while True:
                began, row = time.monotonic(), dict(evolution.state.history[-1])
                watched = began - self._watched_at < WATCH_SECONDS and began >= next_look
                last = evolution.generation >= total
                if (watched or self._paused) and not last:  # Finishing looks at the last one.
                    row |= self._look_at(evolution.path())
                    # Looking may take up the pace, but at most half of the time beyond it.
                    # The first look doesn't count, since it may have waited for the compiler.
                    if self.progress:
                        next_look = 2 * time.monotonic() - began - self.pace
                self.progress.append(row)
                if last or not self._wait_for_turn(began):
                    break
                evolution.step()
            self.progress[-1] = row | self._look_at(self.learner._finish(evolution).path_)
            self.status = "finished" if last else "stopped"
        except Exception as error:  # A thread has nobody to raise to, so the page shows it.
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("A run failed")
            self.error, self.status = str(error) or type(error).__name__, "failed"

    def _wait_for_turn(self, began: float) -> bool:
        """Wait out the pace and any pause. Say whether to go on."""
        with self._signal:
            while not self._stopping and not self._steps:
                self.status = "paused" if self._paused else "running"
                left = began + self.pace - time.monotonic()
                if not self._paused and left <= 0:
                    break
                self._signal.wait(None if self._paused else left)
            self._steps = max(0, self._steps - 1)
            return not self._stopping

    def _look_at(self, path: RulePath) -> dict[str, float]:
        rules = path.recommended
        tried = (
            self.latest[1].of(rules) if self.latest else Inspection(rules, self.data, self.split)
        )
        self.latest = path, tried
        return tried.summary(self.learner.objective)
