"""The folder that a server keeps everything in. Two servers would overwrite each other there."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_data_path

from mlcore.support.errors import DataError

RUNS, LOCK = "runs", "server.lock"
LOCAL_OWNER = "local"
"""Owns everything on a server that is not shared."""
_PRIVATE = 0o700


def home_folder() -> Path:
    return Path(os.environ.get("RULESCOPE_HOME") or user_data_path("rulescope", appauthor=False))


def make_private(home: Path) -> None:
    """Make a home if need be, and close it to other users of the computer.

    A folder that holds other things too is not ours to close, so there only the runs are.
    """
    home.mkdir(_PRIVATE, parents=True, exist_ok=True)
    (home / RUNS).mkdir(_PRIVATE, exist_ok=True)
    is_all_ours = {path.name for path in home.iterdir()} <= {RUNS, LOCK}
    with suppress(PermissionError):  # FAT and some network disks have no modes.
        (home / RUNS).chmod(_PRIVATE)
        if is_all_ours:
            home.chmod(_PRIVATE)


@cache
def claim(home: Path) -> BaseFileLock:
    """Lock a home until this process ends, however it ends."""
    lock = FileLock(home / LOCK, thread_local=False)
    try:
        make_private(home)
        lock.acquire(blocking=False)
    except Timeout as error:
        raise DataError(
            f"Another rulescope is already using {home}. Use that one, stop it, or give this one "
            "another --home."
        ) from error
    except OSError as error:
        raise DataError(
            f"Runs cannot be kept in {home}: {error.strerror}. Choose another --home."
        ) from error
    return lock
