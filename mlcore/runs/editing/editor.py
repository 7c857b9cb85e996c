"""One generation's rules, at the size and with the edits that a person chose."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.weights import repeated
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.editing import Draft, Version
from mlcore.rules.expressions import conditions
from mlcore.rules.files.bundle import pack_rules, unpack_rules
from mlcore.rules.numbering import Numbering
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.carrying import carry_edits
from mlcore.runs.record import Inheritance
from mlcore.runs.stored import StaleError
from mlcore.runs.subject import Subject

SizesAndChoice = tuple[Sequence[RuleSet], int]
"""Rule sets from the smallest up, and the recommended one's place."""
Steps = tuple[list[Version], int]
"""As `Draft.steps`."""


class RuleEditor:
    """Rules with their edits, tried on some data.

    Each size has a `Draft`, with steps to undo, and edits are carried from one size to the next.
    A page may be showing an editor, so it is never changed: `changed` makes another.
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
        """`inherited` has the numbers that the model's forerunners gave out."""
        self.learned = self._current = learned
        """The unedited rules of the chosen size."""
        self.objective, self.generation = objective, generation
        self.size: int | None = None
        """The chosen size's place among `sizes`. None stands for the recommended one."""
        self._find_sizes = find_sizes or (lambda: ([learned.rules], 0))
        self._drafts: dict[int | None, Draft] = {}
        """By size, in the order in which the sizes were last chosen."""
        self._first_numbering = (inherited or Numbering()).including(learned.rules)
        self._numbering = self._first_numbering
        """As of the last change of size."""
        if edits:
            self.size, steps_by_size, self._numbering = unpack_edits(edits, learned.rules.columns)
            for size, (versions, n_done) in steps_by_size.items():
                self._drafts[size] = self._new_draft(versions[0].rules)
                self._drafts[size].steps = versions, n_done
            self.learned = learned.of(self._drafts[self.size].learned)

    @property
    def metric(self) -> str:
        """What the rules are judged by, which follows a switch of their decision."""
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
        """Those rules, tried."""
        is_as_learned = self.rules is self.learned.rules
        self._current = self.learned if is_as_learned else self._current.of(self.rules)
        return self._current

    @property
    def draft(self) -> Draft:
        if self.size not in self._drafts:
            self._drafts[self.size] = self._new_draft(self.learned.rules)
        return self._drafts[self.size]

    @property
    def numbering(self) -> Numbering:
        """What a successor inherits: every number that was given, at any size and in any step."""
        return self._all_numbers().preferring(self.rules)

    def _all_numbers(self) -> Numbering:
        numbering = self._numbering
        for draft in self._drafts.copy().values():
            for version in draft.steps[0]:
                numbering = numbering.including(version.whole)
        return numbering

    @cached_property
    def layout(self) -> Hashable:
        """Which rule, and which of its conditions, stands at each place. Thresholds don't count."""
        outlines = tuple(
            (rule.labels, *((test.subject, test.operator) for test in conditions(rule.body)))
            for rule in self.rules
        )
        return self.generation, self.size, self.rules.numbers, outlines

    @cached_property
    def sizes(self) -> SizesAndChoice:
        return self._find_sizes()

    @property
    def place(self) -> int:
        """The chosen size's place among `sizes`."""
        return self.sizes[1] if self.size is None else self.size

    @cached_property
    def size_table(self) -> pd.DataFrame:
        rule_sets, _ = self.sizes
        return pd.DataFrame([self.learned.of(rules).summary(self.objective) for rules in rule_sets])

    @property
    def edits(self) -> bytes | None:
        """The size, the steps and the numbers given out, to store or to make another editor."""
        steps = {size: draft.steps for size, draft in self._edited_drafts().items()}
        if not self.is_changed and self._numbering == self._first_numbering:
            return None
        return pack_edits(self.size, steps | {self.size: self.draft.steps}, self._numbering)

    @property
    def is_changed(self) -> bool:
        """Whether it has another size than the recommended one, or steps to undo or redo."""
        return self.size is not None or bool(self._edited_drafts())

    @property
    def inheritance(self) -> Inheritance:
        """The size and the decision, where they are the owner's choice."""
        learned, decision = self.learned.rules, self.rules.decision
        return Inheritance(
            n_conditions=None if self.size is None else learned.n_conditions,
            decision=None if decision == learned.decision else decision,
        )

    def on(self, subject: Subject) -> "RuleEditor":
        """Return the same rules and edits, tried on other data."""
        tried = subject.inspect(self.learned.rules)
        return RuleEditor(
            learned=tried,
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
        vars(edited).pop("layout", None)
        return edited

    def resize(self, place: int) -> None:
        """Choose another of `sizes`. The edits so far go along, as one step there."""
        rule_sets, recommended = self.sizes
        earlier = list(self._edited_drafts().values())
        numbering = self._all_numbers()
        self.size = None if place == recommended else place
        draft = self._drafts.pop(self.size, None)
        draft = draft or self._new_draft(numbering.applied_to(rule_sets[place]))
        draft.reserve(numbering.last)
        self._numbering = numbering.including(draft.learned)
        self._drafts[self.size] = draft
        self.learned = self.learned.of(draft.learned)
        if earlier:
            carry_edits(earlier, draft)

    def inherit(self, inheritance: Inheritance) -> None:
        """Choose the size nearest to another model's, and its decision."""
        if (wanted := inheritance.n_conditions) is not None:
            distances = [abs(rules.n_conditions - wanted) for rules in self.sizes[0]]
            self.resize(distances.index(min(distances)))
        if inheritance.decision is not None:
            self.draft.decide_by(inheritance.decision)

    def _edited_drafts(self) -> dict[int | None, Draft]:
        drafts = self._drafts.copy()  # Another tab's page may be adding its first.
        return {size: draft for size, draft in drafts.items() if draft.n_edits or draft.n_undone}

    def _new_draft(self, rules: RuleSet) -> Draft:
        data, train = self.learned.data, self.learned.split.train
        return Draft(rules, data.X, data.Y, repeated(train, data.weights))


class Edit(NamedTuple):
    """A change to the rules that someone saw.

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


def pack_edits(size: int | None, steps_by_size: dict[int | None, Steps], given: Numbering) -> bytes:
    rule_sets, drafts = [], []
    for draft_size, (versions, n_done) in steps_by_size.items():
        rule_sets += [version.whole for version in versions]
        drafts.append((draft_size, [version.off for version in versions], n_done))
    return pack_rules(rule_sets, {"size": size, "drafts": drafts, "numbering": vars(given)})


def unpack_edits(
    edits: bytes, columns: tuple[Column, ...]
) -> tuple[int | None, dict[int | None, Steps], Numbering]:
    """Return the chosen size, each size's steps, and the numbers that were given out."""
    rule_sets, about = unpack_rules(edits, columns)
    remaining = iter(rule_sets)
    steps_by_size: dict[int | None, Steps] = {}
    for size, off_by_step, n_done in about["drafts"]:
        versions = [Version(next(remaining), tuple(off)) for off in off_by_step]
        if not 0 <= n_done < len(versions):
            raise ValueError("The step in force is not among the steps.")
        if not all(set(version.off) <= set(version.whole.numbers) for version in versions):
            raise ValueError("A rule that is switched off is not among the rules.")
        steps_by_size[size] = versions, n_done
    return about["size"], steps_by_size, Numbering.from_json(about["numbering"])
