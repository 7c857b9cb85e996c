"""One generation's rules, at the size and with the edits that a person chose."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from mlcore.data.weights import repeated
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.editing import Draft
from mlcore.rules.expressions import conditions
from mlcore.rules.numbering import Numbering
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.runs.editing.carrying import carry_edits
from mlcore.runs.editing.stored_edits import pack_edits, unpack_edits
from mlcore.runs.record import Inheritance
from mlcore.runs.stored import StaleError
from mlcore.runs.subject import Subject


class SizesAndChoice(NamedTuple):
    """The rule sets that one generation offers."""

    rule_sets: Sequence[RuleSet]
    """From the smallest up."""
    recommended: int
    """A place among them."""


class RuleEditor:
    """Rules with their edits, tried on some data.

    Each size has a `Draft`, with steps to undo, and edits are carried from one size to the next.
    A page may be showing an editor, so it is never changed in place: `changed` makes a copy, and
    only on that may `draft`, `resize` and `inherit` be used to change anything.
    """

    def __init__(
        self,
        learned: Inspection,
        objective: str,
        generation: int = 0,
        find_sizes: Callable[[], SizesAndChoice] | None = None,
        edits: bytes | None = None,
        inherited: Numbering | None = None,
    ) -> None:
        """Start from the recommended rules, or go on from some stored `edits`.

        `find_sizes` is slow, and only called when another size is wanted. Without it there is one
        size. `inherited` has the numbers that earlier runs gave to rules, which are not reused.
        """
        self.learned = learned
        """The unedited rules of the chosen size."""
        self._current = learned
        self.objective = objective
        self.generation = generation
        self.size: int | None = None
        """The chosen size's place among `sizes`. None stands for the recommended one."""
        self._find_sizes = find_sizes
        self._drafts: dict[int | None, Draft] = {}
        """By size, in the order in which the sizes were last chosen."""
        self._first_numbering = (inherited or Numbering()).including(learned.rules)
        self._numbering = self._first_numbering
        """As of the last change of size."""
        if edits:
            self._restore(edits)

    def _restore(self, edits: bytes) -> None:
        stored = unpack_edits(edits, self.learned.rules.columns)
        self.size = stored.size
        self._numbering = stored.numbering
        for size, (versions, n_done) in stored.steps_by_size.items():
            draft = self._new_draft(versions[0].rules)
            draft.steps = versions, n_done
            self._drafts[size] = draft
        self.learned = self.learned.of(self._drafts[self.size].learned)

    @property
    def metric(self) -> str:
        """What the rules are judged by: the objective, or what their decision was tuned for."""
        return self.rules.decision.serves or self.objective

    @property
    def rules(self) -> RuleSet:
        """The rules with their edits."""
        return self.draft.rules if self.size in self._drafts else self.learned.rules

    @property
    def n_edits(self) -> int:
        return self.draft.n_edits if self.size in self._drafts else 0

    @property
    def current(self) -> Inspection:
        """The rules with their edits, tried on the data."""
        if self.rules is self.learned.rules:
            self._current = self.learned
        else:  # Starting from the last ones tried keeps what was worked out for their conditions.
            self._current = self._current.of(self.rules)
        return self._current

    @property
    def draft(self) -> Draft:
        """The chosen size's draft, which is made when it is first asked for."""
        if self.size not in self._drafts:
            self._drafts[self.size] = self._new_draft(self.learned.rules)
        return self._drafts[self.size]

    @property
    def numbering(self) -> Numbering:
        """Every number that a rule was given, at any size and in any step, for a later run."""
        return self._all_numbers().preferring(self.rules)

    def _all_numbers(self) -> Numbering:
        numbering = self._numbering
        for draft in self._drafts.copy().values():
            versions, _ = draft.steps
            for version in versions:
                numbering = numbering.including(version.whole)
        return numbering

    @cached_property
    def layout(self) -> Hashable:
        """Which rule, and which of its conditions, stands at each place. Thresholds don't count."""
        outlines = tuple(_outline(rule) for rule in self.rules)
        return self.generation, self.size, self.rules.numbers, outlines

    @cached_property
    def sizes(self) -> SizesAndChoice:
        if self._find_sizes is None:
            return SizesAndChoice(rule_sets=[self.learned.rules], recommended=0)
        return self._find_sizes()

    @property
    def place(self) -> int:
        """The chosen size's place among `sizes`."""
        return self.sizes.recommended if self.size is None else self.size

    @cached_property
    def size_table(self) -> pd.DataFrame:
        """A row for each size, with its `Inspection.summary` before any edits."""
        tried = (self.learned.of(rules) for rules in self.sizes.rule_sets)
        return pd.DataFrame([each.summary(self.objective) for each in tried])

    @property
    def edits(self) -> bytes | None:
        """What to store, or to make another editor from. It is None if nothing was chosen."""
        if not self.is_changed and self._numbering == self._first_numbering:
            return None
        steps_by_size = {size: draft.steps for size, draft in self._edited_drafts().items()}
        steps_by_size[self.size] = self.draft.steps
        return pack_edits(self.size, steps_by_size, self._numbering)

    @property
    def is_changed(self) -> bool:
        """Whether it has another size than the recommended one, or steps to undo or redo."""
        return self.size is not None or bool(self._edited_drafts())

    @property
    def inheritance(self) -> Inheritance:
        """The size and the decision for a run that is learned again, if a person chose them."""
        learned, decision = self.learned.rules, self.rules.decision
        return Inheritance(
            n_conditions=None if self.size is None else learned.n_conditions,
            decision=None if decision == learned.decision else decision,
        )

    def on(self, subject: Subject) -> "RuleEditor":
        """Return the same rules and edits, tried on other data."""
        return RuleEditor(
            learned=subject.inspect(self.learned.rules),
            objective=self.objective,
            generation=self.generation,
            find_sizes=self._find_sizes,
            edits=self.edits,
            inherited=self._numbering,
        )

    def changed(self, action: Callable[["RuleEditor"], object]) -> "RuleEditor":
        """Return a copy, after `action` has changed it through its draft or the methods below."""
        edited = copy(self)
        edited._drafts = {size: copy(draft) for size, draft in self._drafts.copy().items()}
        action(edited)
        vars(edited).pop("layout", None)  # The copy came with the cached one.
        return edited

    def resize(self, place: int) -> None:
        """Choose another of `sizes`. The edits so far go along, as one step there."""
        rule_sets, recommended = self.sizes
        edited_drafts = list(self._edited_drafts().values())
        numbering = self._all_numbers()
        self.size = None if place == recommended else place
        draft = self._drafts.pop(self.size, None)  # It is put back last, as the latest chosen.
        if draft is None:
            draft = self._new_draft(numbering.applied_to(rule_sets[place]))
        draft.reserve(numbering.last)
        self._numbering = numbering.including(draft.learned)
        self._drafts[self.size] = draft
        self.learned = self.learned.of(draft.learned)
        if edited_drafts:
            carry_edits(edited_drafts, draft)

    def inherit(self, inheritance: Inheritance) -> None:
        """Choose the size nearest to another model's, and its decision."""
        if (wanted := inheritance.n_conditions) is not None:
            distances = [abs(rules.n_conditions - wanted) for rules in self.sizes.rule_sets]
            self.resize(distances.index(min(distances)))
        if inheritance.decision is not None:
            self.draft.decide_by(inheritance.decision)

    def _edited_drafts(self) -> dict[int | None, Draft]:
        # Here and above, the dictionary is copied, since another tab's page may be adding a draft.
        drafts = self._drafts.copy()
        return {size: draft for size, draft in drafts.items() if draft.n_edits or draft.n_undone}

    def _new_draft(self, rules: RuleSet) -> Draft:
        data, train = self.learned.data, self.learned.split.train
        return Draft(rules, data.X, data.Y, repeated(train, data.weights))


def _outline(rule: Rule) -> Hashable:
    """Return a rule without its thresholds and weights."""
    return rule.labels, tuple((test.subject, test.operator) for test in conditions(rule.body))


class Edit(NamedTuple):
    """A change to the rules, together with the rules as they were on screen when it was made.

    The gate refuses it if another tab has changed them since. The same tab's earlier clicks may
    also have arrived since, and that is fine as long as the edit still means what it meant.
    """

    seen: RuleEditor
    action: Callable[[RuleEditor], object]
    by_place: bool = True
    """Whether it names a rule or a condition by its place. Undo, a size and a decision don't."""

    def applied_to(self, editor: RuleEditor) -> RuleEditor:
        has_moved = self.by_place and editor.layout != self.seen.layout
        if has_moved or editor.generation != self.seen.generation:
            raise StaleError(
                "The rules have changed since this page showed them, so nothing was done. "
                "Here they are as they now stand."
            )
        return editor.changed(self.action)
