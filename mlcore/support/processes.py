"""Processes that do not outlive the one that started them."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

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
