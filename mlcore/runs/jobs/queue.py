"""Sharing the processor among visitors' jobs."""

import itertools
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mlcore.support.checking_in import CheckIn, checking_in
from mlcore.support.errors import DataError

TURN_SECONDS = 0.5
"""How long a job keeps its slot while others wait."""
ABANDONED_SECONDS = 30.0


class Queue:
    """Gives out slots to each visitor in turn. Jobs that nobody watches get what is left over."""

    def __init__(self, slots: int, most_jobs: int = 64, most_each: int = 4) -> None:
        self._free, self._most_jobs, self._most_each = slots, most_jobs, most_each
        self._lock = threading.RLock()
        self._jobs: set[Job] = set()
        self._waiting: dict[Job, threading.Event] = {}
        self._served: dict[str, int] = {}
        self._turns = itertools.count(1)

    def __len__(self) -> int:
        return len(self._jobs)

    @property
    def is_contested(self) -> bool:
        return bool(self._waiting)

    def join(self, job: "Job") -> None:
        """Admit a job, if need be in the place of an abandoned one."""
        with self._lock:
            staying = [other for other in self._jobs if not other.is_leaving]
            own = [other for other in staying if other.owner == job.owner]
            if len(own) >= self._most_each:
                rivals, refusal = own, f"You have {len(own)} jobs going. Stop one, or let it end."
            elif len(staying) >= self._most_jobs:
                rivals, refusal = staying, "The server is full. Try again in a minute."
            else:
                rivals, refusal = [], ""
            oldest = min(rivals, key=lambda other: other.watched_at, default=None)
            if oldest is not None and not oldest.is_abandoned:
                raise DataError(refusal)
            self._jobs.add(job)
        if oldest is not None:
            oldest.give_way()

    def leave(self, job: "Job") -> None:
        with self._lock:
            self._jobs.discard(job)
            if all(other.owner != job.owner for other in self._jobs):
                self._served.pop(job.owner, None)

    def acquire(self, job: "Job", giving_back: bool = False) -> None:
        """Wait for a slot. A job that gives one back competes for it at once."""
        with self._lock:
            self._waiting[job] = called = threading.Event()
            self._free += giving_back
            self._call_next()
        called.wait()

    def release(self) -> None:
        with self._lock:
            self._free += 1
            self._call_next()

    def place(self, job: "Job") -> int:
        """Return a job's place in the line, from 1, or 0 if it is not waiting."""
        with self._lock, suppress(ValueError):
            return self._line().index(job) + 1
        return 0

    def _line(self) -> list["Job"]:
        # One that is leaving only has to put its work away, and then frees its memory.
        return sorted(
            self._waiting,
            key=lambda job: (not job.is_leaving, job.is_abandoned, self._served.get(job.owner, 0)),
        )

    def _call_next(self) -> None:
        while self._free and self._waiting:
            job = self._line()[0]
            self._free -= 1
            self._served[job.owner] = next(self._turns)
            self._waiting.pop(job).set()


class Job:
    """Work on a thread of its own, which holds a slot only while it computes."""

    def __init__(self, queue: Queue, owner: str) -> None:
        self.queue, self.owner = queue, owner
        self.watched_at = time.monotonic()
        self._signal = threading.Condition()
        self._is_active = self._is_wanted = False
        self.is_leaving = False
        """Whether it has been told to end its work."""
        self._turn_began = 0.0

    @property
    def is_active(self) -> bool:
        """Whether it is at work, or waiting for its turn."""
        return self._is_active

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

    def give_way(self) -> None:
        """End the work for now, keeping what is done."""
        self.is_leaving = True

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the work to end, and say whether it did."""
        with self._signal:
            return self._signal.wait_for(lambda: not self._is_active, seconds)

    def _work(self) -> None:
        raise NotImplementedError

    def _wake(self) -> None:
        """Have `_work` called, once more if it is under way. A full queue raises DataError."""
        self.watch()
        with self._signal:
            if not self._is_active:
                self.queue.join(self)
                self._is_active = True
                threading.Thread(target=self._serve, daemon=True).start()
            self._is_wanted = True
            self._signal.notify_all()

    def _serve(self) -> None:
        self._take_turn()
        try:
            with checking_in(self._check_in):
                while self._is_called_again():
                    self._work()
        finally:
            self.queue.release()

    def _is_called_again(self) -> bool:
        with self._signal:
            self._is_active, self._is_wanted = self._is_wanted, False
            if not self._is_active:
                self.queue.leave(self)
                self._signal.notify_all()
            return self._is_active

    def _take_turn(self, giving_back: bool = False) -> None:
        self.queue.acquire(self, giving_back)
        self._turn_began = time.monotonic()

    def _check_in(self) -> None:
        """Let others work, if it is their turn."""
        turn_is_over = self.is_abandoned or time.monotonic() - self._turn_began > TURN_SECONDS
        if turn_is_over and self.queue.is_contested:
            self._take_turn(giving_back=True)

    def _rest(self, seconds: float) -> None:
        """Free the slot for a while, or until woken."""
        self.queue.release()
        with self._signal:
            self._signal.wait_for(lambda: self._is_wanted, seconds)
            self._is_wanted = False
        self._take_turn()


@contextmanager
def errand(queue: Queue, owner: str, check: CheckIn = lambda: None) -> Iterator[None]:
    """Let a page's own thread compute in its owner's turns. `check` may end that by raising."""

    def check_in() -> None:
        job._check_in()
        check()

    (job := Job(queue, owner))._take_turn()
    try:
        with checking_in(check_in):
            yield
    finally:
        queue.release()
        queue.leave(job)
