"""One owner's data sets. Each is stored once, and goes with the last thing that uses it."""

import json
import threading
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from mlcore.runs.subject import DATA_FOLDER, USES, Subject
from mlcore.support.atomic_write import cached_by_stamp, write_atomically


class DataStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = threading.RLock()
        """Held from adding a data set until the file that uses it is in place."""

    def add(self, subject: Subject) -> None:
        for name, write in subject.data_files().items():
            if not _is_sound(path := self.folder / name):
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, write())

    def remove_unused(self, in_memory: Iterable[Subject] = ()) -> None:
        """Nothing goes while some user's file cannot be read: the data may be that one's."""
        with self.lock, suppress(Exception):
            used = {name for subject in in_memory for name in subject.data_files()}
            for pattern in ("[!.]*/subject.npz", "desk/*.npz"):
                used.update(name for path in self.folder.glob(pattern) for name in _uses(path))
            for path in self.folder.glob(f"{DATA_FOLDER}/*.npz"):
                if f"{DATA_FOLDER}/{path.name}" not in used:
                    path.unlink()


@cached_by_stamp
def _is_sound(path: Path) -> bool:
    with suppress(Exception), zipfile.ZipFile(path) as zipped:
        return zipped.testzip() is None
    return False


@cached_by_stamp
def _uses(path: Path) -> list[str]:
    with np.load(path) as saved:
        return json.loads(saved[USES].tobytes())
