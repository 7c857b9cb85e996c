"""Small things that an owner has chosen or typed, which a reload must find again."""

import hashlib
from typing import Any, Self

from mlcore.runs.storage.desk import Contents, DeskItem


class Choices(DeskItem):
    """Values by name, as JSON. Its key says what they are for, such as "compare"."""

    kind = "choices"

    def __init__(self, owner: str, key: str) -> None:
        super().__init__(owner, "Your choices", key)
        self.values: dict[str, Any] = {}

    def contents(self) -> Contents:
        return Contents(self.values)

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        choices = cls(owner, key)
        choices.values = contents.about
        return choices


class GuidanceNotes(DeskItem):
    """Guidance that no run has yet. It may tell of private data, so an address holds only its key.

    It never changes: other text has another key.
    """

    kind = "notes"

    def __init__(self, owner: str, text: str) -> None:
        key = hashlib.sha256(ascii([owner, text]).encode()).hexdigest()[:16]
        super().__init__(owner, "Your guidance", key)
        self.text = text

    def contents(self) -> Contents:
        return Contents({"text": self.text})

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        return cls(owner, str(contents.about["text"]))
