"""Single files that a visitor is using, which an address can name: a model, or rows to predict."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import RuleEditor, unpack_edits
from mlcore.runs.storage.desk import Desk, Paper
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError

MOST_KEPT = 10


def keep(desk: Desk, key: str, about: Any, parts: Mapping[str, bytes]) -> None:
    desk.put("file", key, Paper(about, parts=parts))
    for old in list(desk.abouts("file"))[MOST_KEPT:]:
        desk.remove("file", old)


def kept(desk: Desk, key: str) -> Paper:
    if (paper := desk.get("file", key)) is None:
        raise DataError("The link names a file that was removed, or is someone else's.")
    return paper


@dataclass(eq=False)
class KeptFile:
    desk: Desk
    name: str
    content: bytes
    edits: bytes | None = None

    def __post_init__(self) -> None:
        self.key = hashlib.sha256(self.name.encode(errors="replace") + self.content).hexdigest()[
            :16
        ]

    @classmethod
    def stored(cls, desk: Desk, key: str) -> Any:
        name, _, parts = kept(desk, key)
        if "content" not in parts:
            raise DataError("The link names another kind of file.")
        return cls(desk, str(name), parts["content"], parts.get("edits") or None)

    def store(self) -> None:
        keep(self.desk, self.key, self.name, {"content": self.content, "edits": self.edits or b""})


class ModelFile(KeptFile):
    """A file that is no model raises `DataError`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.saved = SavedModel.from_json(self.content, self.name)
        self.rules: RuleSet = self.saved.rules
        """With any edits."""
        if self.edits:
            versions, n_edits = unpack_edits(self.edits, self.rules.columns)[1][None]
            self.rules = versions[n_edits].rules
        self._tried: tuple[Subject, RuleEditor] | None = None

    def lacking(self, subject: Subject) -> list[str]:
        """Return the model's labels and columns that some data does not have."""
        kinds = subject.data.reading.kinds if subject.data.reading else {}
        labels = [label for label in self.rules.labels if label not in subject.data.Y]
        used = self.rules.used_columns
        return labels + [
            column.name
            for column in self.rules.columns
            if column.name not in subject.data.X
            or (column in used and kinds.get(column.name) != column.kind)
        ]

    def editor(self, subject: Subject) -> RuleEditor | None:
        if self._tried is None or self._tried[0] is not subject:
            if self.lacking(subject):
                return None
            objective = self.saved.settings.get("objective")
            metric = str(objective) if objective in OBJECTIVES else OBJECTIVES[0]
            tried = Inspection(self.saved.rules, subject.data, subject.split)
            self._tried = subject, RuleEditor(tried, metric, edits=self.edits)
        return self._tried[1]

    def take(self, edited: RuleEditor) -> None:
        assert self._tried is not None
        self._tried, self.rules, self.edits = (self._tried[0], edited), edited.rules, edited.edits
        self.store()
