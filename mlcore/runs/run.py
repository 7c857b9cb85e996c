"""A run on a thread of its own, which can be watched, tuned, paused, stopped and continued."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlcore.data.dataset import Dataset
from mlcore.data.origin import Origin
from mlcore.data.splits import Split
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.loop import Evolution
from mlcore.evolution.rule_path import RulePath
from mlcore.evolution.settings import SHAPING, Settings
from mlcore.evolution.state import State
from mlcore.kernels.bitsets import Floats
from mlcore.learners.registry import make_learner
from mlcore.rules.editing import Version
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.engine_cache import engine_of
from mlcore.runs.record import LONGEST_NAME, Record, Status
from mlcore.runs.scheduler import Job, Queue
from mlcore.support.errors import DataError

WATCH_SECONDS = 3.0
SPARE_LOOKING_SECONDS = 0.2
"""Scoring generations may take as long as breeding and pacing them, and over a run this much."""
TRY_LOOKING_SHARE = 0.4
"""Someone is waiting for a live try, so its curves get fewer points."""
CHECKPOINT_SECONDS = 5.0
MOST_INDIVIDUALS = 1000


class Subject(NamedTuple):
    """What a run learns from."""

    origin: Origin
    data: Dataset
    split: Split


class Look(NamedTuple):
    """A generation's rule sets, and the recommended one tried."""

    path: RulePath
    tried: Inspection


class Edits(NamedTuple):
    """The size that the owner chose for a generation's rules, and each size's edits."""

    generation: int
    size: int | None
    versions: dict[int | None, Version]


