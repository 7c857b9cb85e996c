"""The working arrays of the runs that were used last. The others rebuild theirs when needed."""

import threading
from collections.abc import Callable
from weakref import WeakKeyDictionary

from mlcore.evolution.loop import Evolution

MOST_BYTES, ALWAYS_KEPT = 256 * 2**20, 2

_lock = threading.Lock()
_kept: WeakKeyDictionary[object, tuple[Evolution, int]] = WeakKeyDictionary()


def engine_of(run: object, generation: int, build: Callable[[], Evolution]) -> Evolution:
    """Return a run's engine, which has reached a generation. Two threads may each build one."""
    with _lock:
        if (found := _kept.pop(run, None)) and found[0].generation >= generation:
            _kept[run] = found
            return found[0]
    evolution = build()
    with _lock:
        _kept[run] = evolution, evolution.nbytes
        oldest_first = list(_kept.items())
        excess = sum(size for _, (_, size) in oldest_first) - MOST_BYTES
        for other, (_, size) in oldest_first[:-ALWAYS_KEPT]:
            if excess > 0:
                del _kept[other]
                excess -= size
    return evolution


def drop_engine(run: object) -> None:
    with _lock:
        _kept.pop(run, None)
