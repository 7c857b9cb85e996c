"""What an owner has besides runs: uploads, files in use, studies, and the latest choices."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from mlcore.runs.storage.data_store import DataStore
from mlcore.runs.storage.run_files import blaming
from mlcore.runs.subject import USES, Subject
from mlcore.support.atomic_write import cached_by_stamp, write_atomically
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array, read_npz, write_npz

VERSION = 1

Kind = Literal["upload", "file", "study", "choices"]


class Paper(NamedTuple):
    about: Any
    """Any JSON."""
    subjects: Sequence[Subject] = ()
    parts: Mapping[str, bytes] = {}


class Desk:
    """Each thing is one file, named by its kind and a key."""

    def __init__(self, folder: Path, quota: int | None) -> None:
        self.data, self._folder, self._quota = DataStore(folder), folder, quota
        self.held: dict[tuple[Kind, str], Any] = {}
        """What has been made of some papers, which all of the owner's tabs share."""

    def check_room(self, incoming: int = 0) -> None:
        """Refuse to take more once the owner's runs and uploads fill their share of the disk."""
        if self._quota is None:
            return
        used = sum(map(_size, self._folder.rglob("*.*")))
        if used + incoming > self._quota:
            raise DataError(
                f"There is no room for that: you have used {used / 1e6:,.1f} of the "
                f"{self._quota / 1e6:,g} MB that this server keeps for each visitor. Export and "
                "delete runs on the Runs page, or remove uploads on the Data page."
            )

    def put(self, kind: Kind, key: str, paper: Paper) -> None:
        arrays = {"about": paper.about, USES: [n for s in paper.subjects for n in s.data_files()]}
        arrays |= {f"subject {n}": own.to_npz() for n, own in enumerate(paper.subjects)}
        arrays |= {f"part {name}": content for name, content in paper.parts.items()}
        content = write_npz(VERSION, {name: as_array(own) for name, own in arrays.items()})
        with self.data.lock:
            for subject in paper.subjects:
                self.data.add(subject)
            (path := self._path(kind, key)).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
        if paper.subjects:  # It may have replaced the last user of some.
            self.data.remove_unused()

    def get(self, kind: Kind, key: str) -> Paper | None:
        if not (path := self._path(kind, key)).exists():
            return None
        with blaming(path.name, f"Your stored {kind}"):
            saved = {n: own.tobytes() for n, own in read_npz(VERSION, path.read_bytes()).items()}
            subjects = [
                Subject.from_npz(own, lambda name: (self._folder / name).read_bytes())
                for name, own in saved.items()
                if name.startswith("subject ")
            ]
            parts = {name[5:]: own for name, own in saved.items() if name.startswith("part ")}
            return Paper(json.loads(saved["about"]), subjects, parts)

    def abouts(self, kind: Kind) -> dict[str, Any]:
        """Return what is said about each of a kind, by its key, the latest first."""
        found = ((path, _about(path)) for path in self._folder.glob(f"desk/{kind}-*.npz"))
        sound = sorted(((*own, path.stem) for path, own in found if own), key=lambda own: -own[0])
        return {stem.partition("-")[2]: about for _, about, stem in sound}

    def remove(self, kind: Kind, key: str) -> None:
        self.held.pop((kind, key), None)
        self._path(kind, key).unlink(missing_ok=True)
        self.data.remove_unused()

    def _path(self, kind: Kind, key: str) -> Path:
        """A key may come from an address, so only its plain start counts."""
        return self._folder / "desk" / f"{kind}-{re.split('[^0-9a-z]', key)[0][:32]}.npz"


@cached_by_stamp
def _about(path: Path) -> tuple[float, Any] | None:
    try:
        with np.load(path) as saved:
            return path.stat().st_mtime, json.loads(saved["about"].tobytes())
    except Exception:  # Damage can show as nearly any error. `get` tells of it.
        return None


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # A draft has just got its name.
        return 0
