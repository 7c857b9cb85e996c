"""The working arrays of the runs that were used last. The others rebuild theirs when needed."""

import threading
from collections.abc import Callable
from weakref import WeakKeyDictionary

from mlcore.evolution.loop import Evolution

MOST_BYTES, ALWAYS_KEPT = 256 * 2**20, 2

_lock = threading.Lock()
_kept: WeakKeyDictionary[object, tuple[Evolution, int]] = WeakKeyDictionary()


def engine_of(run: object, build: Callable[[], Evolution]) -> Evolution:
    """Return a run's engine. The caller keeps other threads off that run meanwhile."""
    with _lock:
        found = _kept.pop(run, None)
    if found is None:
        found = (evolution := build()), evolution.nbytes
    with _lock:
        _kept[run] = found
        oldest_first = list(_kept.items())
        excess = sum(size for _, (_, size) in oldest_first) - MOST_BYTES
        for other, (_, size) in oldest_first[:-ALWAYS_KEPT]:
            if excess > 0:
                del _kept[other]
                excess -= size
    return found[0]
