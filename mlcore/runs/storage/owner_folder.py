"""One owner's folder: where each thing lies, the trash, and the data files that things share.

ID/             a run
desk/ID.npz     anything else
trash/          what was deleted, under the same names
data/           data sets, each stored once
"""

import json
import os
import re
import shutil
import threading
import time
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from mlcore.runs.storage.subject_files import DATA_FOLDER, USES, Reader, data_files
from mlcore.runs.stored import GoneError
from mlcore.runs.subject import Subject
from mlcore.support.atomic_write import cached_by_stamp, write_atomically

RUN_ID = re.compile("[0-9a-f]{24}")
DESK_ID = re.compile("[a-z]+-[0-9a-z]{1,32}")
"""A kind and a key."""
DESK, TRASH = "desk", "trash"
TRASH_DAYS = 7  # A deletion on Friday can be noticed and undone in the next week.
# The files that may name data files: each run's subject, and each item of the desk.
_LIVE_FILES = "[!.]*/subject.npz", f"{DESK}/*.npz"
_TRASHED_FILES = f"{TRASH}/[!.]*/subject.npz", f"{TRASH}/*.npz"


class OwnerFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        """Held while files are written, moved or removed. Nobody waits for a turn under it."""

    def place_of(self, stored_id: str, is_deleted: bool = False) -> Path:
        """An id may come from an address, so nothing else is taken for one."""
        if RUN_ID.fullmatch(stored_id):
            return (self.path / TRASH if is_deleted else self.path) / stored_id
        if DESK_ID.fullmatch(stored_id):
            return self.path / (TRASH if is_deleted else DESK) / f"{stored_id}.npz"
        raise GoneError("The link is incomplete or mistyped.")

    def ids(self, is_deleted: bool = False) -> list[str]:
        patterns = [f"{TRASH}/*"] if is_deleted else ["*", f"{DESK}/*.npz"]
        names = (path.stem for pattern in patterns for path in self.path.glob(pattern))
        return [name for name in names if RUN_ID.fullmatch(name) or DESK_ID.fullmatch(name)]

    def read_data(self, name: str) -> bytes:
        return (self.path / name).read_bytes()

    def reader(self, run_folder: Path) -> Reader:
        """Return a reader of a run's files, and of the data files that it uses."""

        def read(name: str) -> bytes:
            if name.startswith(f"{DATA_FOLDER}/"):
                return self.read_data(name)
            return (run_folder / name).read_bytes()

        return read

    def write(self, path: Path, content: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.path / TRASH).mkdir(exist_ok=True)  # By the time of a deletion, the disk may be full.
        write_atomically(path, content)

    def size(self) -> int:
        """Return the bytes that all of it takes."""
        return _size(self.path.rglob("*.*"))

    def size_without_trash(self) -> int:
        """Return the bytes that it would take once the trash is emptied."""
        try:
            only_trashed = self._data_used_by(_TRASHED_FILES) - self._data_used_by(_LIVE_FILES)
        except Exception:  # As in `remove_unused_data`, no data would go.
            only_trashed = set()
        freed = [*self.path.glob(f"{TRASH}/**/*.*"), *(self.path / name for name in only_trashed)]
        return self.size() - _size(freed)

    def move(self, stored_id: str, to_trash: bool) -> None:
        """Move a thing into the trash or out of it, if it is on the disk."""
        source, target = self.place_of(stored_id, not to_trash), self.place_of(stored_id, to_trash)
        if source.exists():
            target.parent.mkdir(exist_ok=True)
            source.replace(target)
            os.utime(target)  # Its days in the trash count from now.

    def expired(self) -> list[str]:
        """Return the ids of what has had its days in the trash."""
        oldest = time.time() - TRASH_DAYS * 24 * 3600
        with self.lock:
            deleted = self.ids(is_deleted=True)
            return [name for name in deleted if self.place_of(name, True).stat().st_mtime < oldest]

    def erase(self, stored_id: str) -> None:
        for place in (self.place_of(stored_id), self.place_of(stored_id, is_deleted=True)):
            if place.is_dir():  # It first leaves the list in one step, so a crash leaves no half.
                shutil.rmtree(place.rename(self.path / f".{stored_id}.gone.part"), True)
            else:
                place.unlink(missing_ok=True)

    def add_data(self, subject: Subject) -> None:
        """Hold the lock from this until the file that uses the data is in place."""
        for name, write in data_files(subject).items():
            if not _is_sound(self.path / name):
                self.write(self.path / name, write())

    def remove_unused_data(self, in_memory: Iterable[Subject] = ()) -> None:
        """Nothing goes while a file that may name data cannot be read: it may need any of it."""
        with self.lock, suppress(Exception):
            used = self._data_used_by(_LIVE_FILES + _TRASHED_FILES)
            used.update(name for subject in in_memory for name in data_files(subject))
            for path in self.path.glob(f"{DATA_FOLDER}/*.npz"):
                if f"{DATA_FOLDER}/{path.name}" not in used:
                    path.unlink()

    def remove_drafts(self) -> None:
        """Remove what a killed server was writing."""
        for draft in list(self.path.rglob(".*.part")):
            if draft.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
            else:
                with suppress(OSError):
                    draft.unlink()

    def _data_used_by(self, patterns: Iterable[str]) -> set[str]:
        paths = (path for pattern in patterns for path in self.path.glob(pattern))
        return {name for path in paths for name in _uses(path)}


def _size(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):  # A draft has just got its name.
            total += path.stat().st_size
    return total


@cached_by_stamp
def _is_sound(path: Path) -> bool:
    with suppress(Exception), zipfile.ZipFile(path) as zipped:
        return zipped.testzip() is None
    return False


@cached_by_stamp
def _uses(path: Path) -> list[str]:
    with np.load(path) as saved:
        return json.loads(saved[USES].tobytes())
