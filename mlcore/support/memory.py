"""Refusing work that would not fit in memory."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from mlcore.support.errors import DataError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_memory(n_bytes: int, advice: str) -> None:
    if n_bytes <= free_bytes():
        with suppress(MemoryError):
            # Asking uses no memory, and fails under a cap on the process.
            np.empty(n_bytes, np.uint8)
            return
    raise DataError(
        f"Learning would take about {n_bytes / 2**30:,.1f} GiB of memory, which is more than is "
        f"free. {advice}"
    )


def free_bytes() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_bytes()) - psutil.Process().memory_info().rss)
    return free
