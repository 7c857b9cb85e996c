"""Timing work without the compiling that its first run in a process brings."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event


class Clock(event.Listener):
    """Runs only within `running`, and stands still while numba compiles or loads a kernel."""

    def __init__(self, timer: Callable[[], float]) -> None:
        self._timer, self._thread, self._pauses = timer, threading.current_thread(), 1
        # The seconds before the last pause, and when it ended: one value, for other threads' sake.
        self._state: tuple[float, float | None] = 0.0, None

    @contextmanager
    def running(self) -> Iterator[None]:
        with event.install_listener("numba:compiler_lock", self):
            self.on_end(None)
            try:
                yield
            finally:
                self.on_start(None)

    @property
    def seconds(self) -> float:
        spent, resumed = self._state
        return spent if resumed is None else spent + self._timer() - resumed

    def on_start(self, _: object) -> None:
        self._pause(1)

    def on_end(self, _: object) -> None:
        self._pause(-1)

    def _pause(self, change: int) -> None:
        if threading.current_thread() is self._thread:
            self._pauses += change
            self._state = self.seconds, None if self._pauses else self._timer()
