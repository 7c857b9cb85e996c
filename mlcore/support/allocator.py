"""Keeping the memory of a long-lived server level."""

import ctypes
import os
import platform

# The numbers of mallopt's parameters, from glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_MEBIBYTE = 2**20


def give_back_freed_memory() -> None:
    """Call this before any thread starts, and before pyarrow is imported.

    Each job has a new thread. glibc spreads threads over many heaps, and each heap keeps what the
    largest job on it has freed. After five runs on 40 MB of text a process held 990 MiB, and was
    still growing. With these settings it stays at 700, and such a run takes a fifth longer.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Or it keeps heaps of its own.
    set_option = ctypes.CDLL(None).mallopt
    set_option(_ARENA_MAX, 2)
    set_option(_MMAP_THRESHOLD, _MEBIBYTE)  # A larger block goes straight back to the system.
    set_option(_TRIM_THRESHOLD, 8 * _MEBIBYTE)  # So that a heap does not shrink at every turn.
