"""Replacing a file so that a crash or a full disk leaves the old one whole, and noticing it."""

import os
import uuid
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

Content = TypeVar("Content")


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    path = Path(path)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Some file systems report a full disk only now.
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def cached_by_stamp(read: Callable[[Path], Content]) -> Callable[[Path], Content]:
    """Remember what is read from each file, until the file is replaced."""
    cached = lru_cache(maxsize=1024)(lambda path, _stamp: read(path))

    def read_if_new(path: Path) -> Content:
        try:
            found = path.stat()
        except OSError:
            return read(path)
        return cached(path, (found.st_ino, found.st_mtime_ns, found.st_size))

    return read_if_new