class Run(Job):
    """Evolves rules on the training rows of a split. Watching never changes the result."""

    def __init__(self, record: Record, subject: Subject, queue: Queue, owner: str = "") -> None:
        super().__init__(queue, owner)
        self.id = secrets.token_hex(12)
        self.record, self.subject = record, subject
        self.origin, self.data, self.split = subject
        self.pace = 0.0
        """The least number of seconds that a generation takes."""
        self.state: State | None = None
        self.latest: Look | None = None
        """The model: the last generation that was looked at, or the one that was kept."""
        self.edits: Edits | None = None
        self.censuses: dict[int, Floats] = {}
        """By generation, the rows of a `Census`. Long runs keep only some generations'."""
        self.label_f1: dict[int, Floats] = {}
        """By generation, its rule set's F1 for each label on the training rows."""
        self.keeper: Callable[[Run], None] | None = None
        """Stores the run. It is called with `lock` held."""
        self.saving_error = ""
        self.lock = threading.RLock()
        """Held while the state changes or is read."""
        self._script: Mapping[int, Settings] = {}
        self._pause_at: int | None = 0
        self._is_stopping = self._is_discarded = False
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

    @property
    def is_leaving(self) -> bool:
        pausing = self._pause_at is not None and self.record.generation >= self._pause_at
        return self._is_stopping or pausing

    def resume(self) -> None:
        """Start, or go on to the number of generations in the settings."""
        self._tell(None)

    def step(self) -> None:
        """Breed one more generation, and pause."""
        ordered = self._pause_at if self.is_active else None
        self._tell(1 + max(self.record.generation, -1 if ordered is None else ordered))

    def give_way(self) -> None:
        """Pause."""
        self._pause_at = 0

    def pause(self) -> None:
        if self.is_active:
            self._tell(0)

    def stop(self) -> None:
        """End the run, keeping the rules that it has so far."""
        if not self.over:
            self._tell(None, stopping=True)

    def replay(self, phases: Mapping[int, Settings]) -> None:
        """Start, and make the changes that another run recorded."""
        self._script = phases
        self.record.settings = replace(phases[0], generations=self.record.settings.generations)
        self.resume()

    def change(self, **values: Any) -> None:
        """Breed the next generations under other settings."""
        settings = replace(self.record.settings, **values).applicable()
        if fixed := [
            name for name in settings.changes_from(self.record.settings) if name in SHAPING
        ]:
            raise DataError(f"{fixed[0]} cannot change during a run. Start a new one.")
        self.record.settings = settings

    def look(self, generation: int) -> Look:
        """Work out the rules of any generation so far."""
        with self.lock:
            if self.latest and self.latest.path.generation == generation:
                return self.latest
            look = self._try(self._engine().path(generation))
            self._note(look)
            return look

    def keep(self, generation: int) -> None:
        """Make a generation's rules the run's model."""
        with self.lock:
            self._keep(generation)
            self.save(for_good=True)

    def rename(self, name: str) -> None:
        if not name.strip():
            raise DataError("A run needs a name.")
        self.record.name = " ".join(name.split())[:LONGEST_NAME]
        self.save(for_good=True)

    def restore(self, state: State, rules: RuleSet, generation: int) -> None:
        """Take up a stored run. Its model is the stored one, whatever would be chosen today."""
        self.state, record = state, self.record
        if not 0 <= generation <= state.generation:
            raise DataError("its model is from a generation that it lacks")
        # The state is written first, so after a crash it may be ahead of the record.
        if state.generation != record.generation:
            record.status = "interrupted"
        record.progress = record.progress[: len(state.history)]
        self._catch_up()
        path = self._engine().path(generation)
        path.recommended = rules
        self.latest, record.kept = self._try(path), generation
        self._note(self.latest)

    def saved_model(self, rules: RuleSet, generation: int) -> SavedModel:
        assert self.state is not None
        settings = replace(self.state.settings_at(generation), generations=generation)
        return self._learner(settings)._saved(rules)

    def save(self, for_good: bool = False) -> None:
        """Store the run as it stands. A live try that is saved `for_good` is a try no more."""
        with self.lock:
            self.record.is_try &= not for_good
            try:
                if self.keeper and self.latest:
                    self.keeper(self)
                self.saving_error = ""
            except OSError as error:
                self.saving_error = error.strerror or str(error)

    def discard(self) -> None:
        """End the work at once, and store nothing more."""
        self.keeper, self._is_discarded = None, True
        self.pause()

    def _tell(self, pause_at: int | None, stopping: bool = False) -> None:
        before = self._pause_at, self._is_stopping
        self._pause_at, self._is_stopping = pause_at, stopping
        try:
            self._wake()
        except DataError:
            self._pause_at, self._is_stopping = before
            raise

    def _work(self) -> None:
        record = self.record
        if self._is_discarded:
            return
        try:
            record.status, record.error = "interrupted", ""
            self._evolve()
            if self._is_discarded:
                return
            with self.lock:
                self._keep(record.generation)
            is_done = record.generation >= record.settings.generations
            record.status = "finished" if is_done else "stopped" if self._is_stopping else "paused"
        except Exception as error:  # A thread has nobody to raise to, so the page shows it.
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("A run failed")
            record.status, record.error = "failed", str(error) or type(error).__name__
        self.save()

    def _evolve(self) -> None:
        record, looking_credit = self.record, 0.0
        # A try is over in a moment, and what it replaces needs no checkpoint.
        next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS * record.is_try
        is_new = self.state is None
        while is_new or self._goes_on:
            began = time.monotonic()
            with self.lock:
                self._breed(is_new)
                bred = time.monotonic()
                spare = SPARE_LOOKING_SECONDS / max(1, record.settings.generations)
                earned = bred - began + (self.pace + spare) * (not self.queue.is_contested)
                looking_credit += earned * (TRY_LOOKING_SHARE if record.is_try else 1)
                is_watched = bred - self.watched_at < WATCH_SECONDS
                if is_new or (is_watched and looking_credit > 0):
                    self._keep(record.generation)
                    looking_credit -= time.monotonic() - bred
                # The first generation may have waited for the compiler, which says nothing.
                looking_credit, is_new = 0.0 if is_new else min(looking_credit, 0.0), False
            if self._goes_on and (now := time.monotonic()) >= next_checkpoint:
                self.save()
                next_checkpoint = now + max(CHECKPOINT_SECONDS, 10 * (time.monotonic() - now))
            left = began + self.pace - time.monotonic()
            if left > 0 and self._goes_on and self._pause_at is None:
                self._rest(left)
            elif self._goes_on:
                self._let_others_work()

    @property
    def _goes_on(self) -> bool:
        return not self.is_leaving and self.record.generation < self.record.settings.generations

    def _breed(self, is_new: bool) -> None:
        evolution, record = self._engine(), self.record
        if not is_new:
            if scripted := self._script.get(record.generation + 1):
                record.settings = replace(scripted, generations=record.settings.generations)
            evolution.change(record.settings)
            evolution.step()
        self._catch_up()
        census = np.array(evolution.census(), np.float16)
        winners_first = np.argsort(-census[-1], kind="stable")[:MOST_INDIVIDUALS]
        _remember(self.censuses, record.generation, census[:, winners_first])

    def _catch_up(self) -> None:
        state, record = self.state, self.record
        assert state is not None
        record.phases, record.rows_checksum = dict(state.phases), state.checksum
        record.progress += [dict(row) for row in state.history[len(record.progress) :]]

    def _learner(self, settings: Settings) -> Any:
        return make_learner(self.record.learner, **vars(settings), random_state=self.record.seed)

    def _engine(self) -> Evolution:
        def build() -> Evolution:
            X, Y = (frame.iloc[self.split.train] for frame in (self.data.X, self.data.Y))
            evolution = self._learner(self.record.settings)._start(X, Y, self.state)
            self.state = evolution.state
            return evolution

        return engine_of(self, build)

    def _keep(self, generation: int) -> None:
        self.latest, self.record.kept = self.look(generation), generation

    def _try(self, path: RulePath) -> Look:
        if self.latest:
            return Look(path, self.latest.tried.of(path.recommended))
        tried = Inspection(path.recommended, self.data, self.split)
        self.record.baselines = tried.baseline_scores(tried.parts[0])
        return Look(path, tried)

    def _note(self, look: Look) -> None:
        progress, generation = self.record.progress, look.path.generation
        progress[generation] = progress[generation] | look.tried.summary(*OBJECTIVES)
        _remember(self.label_f1, generation, look.tried.label_f1("train").astype(np.float16))


def _remember(views: dict[int, Floats], generation: int, view: Floats) -> None:
    """Keep the latest generation's view, and ever fewer of those before it."""
    before = sorted(views)[-2:]
    if len(before) == 2 and before[1] < generation < before[0] + 2 + generation // 50:
        del views[before[1]]
    views[generation] = view
