"""Single files that a visitor is using: a model with its edits, or rows to predict."""

import hashlib
from typing import Self

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import Edit, RuleEditor, unpack_edits
from mlcore.runs.storage.desk import Contents, DeskItem
from mlcore.runs.stored import StaleError
from mlcore.runs.subject import Subject


class KeptFile(DeskItem):
    """Its title is the file's name."""

    def __init__(
        self,
        owner: str,
        name: str,
        content: bytes,
        edits: bytes | None = None,
        key: str | None = None,
    ) -> None:
        super().__init__(owner, name, key)
        self.content, self.edits = content, edits
        self.digest = hashlib.sha256(content).hexdigest()

    def contents(self) -> Contents:
        edits = self.edits
        about = {"digest": self.digest, "is_edited": edits is not None}
        return Contents(about, parts={"content": self.content, "edits": edits or b""})

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        return cls(owner, title, contents.parts["content"], contents.parts["edits"] or None, key)


class RowsFile(KeptFile):
    kind = "rows"


class ModelFile(KeptFile):
    """A file that is no model raises `DataError`."""

    kind = "model"

    def __init__(
        self,
        owner: str,
        name: str,
        content: bytes,
        edits: bytes | None = None,
        key: str | None = None,
    ) -> None:
        super().__init__(owner, name, content, edits, key)
        self.saved = SavedModel.from_json(content, name)
        self.rules: RuleSet = self.saved.rules
        """With any edits."""
        if edits:
            _, steps_by_size, _ = unpack_edits(edits, self.rules.columns)
            versions, n_done = steps_by_size[None]
            self.rules = versions[n_done].rules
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
        """Return the rules as they are edited, tried on some data, unless that lacks a column."""
        with self.lock:
            if self._tried is None or self._tried[0] is not subject:
                if self.lacking(subject):
                    return None
                objective = self.saved.settings.get("objective")
                metric = str(objective) if objective in OBJECTIVES else OBJECTIVES[0]
                tried = subject.inspect(self.saved.rules)
                self._tried = subject, RuleEditor(tried, metric, edits=self.edits)
            return self._tried[1]

    def edit(self, edit: Edit, subject: Subject) -> None:
        if (editor := self.editor(subject)) is None:
            raise StaleError("The data has changed since this page showed the rules.")
        edited = edit.applied_to(editor)
        self._tried, self.rules, self.edits = (subject, edited), edited.rules, edited.edits
