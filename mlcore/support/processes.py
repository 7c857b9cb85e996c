"""Watching over work from another thread, and ending a process with the one that started it."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

TICK_SECONDS = 0.1


def end_with(pid: int, is_wanted: Callable[[], bool] = lambda: True) -> None:
    """End this process as soon as another has ended, however that comes about."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            other = psutil.Process(pid)
            while is_wanted() and other.is_running() and other.status() != psutil.STATUS_ZOMBIE:
                time.sleep(TICK_SECONDS)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def at_each_tick(action: Callable[[], None]) -> Iterator[None]:
    """Within this, another thread calls `action` every TICK_SECONDS."""
    has_ended = threading.Event()

    def repeat() -> None:
        while not has_ended.wait(TICK_SECONDS):
            action()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
