"""A run's one model: the kept generation, at the chosen size, with its edits and decision."""

import threading
from functools import partial
from typing import TYPE_CHECKING

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.record import Inheritance

if TYPE_CHECKING:  # Slow to import: see docs/architecture.md.
    from mlcore.runs.jobs.history import RunHistory


class RunModel:
    """It follows the run, until the owner keeps or edits a generation. Each keeps its own edits."""

    def __init__(self, history: "RunHistory") -> None:
        self._history, self._record = history, history.record
        self.edits: dict[int, bytes] = {}
        """By generation, as `RuleEditor.edits`."""
        self.editor: RuleEditor | None = None
        """None until the run has its first rules."""
        self._lock = threading.RLock()

    def keep(self, generation: int | None) -> None:
        """Stay with a generation's rules, or with None, follow the run again."""
        with self._lock:
            self._record.chosen = generation
        self.follow()

    def follow(self) -> None:
        """Take up the latest generation, or the chosen one if the run has reached it."""
        generation = self._wanted
        self._history.look(generation)  # That may take long, so no lock is held.
        with self._lock:
            if generation == self._wanted:
                self.show(generation)

    def apply(self, edit: Edit) -> None:
        """While the model follows the run, the generation that was on screen can be edited."""
        with self._lock:
            editor = self.editor
            assert editor is not None
            if self._record.chosen is None and editor.generation != edit.seen.generation:
                editor = edit.seen
            self.adopt(edit.applied_to(editor))

    def inherit(self) -> None:
        """Take over the size and the decision of the run that this one was learned again from."""
        inheritance, editor = self._record.inheritance, self.editor
        if editor is None or inheritance.is_empty:
            return
        inherited = editor.changed(lambda new: new.inherit(inheritance))  # Long, so with no lock.
        with self._lock:
            # The owner's new choices come first.
            if self.editor is editor and not editor.is_changed:
                self.adopt(inherited)
            self._record.inheritance = Inheritance()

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
        return RuleEditor(
            learned=self._history.look(generation).tried,
            objective=self._record.settings_at(generation).objective,
            generation=generation,
            find_sizes=partial(self._history.sizes_of, generation),
            edits=self.edits.get(generation),
            inherited=self._record.numbering,
        )

    @property
    def _wanted(self) -> int:
        chosen, latest = self._record.chosen, self._record.generation
        return latest if chosen is None else min(chosen, latest)

    def _take(self, editor: RuleEditor) -> None:
        figures = editor.current.summary(*OBJECTIVES) if editor.is_changed else {}
        self.editor, self._record.kept, self._record.edited = editor, editor.generation, figures
