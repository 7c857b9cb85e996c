"""One generation's rules, at the size and with the edits that a person chose."""

import itertools
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.weights import repeated
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.bundle import pack_rules, unpack_rules
from mlcore.rules.editing import Draft, Version
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError

Sizes = tuple[Sequence[RuleSet], int]
"""Rule sets from the smallest up, and the recommended one's place."""
Steps = tuple[list[Version], int]
"""As `Draft.steps`."""

_serials = itertools.count()


class RuleEditor:
    """Each size keeps its own edits. None stands for the recommended size.

    One that a page may be showing is never changed: an `Edit` makes another.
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
        self._find_sizes = find_sizes or (lambda: ([learned.rules], 0))
        self._drafts: dict[int | None, Draft] = {}
        if edits:
            self.size, steps = unpack_edits(edits, learned.rules.columns)
            for size, own in steps.items():
                self._drafts[size] = self._new_draft(own[0][0].rules)
                self._drafts[size].steps = own
            self.learned = learned.of(self._drafts[self.size].learned)
        self.serial = next(_serials)
        self.layout = self.serial, self.rules
        """The serial and rules of the first editor that had each condition where it is now."""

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
        self.size = None if place == recommended else place
        kept = self._drafts.get(self.size)
        self.learned = self.learned.of(kept.learned if kept else rule_sets[place])

    @property
    def edits(self) -> bytes | None:
        """The size and every step, to store or to make another editor from, if there are any."""
        steps = {size: own.steps for size, own in self._drafts.items() if len(own.steps[0]) > 1}
        if self.size is None and not steps:
            return None
        return pack_edits(self.size, steps | {self.size: self.draft.steps})

    def _new_draft(self, rules: RuleSet) -> Draft:
        data, train = self.learned.data, self.learned.split.train
        return Draft(rules, data.X, data.Y, repeated(train, data.weights)[0])


class Edit(NamedTuple):
    """A change to the rules that someone saw."""

    seen: RuleEditor
    action: Callable[[RuleEditor], object]
    sets: Literal["value", "size"] | None = None
    """A threshold, a decision or a size is set outright, so several may be on their way at once."""

    def is_for(self, editor: RuleEditor | None) -> bool:
        if editor and self.sets == "size":
            return editor.generation == self.seen.generation
        return editor.layout is self.seen.layout if editor and self.sets else editor is self.seen

    def applied_to(self, editor: RuleEditor | None) -> RuleEditor:
        if editor is None or not self.is_for(editor):
            raise DataError(
                "The rules have changed since this page showed them, so nothing was done. "
                "Here they are as they now stand."
            )
        edited = copy(editor)
        edited._drafts = {size: copy(draft) for size, draft in editor._drafts.copy().items()}
        self.action(edited)
        edited.serial = next(_serials)
        if self.sets != "value":
            edited.layout = edited.serial, edited.rules
        return edited


def unpack_edits(
    edits: bytes, columns: tuple[Column, ...]
) -> tuple[int | None, dict[int | None, Steps]]:
    rule_sets, about = unpack_rules(edits, columns)
    sets, steps = iter(rule_sets), dict[int | None, Steps]()
    for size, places_off, n_done in about["drafts"]:
        versions = [
            Version(next(sets), tuple(zip(map(int, places), next(sets), strict=True)))
            for places in places_off
        ]
        steps[size] = versions, range(len(versions))[n_done]
    return about["size"], steps


def pack_edits(size: int | None, steps: dict[int | None, Steps]) -> bytes:
    rule_sets, drafts = [], []
    for own, (versions, n_done) in steps.items():
        for rules, off in versions:
            rule_sets += [rules, replace(rules, rules=tuple(rule for _, rule in off))]
        drafts.append((own, [[place for place, _ in off] for _, off in versions], n_done))
    return pack_rules(rule_sets, {"size": size, "drafts": drafts})
