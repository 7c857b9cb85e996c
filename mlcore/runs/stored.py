"""What everything that is kept for an owner has in common: an id and a revision."""

import threading
from collections.abc import Callable
from typing import ClassVar

from mlcore.support.errors import DataError


class GoneError(DataError):
    """The thing does not exist, was deleted, or is not open to this visitor."""


class StaleError(DataError):
    """The thing has changed since the visitor saw it."""


class DamagedError(DataError):
    """One of the thing's files cannot be read."""


class Stored:
    """A run, an upload, a model file or anything else that outlives a tab.

    There is one object in memory for each, which all tabs share. A visitor reads and changes it
    through `storage.gate.Gate`.
    """

    kind: ClassVar[str]
    revision: int = 0
    """Counts the changes that its owner has made. A job's own progress is no such change."""

    def __init__(self, owner: str, stored_id: str) -> None:
        self.owner, self.id = owner, stored_id
        self.lock = threading.RLock()
        """Held from checking the revision until the change is made and counted."""
        self.is_deleted = False
        self.saver: Callable[[Stored], None] | None = None
        """Set by the store that keeps it. Several threads may call it at once."""

    @property
    def title(self) -> str:
        """What messages call it."""
        raise NotImplementedError

    @property
    def is_at_work(self) -> bool:
        """Whether a job is adding to it, so that the disk may be a checkpoint behind."""
        return False

    def save(self) -> None:
        """Store it as it stands. If the disk refuses, the store tries again later."""
        if saver := self.saver:
            saver(self)
