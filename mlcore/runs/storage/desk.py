"""What an owner keeps besides runs. Each item is one file, which docs/architecture.md describes."""

import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from mlcore.runs.storage.owner_folder import OwnerFolder
from mlcore.runs.storage.subject_files import (
    USES,
    Reader,
    blaming,
    data_files,
    read_subject,
    write_subject,
)
from mlcore.runs.stored import Stored
from mlcore.runs.subject import Subject
from mlcore.support.npz import as_array, check_version, read_npz, write_npz

VERSION = 2
NOUNS = {
    "upload": "data",
    "refused": "upload",
    "model": "model file",
    "rows": "file to predict",
    "study": "results",
    "notes": "guidance",
}
"""What people call a kind, where that is not its name."""

Item = TypeVar("Item", bound="DeskItem")


class Heading(NamedTuple):
    """The small part of an item's file, which a list reads without the rest."""

    title: str
    revision: int
    about: dict[str, Any]


class Contents(NamedTuple):
    """What a kind of item stores."""

    about: dict[str, Any]
    """Any JSON."""
    subjects: Sequence[Subject] = ()
    parts: Mapping[str, bytes] = {}


class DeskItem(Stored):
    """Its id is its kind and a key. A kind says what it stores, and how it is made from that."""

    def __init__(self, owner: str, title: str, key: str | None = None) -> None:
        self.key = key or secrets.token_hex(8)
        """What an address calls it. Unless given, it is random, and so tells nothing."""
        super().__init__(owner, self.id_for(self.key))
        self._title = title

    @classmethod
    def id_for(cls, key: str) -> str:
        return f"{cls.kind}-{key}"

    @property
    def title(self) -> str:
        return self._title

    def contents(self) -> Contents:
        raise NotImplementedError

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        raise NotImplementedError


def to_npz(title: str, revision: int, contents: Contents) -> bytes:
    members = {
        "heading": Heading(title, revision, contents.about)._asdict(),
        USES: [name for subject in contents.subjects for name in data_files(subject)],
        **{f"subject {n}": write_subject(subject) for n, subject in enumerate(contents.subjects)},
        **{f"part {name}": content for name, content in contents.parts.items()},
    }
    return write_npz(VERSION, {name: as_array(member) for name, member in members.items()})


def write_item(folder: OwnerFolder, item: DeskItem) -> None:
    with folder.lock:  # Packing is inside it too, so that no older state is written last.
        if item.saver is None:  # It was erased while this save waited.
            return
        revision, contents = item.revision, item.contents()
        for subject in contents.subjects:
            folder.add_data(subject)
        place = folder.place_of(item.id, item.is_deleted)
        folder.write(place, to_npz(item.title, revision, contents))
    if contents.subjects:  # It may have replaced the last user of some.
        folder.remove_unused_data()


def read_item(folder: OwnerFolder, kind: type[Item], stored_id: str) -> Item:
    path = folder.place_of(stored_id)
    with blaming(path.name, _called(kind.kind)):
        arrays = read_npz(VERSION, path.read_bytes())
        members = {name: array.tobytes() for name, array in arrays.items()}
        title, revision, about = _heading(members["heading"])
        subjects = [content for name, content in members.items() if name.startswith("subject ")]
        parts = {
            name.removeprefix("part "): content
            for name, content in members.items()
            if name.startswith("part ")
        }
        contents = Contents(about, _StoredSubjects(subjects, folder.read_data, title), parts)
        key = stored_id.removeprefix(kind.id_for(""))
        item = kind.from_contents(folder.path.name, title, key, contents)
    item.revision = revision
    return item


def read_heading(path: Path, kind: str) -> Heading:
    with blaming(path.name, _called(kind)), np.load(path) as saved:
        check_version(saved["version"], VERSION)
        return _heading(saved["heading"].tobytes())


def _called(kind: str) -> str:
    """Return what a message calls an item whose title cannot be read."""
    return f"Your stored {NOUNS.get(kind, kind)}"


def _heading(content: bytes) -> Heading:
    saved = json.loads(content)
    return Heading(str(saved["title"]), int(saved["revision"]), dict(saved["about"]))


class _StoredSubjects(Sequence[Subject]):
    """Reads a subject only when it is asked for, since its data may be large."""

    def __init__(self, contents: list[bytes], read_data: Reader, title: str) -> None:
        self._contents, self._read_data, self._title = contents, read_data, title

    def __len__(self) -> int:
        return len(self._contents)

    def __getitem__(self, place: Any) -> Any:
        content = self._contents[place]
        with blaming("data", self._title):
            return read_subject(content, self._read_data)
