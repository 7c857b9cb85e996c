"""Data that an owner has brought, with its corrections: read, or refused until it is corrected."""

import json
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

from mlcore.data import snapshot
from mlcore.data.origin import Files, Origin
from mlcore.runs.storage.desk import Contents, DeskItem
from mlcore.runs.storage.subject_files import stored_origin
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError


class Upload(DeskItem):
    """Some files, how they are read, and which rows are held out. A corrected sample is one too."""

    kind = "upload"

    def __init__(
        self,
        owner: str,
        title: str,
        subjects: Sequence[Subject],
        about: dict[str, Any],
        key: str | None = None,
    ) -> None:
        """`subjects` holds the one subject, which may be yet to be read from the disk."""
        super().__init__(owner, title, key)
        self._subjects, self.about = subjects, about

    @classmethod
    def of(cls, owner: str, subject: Subject, taken_titles: Collection[str] = ()) -> Self:
        return cls(owner, _title_for(subject, taken_titles), [subject], describe(subject))

    @property
    def subject(self) -> Subject:
        subjects = self._subjects
        subject = subjects[0]
        with self.lock:
            if self._subjects is subjects:
                self._subjects = [subject]
        return subject

    def replace(self, subject: Subject, taken_titles: Collection[str] = ()) -> None:
        about = describe(subject)
        if about["files"] != self.about["files"]:  # Two halves may have become a pair.
            self._title = _title_for(subject, set(taken_titles) - {self.title})
        self._subjects, self.about = [subject], about

    def contents(self) -> Contents:
        return Contents(self.about, list(self._subjects))

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        return cls(owner, title, contents.subjects, contents.about, key)


def _title_for(subject: Subject, taken: Collection[str]) -> str:
    name = subject.data.name
    if subject.origin.sample:
        name += " (corrected)"
    numbered = (f"{name} ({n})" if n > 1 else name for n in count(1))
    return next(title for title in numbered if title not in taken)


def describe(subject: Subject) -> dict[str, Any]:
    """Return what tells one upload from another without reading its data, as JSON."""
    origin = subject.origin
    return {
        "files": origin.files.data_digests,
        "has_test_file": bool(origin.files.test),
        "table": snapshot.digest(subject.data),
        "origin": json.loads(json.dumps(origin.about)),
    }


class Revision(NamedTuple):
    """An upload at one moment."""

    id: str
    revision: int


class RefusedUpload(DeskItem):
    """Files that could not be read under some choices, and wait for a correction."""

    kind = "refused"

    def __init__(
        self, owner: str, origin: Origin, corrects: Revision | None, key: str | None = None
    ) -> None:
        super().__init__(owner, " + ".join(origin.files.data), key)
        self.origin = origin
        self.corrects = corrects
        """The upload that these choices would have replaced, if they began as its own."""
        self.error = DataError()
        """Why it was refused. That is not stored, since a later release may read it."""

    def contents(self) -> Contents:
        parts = {name: array.tobytes() for name, array in self.origin.files.to_arrays().items()}
        return Contents({"origin": self.origin.about, "corrects": self.corrects}, parts=parts)

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        arrays = {name: np.frombuffer(part, "u1") for name, part in contents.parts.items()}
        origin = stored_origin(Files.from_arrays(arrays), contents.about["origin"])
        corrects = contents.about["corrects"]
        return cls(owner, origin, None if corrects is None else Revision(*corrects), key)
