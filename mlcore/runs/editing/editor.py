"""One generation's rules, at the size and with the edits that a person chose."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.weights import repeated
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.bundle import pack_rules, unpack_rules
from mlcore.rules.editing import Draft, Version
from mlcore.rules.expressions import conditions
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.carrying import carry_edits
from mlcore.runs.record import Inheritance
from mlcore.runs.stored import StaleError
from mlcore.runs.subject import Subject

Sizes = tuple[Sequence[RuleSet], int]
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
        find_sizes: Callable[[], Sizes] | None = None,
        edits: bytes | None = None,
    ) -> None:
        self.learned = self._current = learned
        """The unedited rules of the chosen size."""
        self.objective, self.generation = objective, generation
        self.size: int | None = None
        """The chosen size's place among `sizes`. None stands for the recommended one."""
        self._find_sizes = find_sizes or (lambda: ([learned.rules], 0))
        self._drafts: dict[int | None, Draft] = {}
        """By size, in the order in which the sizes were last chosen."""
        if edits:
            self.size, steps_by_size = unpack_edits(edits, learned.rules.columns)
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

    @cached_property
    def layout(self) -> Hashable:
        """Which rule, and which of its conditions, stands at each place. Thresholds don't count."""
        outlines = tuple(
            (rule.labels, *((test.subject, test.operator) for test in conditions(rule.body)))
            for rule in self.rules
        )
        return self.generation, self.size, self.rules.skipped, outlines

    @cached_property
    def sizes(self) -> Sizes:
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
        """The size and every step, to store or to make another editor from, if there are any."""
        steps = {size: draft.steps for size, draft in self._edited_drafts().items()}
        if self.size is None and not steps:
            return None
        return pack_edits(self.size, steps | {self.size: self.draft.steps})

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
        return RuleEditor(tried, self.objective, self.generation, self._find_sizes, self.edits)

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
        self.size = None if place == recommended else place
        draft = self._drafts.pop(self.size, None) or self._new_draft(rule_sets[place])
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


def pack_edits(size: int | None, steps_by_size: dict[int | None, Steps]) -> bytes:
    """Each version becomes two rule sets: its rules, and those that are switched off."""
    rule_sets, drafts = [], []
    for draft_size, (versions, n_done) in steps_by_size.items():
        for rules, off in versions:
            rule_sets += [rules, replace(rules, rules=tuple(rule for _, rule in off))]
        places_off = [[place for place, _ in off] for _, off in versions]
        drafts.append((draft_size, places_off, n_done))
    return pack_rules(rule_sets, {"size": size, "drafts": drafts})


def unpack_edits(
    edits: bytes, columns: tuple[Column, ...]
) -> tuple[int | None, dict[int | None, Steps]]:
    """Return the chosen size, and each size's steps."""
    rule_sets, about = unpack_rules(edits, columns)
    remaining = iter(rule_sets)
    steps_by_size: dict[int | None, Steps] = {}
    for size, places_off, n_done in about["drafts"]:
        versions = []
        for places in places_off:
            rules, off = next(remaining), next(remaining)
            versions.append(Version(rules, tuple(zip(map(int, places), off, strict=True))))
        if not 0 <= n_done < len(versions):
            raise ValueError("The step in force is not among the steps.")
        steps_by_size[size] = versions, n_done
    return about["size"], steps_by_size
