"""Timing work without the compiling that its first run in a process brings."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from numba.core import event


class _ClockState(NamedTuple):
    """It is replaced whole, so that another thread never reads half of a change."""

    seconds_before: float
    """What was counted until the clock last stopped or started."""
    started_at: float | None
    """The timer's value when it last started, or None while it stands still."""


class Clock(event.Listener):
    """Runs only within `running`, and stands still while numba compiles or loads a kernel."""

    def __init__(self, timer: Callable[[], float]) -> None:
        self._timer = timer
        self._thread = threading.current_thread()
        # Pauses nest, as compiling does. Being outside `running` counts as one.
        self._n_pauses = 1
        self._state = _ClockState(seconds_before=0.0, started_at=None)

    @contextmanager
    def running(self) -> Iterator[None]:
        with event.install_listener("numba:compiler_lock", self):
            self._count_pauses(-1)
            try:
                yield
            finally:
                self._count_pauses(+1)

    @property
    def seconds(self) -> float:
        state = self._state
        if state.started_at is None:
            return state.seconds_before
        return state.seconds_before + self._timer() - state.started_at

    def on_start(self, _: object) -> None:
        """numba calls this when any thread starts to compile."""
        self._count_pauses(+1)

    def on_end(self, _: object) -> None:
        self._count_pauses(-1)

    def _count_pauses(self, change: int) -> None:
        if threading.current_thread() is not self._thread:
            return
        self._n_pauses += change
        self._state = _ClockState(
            seconds_before=self.seconds, started_at=None if self._n_pauses else self._timer()
        )
