"""A run on a thread of its own, which can be watched, tuned, paused, stopped and continued."""

import math
import secrets
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mlcore.evolution.edition import EDITION
from mlcore.evolution.settings import SHAPING
from mlcore.evolution.stopping import USUAL
from mlcore.runs.editing.editor import Edit
from mlcore.runs.jobs.job import Job
from mlcore.runs.jobs.memory_limit import check_run
from mlcore.runs.jobs.pacing import SPARE_LOOKING_SECONDS, Pacer
from mlcore.runs.jobs.queue import Queue, errand
from mlcore.runs.jobs.run_model import RunModel
from mlcore.runs.jobs.states import LEAVING
from mlcore.runs.record import LONGEST_NAME, Record, Resting
from mlcore.runs.stored import GoneError, Stored
from mlcore.runs.subject import Subject
from mlcore.support import limits
from mlcore.support.checking_in import check_in, is_heard
from mlcore.support.errors import DataError

if TYPE_CHECKING:  # Slow to import: see docs/architecture.md.
    from mlcore.runs.jobs.history import Look

# A page that shows a run asks for news at least every two seconds.
WATCH_SECONDS = 3.0
# What a run that must stop or pause gets to finish and score a generation: enough on the samples,
# and short enough that the button seems to work at once.
GRACE_SECONDS = 1.0
# Choosing rules gets slower as the archive grows, so the next time may take this many times longer.
CHOOSING_MARGIN = 1.5
# A live try goes before other work for this much of its processor time: enough on the samples. An
# owner has only one try, so nobody can keep the others from their turns with it.
URGENT_SECONDS = 2.0
OTHER_VOTING = "other voting"
"""The purpose of a side study that is of no use once the run goes on, or is replaced."""


