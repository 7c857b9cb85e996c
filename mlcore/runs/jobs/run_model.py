"""A run's one model: the kept generation, at the chosen size, with its edits and decision."""

import threading
from functools import partial

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.jobs.history import RunHistory


class RunModel:
    """It follows the run, until the owner keeps or edits a generation. Each keeps its own edits."""

    def __init__(self, history: RunHistory) -> None:
        self._history, self._record = history, history.record
        self.edits: dict[int, bytes] = {}
        self.editor: RuleEditor | None = None
        self.lock = threading.RLock()

    def follow(self) -> None:
        """Take up the latest generation, or the chosen one if the run has reached it."""
        self._history.look(generation := self._wanted)  # That may take long, so no lock is held.
        with self.lock:
            if generation == self._wanted:
                self.show(generation)

    @property
    def _wanted(self) -> int:
        chosen, latest = self._record.chosen, self._record.generation
        return latest if chosen is None else min(chosen, latest)

    def apply(self, edit: Edit) -> None:
        """While the model follows the run, the generation that was on screen can be edited."""
        with self.lock:
            has_moved_on = self._record.chosen is None and not edit.is_for(self.editor)
            self.adopt(edit.applied_to(edit.seen if has_moved_on else self.editor))

    def show(self, generation: int) -> None:
        if self.editor is None or self.editor.generation != generation:
            self._take(self.editor_of(generation))

    def adopt(self, editor: RuleEditor) -> None:
        """Take the rules that the owner has just changed."""
        self.edits.pop(editor.generation, None)
        if edits := editor.edits:
            self.edits[editor.generation], self._record.chosen = edits, editor.generation
        self._take(editor)

    def editor_of(self, generation: int) -> RuleEditor:
        """Return a new editor, with the owner's edits so far."""
        history, objective = self._history, self._record.settings_at(generation).objective
        tried, sizes = history.look(generation).tried, partial(history.sizes_of, generation)
        return RuleEditor(tried, objective, generation, sizes, self.edits.get(generation))

    def _take(self, editor: RuleEditor) -> None:
        figures = editor.current.summary(*OBJECTIVES) if editor.generation in self.edits else {}
        self.editor, self._record.kept, self._record.edited = editor, editor.generation, figures
