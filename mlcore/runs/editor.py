"""One generation's rules, at the size and with the edits that a person chose."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from mlcore.evaluation.inspection import Inspection
from mlcore.rules.bundle import pack_rules, unpack_rules
from mlcore.rules.editing import Draft, Version
from mlcore.rules.ruleset import RuleSet

Sizes = tuple[Sequence[RuleSet], int]
"""Rule sets from the smallest up, and the recommended one's place."""
Steps = tuple[Sequence[Version], int]
"""As `Draft.steps`."""


class RuleEditor:
    """Each size keeps its own edits. None stands for the recommended size."""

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
        self.selected = 0
        self.size: int | None = None
        self._find_sizes = find_sizes or (lambda: ([learned.rules], 0))
        self._drafts: dict[int | None, Draft] = {}
        if edits:
            self._restore(edits)

    @property
    def metric(self) -> str:
        """What the rules are judged by, which follows a switch of their decision."""
        return self.rules.decision.serves or self.objective

    @property
    def rules(self) -> RuleSet:
        """The rules with their edits."""
        return self.draft.rules if self.size in self._drafts else self.learned.rules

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
    def sizes(self) -> Sizes:
        return self._find_sizes()

    @property
    def place(self) -> int:
        """The chosen size's place among `sizes`."""
        return self.sizes[1] if self.size is None else self.size

    @cached_property
    def size_table(self) -> pd.DataFrame:
        return pd.DataFrame([self.learned.of(own).summary(self.objective) for own in self.sizes[0]])

    def resize(self, place: int) -> None:
        rule_sets, recommended = self.sizes
        self.size, self.selected = None if place == recommended else place, 0
        kept = self._drafts.get(self.size)
        self.learned = self.learned.of(kept.learned if kept else rule_sets[place])

    @property
    def edits(self) -> bytes | None:
        """The size and every step, to store or to make another editor from, if there are any."""
        steps = {size: own.steps for size, own in self._drafts.items() if len(own.steps[0]) > 1}
        if self.size is None and not steps:
            return None
        return pack_edits(self.size, steps | {self.size: self.draft.steps})

    def _restore(self, edits: bytes) -> None:
        rule_sets, about = unpack_rules(edits, self.learned.rules.columns)
        sets = iter(rule_sets)
        for size, places_off, n_done in about["drafts"]:
            versions = [
                Version(next(sets), tuple(zip(map(int, places), next(sets), strict=True)))
                for places in places_off
            ]
            self._drafts[size] = draft = self._new_draft(versions[0].rules)
            draft.steps = versions, range(len(versions))[n_done]
        self.size = about["size"]
        self.learned = self.learned.of(self._drafts[self.size].learned)

    def _new_draft(self, rules: RuleSet) -> Draft:
        return Draft(rules, self.learned.data.X, self.learned.data.Y, self.learned.split.train)


def pack_edits(size: int | None, steps: dict[int | None, Steps]) -> bytes:
    rule_sets, drafts = [], []
    for own, (versions, n_done) in steps.items():
        for rules, off in versions:
            rule_sets += [rules, replace(rules, rules=tuple(rule for _, rule in off))]
        drafts.append((own, [[place for place, _ in off] for _, off in versions], n_done))
    return pack_rules(rule_sets, {"size": size, "drafts": drafts})