class Run(Job, Stored):
    """Evolves rules on the training rows of a split. Watching never changes the result.

    A visitor calls the methods that change it inside `Gate.changing`, which then stores it.
    """

    kind = "run"

    def __init__(self, record: Record, subject: Subject, queue: Queue, owner: str = "") -> None:
        from mlcore.runs.jobs.history import RunHistory

        Job.__init__(self, queue, owner, record.status)
        Stored.__init__(self, owner, secrets.token_hex(12))
        self.record, self.subject = record, subject
        self.error, self.seconds = record.error, record.seconds
        self.history = RunHistory(record, subject, queue.trainers, self._turn)
        self.model = RunModel(self.history)
        self.pace = 0.0
        """The least number of seconds that a generation takes."""
        self.latest: Look | None = None
        """The last generation that was scored while it went."""
        self.has_rules = threading.Event()
        """Set once its own thread has scored a generation."""
        self.side_studies: dict[str, tuple[Hashable, Any]] = {}
        """Jobs about this run, by purpose: see `side_studies.py`."""
        self.repairs: list[str] = []
        """What was found damaged when it was opened, and how it was made good."""
        self._last_step = 0
        """While it is stepping, the generation to pause at."""
        self._choosing_seconds = 0.0
        """The longest that choosing and scoring a generation's rules has taken."""
        self._one_page_at_a_time = threading.Lock()
        record.data_name = subject.data.name

    @property
    def title(self) -> str:
        return self.record.name

    @property
    def revision(self) -> int:
        return self.record.revision

    @revision.setter
    def revision(self, revision: int) -> None:
        self.record.revision = revision

    @property
    def is_at_work(self) -> bool:
        return self.is_active

    @property
    def is_urgent(self) -> bool:
        return self.record.is_try and self.seconds < URGENT_SECONDS

    @property
    def status(self) -> str:
        """The state, as a page words it."""
        return "running" if self.is_active else self.state

    @property
    def paused(self) -> bool:
        """Whether it waits to be resumed, or soon will."""
        return self.state not in ("running", "stopping") and not self.over

    @property
    def seconds_allowed(self) -> float:
        return limits.run_seconds()

    @property
    def link(self) -> str | None:
        """What opens the run for a guest, while it is shared."""
        key = self.record.share_key
        return None if key is None else self.id + key

    def resume(self) -> None:
        check_run(self.record)
        super().resume()

    def step(self) -> None:
        """Breed one more generation, and pause. Steps that come quickly add up."""
        check_run(self.record)
        ordered = self._last_step if self.state == "stepping" else -1
        self._last_step = 1 + max(self.record.generation, ordered)
        self._order("step")

    def look(self, generation: int) -> "Look":
        """Return the rules of any generation so far."""
        is_new = generation not in self.history.rules
        look = self.history.look(generation)
        if is_new:
            self.save()
        return look

    def replay(self) -> "Run":
        """Return a new run that will repeat this one, with each change at the same generation."""
        original, state = self.record, self.history.state
        record = Record(
            name=f"Replay of {original.name}"[:LONGEST_NAME],
            learner=original.learner,
            settings=original.settings,
            seed=original.seed,
            script=original.phases,
            script_end=original.generation,
            chosen=original.chosen,
            numbering=original.numbering,
            is_update=original.is_update,
        )
        replay = Run(record, self.subject, self.queue, self.owner)
        replay.history.state = state and state.rewound()
        replay.history.earlier = self.history.earlier
        if original.search == EDITION:  # Or else they would be edits of rules that it may not find.
            replay.model.edits = self.model.edits.copy()
        return replay

    def give_up(self, purpose: str) -> None:
        """End one of its `side_studies`, if there is one for that purpose."""
        if found := self.side_studies.pop(purpose, None):
            _, job = found
            job.abort()

    # The owner's changes. All but new settings turn a live try into a run that stays.

    def change(self, **values: Any) -> None:
        """Breed the next generations under other settings. A replay leaves its script."""
        settings = replace(self.record.settings, **values).applicable()
        for name in settings.changes_from(self.record.settings):
            if name in SHAPING:
                raise DataError(f"{name} cannot change during a run. Start a new one.")
        check_run(replace(self.record, settings=settings, script={}))
        self.record.settings, self.record.script = settings, {}

    def settle_numbers(self) -> None:
        """Have later generations go by the numbers that the model has now."""
        if self.model.editor is not None:
            self.record.numbering = self.model.editor.numbering

    def keep_try(self) -> None:
        self.record.is_try = False

    def keep(self, generation: int | None) -> None:
        """Make a generation's rules the run's model, or with None, whichever is the latest."""
        self.model.keep(generation)
        self.keep_try()

    def edit(self, edit: Edit) -> None:
        self.model.apply(edit)
        self.keep_try()

    def share(self, is_shared: bool) -> None:
        """Each sharing has a new link, so one that was stopped stays closed."""
        if is_shared != self.record.is_shared:
            self.record.share_key = secrets.token_hex(12) if is_shared else None
        self.keep_try()

    def rename(self, name: str) -> None:
        if not name.strip():
            raise DataError("A run needs a name.")
        self.record.name = " ".join(name.split())[:LONGEST_NAME]
        self.keep_try()

    # The work on its own thread.

    @property
    def _grace_seconds(self) -> float:
        if self.error:  # It stopped itself at a limit, and may use the time that it has left.
            return GRACE_SECONDS + max(0.0, self.seconds_allowed - self._seconds_at_order)
        return GRACE_SECONDS

    def _work(self) -> None:
        self.record.status, self.record.error = "interrupted", ""
        self._evolve()
        self._look_at_latest()
        if self.record.ending or self.state == "stopping":
            self.model.inherit()

    def _resting_state(self) -> Resting | None:
        record, state = self.record, self.state
        if record.ending and record.generation in self.history.rules:
            return "finished"
        if state == "stepping" and record.generation >= self._last_step:
            return "paused"
        return LEAVING.get(state)

    def _put_away(self, state: Resting) -> None:
        self.record.status, self.record.error = state, self.error
        self._checkpoint()

    def _checkpoint(self) -> None:
        self.record.seconds = self.seconds
        self.save()

    def _evolve(self) -> None:
        record, pacer = self.record, Pacer(self.record.is_try)
        while not record.progress or self._breeds_on:
            check_in()
            began, pace = time.monotonic(), self.pace
            if record.planned_generations is None:  # Nobody would sit through a long hunt.
                pace *= USUAL / max(USUAL, record.generation)
            self.history.breed()
            if self.latest is not None:
                self._look_if_affordable(pacer, time.monotonic() - began, pace)
            elif pacer.is_first_look_due:
                self._look_at_latest()
            self._check_limits()
            if self._breeds_on:
                pacer.save_if_due(self._checkpoint)
            left = began + pace - time.monotonic()
            if left > 0 and self._breeds_on and self.state == "running":
                self._idle(left)

    @property
    def _breeds_on(self) -> bool:
        has_stepped = self.state == "stepping" and self.record.generation >= self._last_step
        return not (self.is_leaving or has_stepped or self.record.ending)

    def _check_limits(self) -> None:
        """Stop at a shared server's limits, early enough to choose the last generation's rules."""
        if not self._breeds_on:
            return
        if self.seconds + CHOOSING_MARGIN * self._choosing_seconds >= self.seconds_allowed:
            self._stop_because(self._limit_reached)
        elif self.record.planned_generations is None and self.record.generation > USUAL:
            try:  # Nobody could foresee how far a run would go that stops by itself.
                check_run(self.record)
            except DataError:
                self._stop_because("It reached this server's limit on a run's memory.")

    def _look_if_affordable(self, pacer: Pacer, breeding_seconds: float, pace: float) -> None:
        earned = breeding_seconds
        if not self.queue.is_contested:
            length = max(1, self.record.generation, self.record.settings.expected_generations)
            earned += pace + SPARE_LOOKING_SECONDS / length
        is_watched = time.monotonic() - self.watched_at < WATCH_SECONDS
        # Choosing from a large archive may take longer than a limit leaves. So under one, a run
        # chooses rules as it goes even if nobody watches, and has recent ones when it is stopped.
        has_limit = math.isfinite(self.seconds_allowed)
        look = self._look_at_latest if is_watched or has_limit else None
        pacer.look_if_affordable(earned, look)

    def _look_at_latest(self) -> None:
        before = self.seconds
        self.latest = self.history.look(self.record.generation)
        self.model.follow()
        self.has_rules.set()
        self._choosing_seconds = max(self._choosing_seconds, self.seconds - before)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Hold a slot. A page that asks for rules which are yet to be worked out waits for one."""
        if is_heard():
            yield
        else:
            with self._one_page_at_a_time, errand(self.queue, self.owner, self._check_exists):
                yield

    def _check_exists(self) -> None:
        if self.is_deleted:
            raise GoneError(f"{self.title} was deleted or replaced.")
