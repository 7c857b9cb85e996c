"""A run on a thread of its own, which can be watched, tuned, paused, stopped and continued."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from mlcore.evolution.settings import SHAPING
from mlcore.evolution.stopping import USUAL
from mlcore.runs.editing.editor import Edit
from mlcore.runs.jobs.history import Look, RunHistory
from mlcore.runs.jobs.memory_limit import check_run
from mlcore.runs.jobs.pacing import SPARE_LOOKING_SECONDS, Pacer
from mlcore.runs.jobs.queue import Job, Queue, errand
from mlcore.runs.jobs.run_model import RunModel
from mlcore.runs.record import LONGEST_NAME, Record, Status
from mlcore.runs.subject import Subject
from mlcore.support.checking_in import Interrupted, checking_in, is_heard
from mlcore.support.errors import DataError

AT_THE_LIMIT = "It was still searching when it reached this server's limit for one run."
WATCH_SECONDS = 3.0
GRACE_SECONDS = 1.0
"""The processor time that a run which must stop or pause gets to finish and score a generation."""


class Run(Job):
    """Evolves rules on the training rows of a split. Watching never changes the result."""

    def __init__(self, record: Record, subject: Subject, queue: Queue, owner: str = "") -> None:
        super().__init__(queue, owner)
        self.id = secrets.token_hex(12)
        self.record, self.subject = record, subject
        self.history = RunHistory(record, subject, self._turn)
        self.model = RunModel(self.history)
        self.pace = 0.0
        """The least number of seconds that a generation takes."""
        self.latest: Look | None = None
        """The last generation that was scored while it went."""
        self.saver: Callable[[Run], None] | None = None
        """Stores the run. Several threads may call it at once."""
        self.saving_error = ""
        self._pause_at: int | None = 0
        self._is_stopping = self.is_deleted = False
        self._grace_ends: float | None = None
        self._one_page = threading.Lock()
        record.data_name = subject.data.name

    @property
    def status(self) -> Status:
        return "running" if self.is_active else self.record.status

    @property
    def over(self) -> bool:
        return self.status in ("finished", "stopped", "failed")

    @property
    def paused(self) -> bool:
        """Whether it waits to be resumed, or soon will."""
        return self._pause_at is not None and not self.over

    def is_open_to(self, visitor: str) -> bool:
        return not self.is_deleted and (visitor == self.owner or self.record.is_shared)

    def resume(self) -> None:
        """Start, or go on for as long as the settings say."""
        self._tell(None)

    def step(self) -> None:
        """Breed one more generation, and pause."""
        ordered = self._pause_at if self.is_active else None
        self._tell(1 + max(self.record.generation, -1 if ordered is None else ordered))

    def give_way(self) -> None:
        """Pause."""
        self._pause_at, self.is_leaving = 0, True

    def pause(self) -> None:
        if self.is_active:
            self._tell(0, leaving=True)

    def stop(self) -> None:
        """End the run, keeping the rules that it has so far."""
        if not self.over:
            self._tell(None, leaving=True)

    def change(self, **values: Any) -> None:
        """Breed the next generations under other settings."""
        settings = replace(self.record.settings, **values).applicable()
        if fixed := [
            name for name in settings.changes_from(self.record.settings) if name in SHAPING
        ]:
            raise DataError(f"{fixed[0]} cannot change during a run. Start a new one.")
        check_run(replace(self.record, settings=settings), self.subject)
        self.record.settings = settings

    def look(self, generation: int) -> Look:
        """Return the rules of any generation so far."""
        is_new, look = generation not in self.history.rules, self.history.look(generation)
        if is_new:
            self.save()
        return look

    def keep(self, generation: int | None) -> None:
        """Make a generation's rules the run's model, or with None, whichever is the latest."""
        with self.model.lock:
            self.record.chosen = generation
        self.model.follow()
        self.save(for_good=True)

    def edit(self, edit: Edit) -> None:
        self.model.apply(edit)
        self.save(for_good=True)

    def share(self, is_shared: bool) -> None:
        self.record.is_shared = is_shared
        self.save(for_good=True)

    def rename(self, name: str) -> None:
        if not name.strip():
            raise DataError("A run needs a name.")
        self.record.name = " ".join(name.split())[:LONGEST_NAME]
        self.save(for_good=True)

    def save(self, for_good: bool = False) -> None:
        """Store the run as it stands. A live try that is saved `for_good` is a try no more."""
        if for_good:
            self.record.is_try = False
        try:
            if (saver := self.saver) and self.model.editor:
                saver(self)
            self.saving_error = ""
        except OSError as error:
            self.saving_error = error.strerror or str(error)

    def discard(self) -> None:
        """End the work at once, and store nothing more."""
        self.saver, self.is_deleted = None, True
        self.pause()

    def _tell(self, pause_at: int | None, leaving: bool = False) -> None:
        """To leave with nowhere to pause is to stop."""
        if not leaving:
            check_run(self.record, self.subject)
        before = self._pause_at, self._is_stopping, self.is_leaving
        self._pause_at, self._is_stopping = pause_at, leaving and pause_at is None
        self.is_leaving, self._grace_ends = leaving, None
        try:
            self._wake()
        except DataError:
            self._pause_at, self._is_stopping, self.is_leaving = before
            raise

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Hold a slot. A page that asks for rules which are yet to be worked out waits for one."""
        if is_heard():
            yield
        else:
            with self._one_page, errand(self.queue, self.owner, self._check_exists):
                yield

    def _check_exists(self) -> None:
        if self.is_deleted:
            raise DataError(f"{self.record.name} was deleted or replaced.")

    def _check_in(self) -> None:
        super()._check_in()
        if self.is_leaving:
            ends = self._grace_ends = self._grace_ends or time.thread_time() + GRACE_SECONDS
            if self.is_deleted or time.thread_time() >= ends:
                raise Interrupted

    def _work(self) -> None:
        record = self.record
        if self.is_deleted:
            return
        try:
            record.status, record.error = "interrupted", ""
            with suppress(Interrupted):
                self._evolve()
                self._look_at_latest()
            is_done = record.ending and record.generation in self.history.rules
            record.status = "finished" if is_done else "stopped" if self._is_stopping else "paused"
        except Exception as error:  # A thread has nobody to raise to, so the page shows it.
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("A run failed")
            record.status, record.error = "failed", str(error) or type(error).__name__
        with checking_in(super()._check_in):  # It takes turns at this, but may not leave it.
            self.save()

    def _evolve(self) -> None:
        record, pacer = self.record, Pacer(self.record.is_try)
        while not record.progress or self._goes_on:
            self._check_in()
            if record.generation > USUAL and not self._may_go_further():
                return
            began, pace = time.monotonic(), self.pace
            if record.settings.generations is None:  # Nobody would sit through a long hunt.
                pace *= USUAL / max(USUAL, record.generation)
            self.history.breed()
            if self.latest is None:  # It may have waited for the compiler, which says nothing.
                self._look_at_latest()
            else:
                length = max(1, record.generation, record.settings.expected_generations)
                spare = pace + SPARE_LOOKING_SECONDS / length
                earned = time.monotonic() - began + spare * (not self.queue.is_contested)
                is_watched = time.monotonic() - self.watched_at < WATCH_SECONDS
                pacer.look_if_affordable(earned, self._look_at_latest if is_watched else None)
            if self._goes_on:
                pacer.save_if_due(self.save)
            left = began + pace - time.monotonic()
            if left > 0 and self._goes_on and self._pause_at is None:
                self._rest(left)

    def _may_go_further(self) -> bool:
        """A shared server could not foresee how far a run would go that stops by itself."""
        if self.record.settings.generations is None:
            try:
                check_run(self.record, self.subject)
            except DataError:
                self._is_stopping, self.record.error = True, AT_THE_LIMIT
                return False
        return True

    @property
    def _goes_on(self) -> bool:
        record, pause_at = self.record, self._pause_at
        is_pausing = pause_at is not None and record.generation >= pause_at
        return not (self.is_leaving or is_pausing) and not record.ending

    def _look_at_latest(self) -> None:
        self.latest = self.history.look(self.record.generation)
        self.model.follow()
