"""Single files that a visitor is using: a model with its edits, or rows to predict."""

import hashlib
from dataclasses import replace
from typing import NamedTuple, Self

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.checking.other_data import Misfit, misfits, try_on
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.editing.stored_edits import unpack_edits
from mlcore.runs.storage.desk import Contents, DeskItem
from mlcore.runs.stored import StaleError
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError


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


class _Tried(NamedTuple):
    subject: Subject
    editor: RuleEditor | None
    misfits: list[Misfit]


class ModelFile(KeptFile):
    """A file that is no model raises `DataError`.

    A text of rules takes its probabilities and its other columns from the data that it is tried on.
    Edits build on those, so the first one fixes them: the model as it then was is `edited_from`.
    """

    kind = "model"

    def __init__(
        self,
        owner: str,
        name: str,
        content: bytes,
        edits: bytes | None = None,
        key: str | None = None,
        edited_from: bytes | None = None,
    ) -> None:
        super().__init__(owner, name, content, edits, key)
        self.saved = SavedModel.from_bytes(edited_from or content, name)
        self.rules: RuleSet = self.saved.rules
        """With any edits."""
        if edits:
            _, steps_by_size, _ = unpack_edits(edits, self.rules.columns)
            versions, n_done = steps_by_size[None]
            self.rules = versions[n_done].rules
        self._edited_from = edited_from
        self._tried: _Tried | None = None

    def contents(self) -> Contents:
        contents = super().contents()
        if self._edited_from is None:
            return contents
        return contents._replace(parts={**contents.parts, "edited from": self._edited_from})

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        parts = contents.parts
        edits, edited_from = parts["edits"] or None, parts.get("edited from")
        return cls(owner, title, parts["content"], edits, key, edited_from)

    def misfits(self, subject: Subject) -> list[Misfit]:
        """Return what keeps the rules from being tried on some data."""
        return self._tried_on(subject).misfits

    def editor(self, subject: Subject) -> RuleEditor | None:
        """Return the rules as they are edited, tried on some data, unless it has `misfits`."""
        return self._tried_on(subject).editor

    def edit(self, edit: Edit, subject: Subject) -> None:
        if (editor := self.editor(subject)) is None:
            raise StaleError("The data has changed since this page showed the rules.")
        edited = edit.applied_to(editor)
        if self.saved.text is not None:
            self.saved = replace(self.saved, rules=editor.learned.rules, text=None)
            self._edited_from = self.saved.to_whole_json()
        self._tried = _Tried(subject, edited, [])
        self.rules, self.edits = edited.rules, edited.edits

    def _tried_on(self, subject: Subject) -> _Tried:
        with self.lock:
            if self._tried is None or self._tried.subject is not subject:
                self._tried = self._try(subject)
            return self._tried

    def _try(self, subject: Subject) -> _Tried:
        if found := misfits(replace(self.saved, rules=self.rules), subject.data):
            return _Tried(subject, None, found)
        try:
            tried = try_on(self.saved, subject.data, subject.split, subject.groups)
        except DataError as error:  # A condition does not suit its column's kind.
            return _Tried(subject, None, [Misfit(error.column or self.title, str(error))])
        objective = self.saved.settings.get("objective")
        metric = str(objective) if objective in OBJECTIVES else OBJECTIVES[0]
        return _Tried(subject, RuleEditor(tried, metric, edits=self.edits), [])
