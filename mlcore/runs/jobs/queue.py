"""Sharing the processor among visitors, and measuring what each piece of work takes of it."""

import itertools
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mlcore.runs.jobs.trainer_cache import TrainerCache
from mlcore.support import limits
from mlcore.support.checking_in import CheckIn, checking_in, counting_seconds
from mlcore.support.errors import DataError

# How long a worker keeps its slot while others wait. A long line still moves every few seconds.
TURN_SECONDS = 0.5
# A page that shows a job says so every few seconds. After this long, its tab has been closed.
ABANDONED_SECONDS = 30.0


class Queue:
    """Gives out slots to each visitor in turn.

    Jobs that nobody watches get what is left over. Urgent work does not wait for a large job's next
    check-in: it may take as many slots again, and other workers then give theirs back.
    """

    def __init__(self, slots: int, most_jobs: int = 64, most_each: int = 4) -> None:
        self.trainers = TrainerCache()
        """The memory that its runs share, as they share its slots."""
        self._slots, self._most_jobs, self._most_each = slots, most_jobs, most_each
        self._free = slots
        self._lock = threading.RLock()
        self._jobs: set[Worker] = set()
        self._waiting: dict[Worker, threading.Event] = {}
        self._last_turns: dict[str, int] = {}
        """By owner, the number of their latest turn."""
        self._turn_numbers = itertools.count(1)

    def __len__(self) -> int:
        return len(self._jobs)

    @property
    def is_contested(self) -> bool:
        return bool(self._waiting)

    @property
    def is_overfull(self) -> bool:
        return self._free < 0

    def has_room(self, owner: str) -> bool:
        """Whether an owner's job could join without taking another's place."""
        with self._lock:
            owners = [job.owner for job in self._jobs if not job.is_leaving]
        return owners.count(owner) < self._most_each and len(owners) < self._most_jobs

    def join(self, job: "Worker") -> None:
        """Admit a job, if need be in the place of an abandoned one."""
        with self._lock:
            if job in self._jobs:
                return
            staying = [other for other in self._jobs if not other.is_leaving]
            same_owners = [other for other in staying if other.owner == job.owner]
            if len(same_owners) >= self._most_each:
                rivals = same_owners
                refusal = f"You have {len(rivals)} jobs going. Stop one, or let it end."
            elif len(staying) >= self._most_jobs:
                rivals, refusal = staying, "The server is full. Try again in a minute."
            else:
                rivals, refusal = [], ""
            least_watched = min(rivals, key=lambda other: other.watched_at, default=None)
            if least_watched is not None and not least_watched.is_abandoned:
                raise DataError(refusal)
            self._jobs.add(job)
        if least_watched is not None:
            least_watched.pause()

    def leave(self, worker: "Worker") -> None:
        with self._lock:
            self._jobs.discard(worker)
            if all(other.owner != worker.owner for other in self._jobs):
                self._last_turns.pop(worker.owner, None)

    def acquire(self, worker: "Worker", giving_back: bool = False) -> None:
        """Wait for a slot. A worker that gives one back competes for it at once."""
        with self._lock:
            self._waiting[worker] = called = threading.Event()
            if giving_back:
                self._free += 1
            self._call_next()
        called.wait()

    def release(self) -> None:
        with self._lock:
            self._free += 1
            self._call_next()

    def place(self, worker: "Worker") -> int:
        """Return a worker's place in the line, from 1, or 0 if it is not waiting."""
        with self._lock, suppress(ValueError):
            return self._line().index(worker) + 1
        return 0

    def _line(self) -> list["Worker"]:
        def priority(worker: Worker) -> tuple[bool, bool, bool, int]:
            # One that is leaving only has to put its work away, and then frees its memory.
            last_turn = self._last_turns.get(worker.owner, 0)
            return not worker.is_urgent, not worker.is_leaving, worker.is_abandoned, last_turn

        return sorted(self._waiting, key=priority)

    def _call_next(self) -> None:
        while self._waiting:
            worker = self._line()[0]
            extra_slots = self._slots if worker.is_urgent else 0
            if self._free + extra_slots <= 0:
                return
            self._free -= 1
            self._last_turns[worker.owner] = next(self._turn_numbers)
            self._waiting.pop(worker).set()


class Worker:
    """Whatever computes in an owner's turns: a `Job`, or a page's own thread on an `errand`."""

    def __init__(self, queue: Queue, owner: str) -> None:
        self.queue, self.owner = queue, owner
        self.watched_at = time.monotonic()
        self.seconds = 0.0
        """Its processor time up to its latest check-in, with that of processes which it called.

        Waiting for a slot and compiling the engine do not count.
        """
        self._turn_began = 0.0

    @property
    def is_leaving(self) -> bool:
        """Whether it has been told to end its work."""
        return False

    @property
    def is_urgent(self) -> bool:
        """Whether it is brief, and a visitor is waiting with a hand on a control."""
        return False

    @property
    def is_abandoned(self) -> bool:
        return time.monotonic() - self.watched_at > ABANDONED_SECONDS

    @property
    def place(self) -> int:
        return self.queue.place(self)

    def watch(self) -> None:
        """Say that someone still cares."""
        self.watched_at = time.monotonic()

    def abandon(self) -> None:
        """Let all watched jobs go first, and take its place if the queue is full."""
        self.watched_at = -math.inf

    def pause(self) -> None:
        """Make room in a full queue. An errand takes none there."""

    @contextmanager
    def computing(self, check: CheckIn) -> Iterator[None]:
        """Hold a slot, and count this thread's time. `check` may end the work by raising."""
        from mlcore.trials.cpu_clock import Clock  # It needs numba, which is slow to import.

        clock, thread, counted = Clock(time.thread_time), threading.current_thread(), 0.0

        def count_own_time() -> None:
            nonlocal counted
            # A comparison's helper threads check in too, but the clock is this thread's.
            if threading.current_thread() is thread:
                now = clock.seconds
                self._count(now - counted)
                counted = now

        def check_in() -> None:
            count_own_time()
            self.share_slot()
            check()

        self.take_turn()
        try:
            with clock.running(), counting_seconds(self._count), checking_in(check_in):
                yield
        finally:
            self.queue.release()

    def take_turn(self, giving_back: bool = False) -> None:
        self.queue.acquire(self, giving_back)
        self._turn_began = time.monotonic()

    def share_slot(self) -> None:
        """Let others work, if it is their turn."""
        turn_is_over = self.is_abandoned or time.monotonic() - self._turn_began > TURN_SECONDS
        must_make_way = self.queue.is_overfull and not (self.is_urgent or self.is_leaving)
        if must_make_way or (turn_is_over and self.queue.is_contested):
            self.take_turn(giving_back=True)

    def _count(self, seconds: float) -> None:
        self.seconds += seconds


@contextmanager
def errand(queue: Queue, owner: str, check: CheckIn = lambda: None) -> Iterator[None]:
    """Let a page's own thread compute in its owner's turns, for as long as a run may.

    `check` may end that sooner, by raising.
    """
    worker = Worker(queue, owner)

    def check_time() -> None:
        check()
        if worker.seconds > (limit := limits.run_seconds()):
            raise DataError(
                f"Working that out passed this server's limit of {limit:,g} s of computing. "
                "Use fewer rows or labels."
            )

    try:
        with worker.computing(check_time):
            yield
    finally:
        queue.leave(worker)
