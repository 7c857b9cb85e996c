"""Holding on to whatever the disk has refused, until it takes it."""

import logging
import threading
import time
from collections.abc import Callable

from mlcore.runs.stored import Stored

RETRY_SECONDS = 2.0  # Soon enough that a person who has freed some space sees it work.
# Packing a large run only to have it refused again may take this share of the time.
RETRYING_SHARE = 0.1


class Unsaved:
    """Keeps each refused thing in memory, and tries them all again on a thread of its own."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._causes: dict[Stored, str] = {}
        self._is_retrying = False

    def __contains__(self, thing: Stored) -> bool:
        return thing in self._causes

    def of(self, owner: str) -> dict[Stored, str]:
        """Return an owner's unsaved things, each with what the system said."""
        with self._lock:
            return {thing: cause for thing, cause in self._causes.items() if thing.owner == owner}

    def attempt(self, write: Callable[[Stored], None], thing: Stored) -> None:
        try:
            write(thing)
        except Exception as error:  # Such as a lack of memory. It must not end a job's thread.
            cause = str(error) or type(error).__name__
            if isinstance(error, OSError):
                cause = error.strerror or cause
            else:
                logging.getLogger(__name__).exception("Storing failed")
            with self._lock:
                self._causes[thing] = cause
                if not self._is_retrying:
                    self._is_retrying = True
                    threading.Thread(target=self._keep_trying, daemon=True).start()
        else:
            self.forget(thing)

    def forget(self, thing: Stored) -> None:
        with self._lock:
            self._causes.pop(thing, None)

    def try_again(self) -> None:
        with self._lock:
            things = list(self._causes)
        for thing in things:
            if thing.saver is None:  # It was erased while its last save failed.
                self.forget(thing)
            thing.save()

    def _keep_trying(self) -> None:
        seconds_taken = 0.0
        while True:
            time.sleep(max(RETRY_SECONDS, seconds_taken / RETRYING_SHARE))
            began = time.monotonic()
            self.try_again()
            seconds_taken = time.monotonic() - began
            with self._lock:
                if not self._causes:
                    self._is_retrying = False
                    return
