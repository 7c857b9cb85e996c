"""What all visitors of one server share: its options, its queue and its store of runs."""

import os
import threading
from functools import cache
from pathlib import Path

from joblib import cpu_count

from mlcore.runs.jobs.queue import Queue
from mlcore.runs.storage import home
from mlcore.runs.storage.store import Store
from mlcore.support import limits
from pages.state.visitors import is_shared

DATA_DIR = Path(folder) if (folder := os.environ.get("RULESCOPE_DATA_DIR")) else None
QUEUE = Queue(slots=max(2, cpu_count()))
QUICK_TICK_SECONDS = 0.3  # That of a server with little to do.
_opening = threading.Lock()


def store() -> Store:
    with _opening:
        return _store()


@cache
def _store() -> Store:
    home.claim(folder := home.home_folder())
    limits.shared = shared = limits.SharedLimits.from_environment() if is_shared() else None
    return Store(folder, QUEUE, int(shared.disk_megabytes * 1e6) if shared else None)


def close() -> None:
    """Store all that the disk lacks, as the server ends."""
    if _store.cache_info().currsize:
        store().close()


def tick_seconds() -> float:
    """How often a page asks for news of a job. Answering takes time from the jobs themselves."""
    return min(QUICK_TICK_SECONDS + 0.1 * max(len(QUEUE) - 2, 0), 2.0)
