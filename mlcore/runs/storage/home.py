"""The folder that a server keeps everything in. Two servers would overwrite each other there."""

import os
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_data_path

from mlcore.support.errors import DataError


def home_folder() -> Path:
    return Path(os.environ.get("RULESCOPE_HOME") or user_data_path("rulescope", appauthor=False))


@cache
def claim(home: Path) -> BaseFileLock:
    """Lock a home until this process ends, however it ends."""
    lock = FileLock(home / "server.lock", thread_local=False)
    try:
        home.mkdir(parents=True, exist_ok=True)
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
