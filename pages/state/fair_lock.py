"""A lock that threads get in the order in which they asked for it."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager


class FairLock:
    """Unlike `threading.RLock`, it lets no thread overtake one that is already waiting."""

    def __init__(self) -> None:
        self._threads: deque[int] = deque()
        """The holder's id, and then those of the threads that wait."""
        self._changed = threading.Condition()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for every thread that asked earlier. The holder may ask again, and does not wait."""
        thread = threading.get_ident()
        with self._changed:
            is_nested = thread in self._threads
            if not is_nested:
                self._threads.append(thread)
            self._changed.wait_for(lambda: self._threads[0] == thread)
        try:
            yield
        finally:
            if not is_nested:
                with self._changed:
                    self._threads.popleft()
                    self._changed.notify_all()
