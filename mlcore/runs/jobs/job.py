"""Work on a thread of its own, which obeys orders and a limit on its processor time."""

import logging
import threading
from contextlib import suppress

from mlcore.runs.jobs.queue import Queue, Worker
from mlcore.runs.jobs.states import LEAVING, OVER, WORKING, JobState, Order, after
from mlcore.runs.record import Resting
from mlcore.support.checking_in import Interrupted, checking_in
from mlcore.support.errors import DataError


class Job(Worker):
    """A run or a batch of trials. `states.py` says what each order does.

    Once it is open, only two things change `state`: an order, and its thread as it comes to rest.
    """

    def __init__(self, queue: Queue, owner: str, state: Resting = "interrupted") -> None:
        super().__init__(queue, owner)
        self.state: JobState = state
        self.error = ""
        """Why it failed, or was stopped without anyone asking."""
        self._state_changed = threading.Condition()
        self._seconds_at_order = 0.0

    @property
    def is_active(self) -> bool:
        """Whether it is at work, or waiting for its turn."""
        return self.state in WORKING

    @property
    def is_leaving(self) -> bool:
        return self.state in LEAVING

    @property
    def over(self) -> bool:
        return self.state in OVER

    @property
    def seconds_allowed(self) -> float:
        raise NotImplementedError

    def resume(self) -> None:
        """Start, or go on until nothing is left to do."""
        self._order("resume")

    def pause(self) -> None:
        self._order("pause")

    def stop(self) -> None:
        """End the work, keeping what is done."""
        self._order("stop")

    def abort(self) -> None:
        self._order("abort")

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the work to end, and say whether it did."""
        with self._state_changed:
            return self._state_changed.wait_for(lambda: not self.is_active, seconds)

    # What a kind of job fills in.

    @property
    def _grace_seconds(self) -> float:
        """The processor time that it gets to round off its work, once told to pause or stop."""
        return 0.0

    def _work(self) -> None:
        """Work for as long as the state asks. Any check-in may raise `Interrupted`."""
        raise NotImplementedError

    def _resting_state(self) -> Resting | None:
        """Return the state to rest in, or None if the present one asks for more work."""
        raise NotImplementedError

    def _put_away(self, state: Resting) -> None:
        """Store the work, before the job is seen to rest in a state."""

    # The machine itself.

    def _order(self, order: Order) -> None:
        """If the queue is full or the job has had its time, raise DataError and change nothing."""
        with self._state_changed:
            state = after(self.state, order)
            if state not in WORKING or (state == self.state and self.is_leaving):
                return
            needs_thread = not self.is_active
            if state not in LEAVING:  # An order to leave is never refused.
                if not self.has_time_left:
                    raise DataError(f"{self._limit_reached} Start a new one.")
                self.watch()
                self.queue.join(self)
                self.error = ""
            self.state, self._seconds_at_order = state, self.seconds
            self._state_changed.notify_all()
            if needs_thread:
                threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        with self.computing(self._obey):
            is_at_rest = False
            while not is_at_rest:
                is_at_rest = self._came_to_rest(self._attempt())

    def _attempt(self) -> Resting | None:
        try:
            with suppress(Interrupted):
                self._work()
        except Exception as error:  # A thread has nobody to raise to, so the page shows it.
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("A job failed")
            self.error = str(error) or type(error).__name__
            return "failed"
        return self._resting_state()

    def _came_to_rest(self, state: Resting | None) -> bool:
        if state is None:
            return False
        with checking_in(self.share_slot):  # It takes turns at storing, but may not be ended in it.
            self._put_away(state)
        with self._state_changed:
            if state not in ("failed", self._resting_state()):  # An order came meanwhile.
                return False
            self.state = state
            self.queue.leave(self)
            self._state_changed.notify_all()
        return True

    def _obey(self) -> None:
        """At each check-in, end the work if an order or the limit says so."""
        if not self.has_time_left:
            self._stop_because(self._limit_reached)
        grace = 0.0 if self.state == "aborting" else self._grace_seconds
        if self.is_leaving and self.seconds - self._seconds_at_order >= grace:
            raise Interrupted

    def _stop_because(self, reason: str) -> None:
        if not self.is_leaving:
            self.error = reason
            self.stop()

    @property
    def has_time_left(self) -> bool:
        return self.seconds < self.seconds_allowed

    @property
    def _limit_reached(self) -> str:
        return f"It reached this server's limit of {self.seconds_allowed:,g} s of computing."

    def _idle(self, seconds: float) -> None:
        """Free the slot for a while, or until the next order."""
        self.queue.release()
        with self._state_changed:
            if self.state == "running":
                self._state_changed.wait(seconds)
        self.take_turn()
