"""The rule sets that one run offers, from the smallest to the largest."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from mlcore.evolution.lineage import Birth
from mlcore.rules.expressions import Expression
from mlcore.rules.numbering import Numbering
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.selection.sizes import Sized
from mlcore.selection.writing import RuleWriter
from mlcore.support.arrays import Ints


class RulePath(Sequence[RuleSet]):
    """Rule sets by size. Only the recommended one is worked out before it is asked for.

    A rule has the same number at every size.
    """

    def __init__(
        self,
        recommended: Sized,
        other_sizes: Callable[[], list[Sized]],
        writer: RuleWriter,
        generation: int,
    ) -> None:
        self.generation = generation
        self._writer = writer
        self._recommended_size, selection = recommended
        self._by_size = {self._recommended_size: selection}
        self._other_sizes: Callable[[], list[Sized]] | None = other_sizes
        self.recommended = writer.rule_set(selection)

    @property
    def chosen(self) -> int:
        """The place of the recommended rule set."""
        return self._sizes().index(self._recommended_size)

    def __len__(self) -> int:
        return len(self._sizes())

    def __getitem__(self, place: Any) -> Any:
        return self._rule_sets[place]

    @property
    def kept_rules(self) -> tuple[Rule, ...]:
        """Those that the guidance puts into every set."""
        return self._writer.kept_rules

    def birth(self, body: Expression) -> Birth | None:
        """Say where the IF part of a rule in these sets came from. A kept rule has no birth."""
        return self._writer.birth(body)

    def body_of(self, genome: Ints) -> Expression:
        """Return the IF part of one of a birth's parents."""
        return self._writer.body_of(genome)

    def __getstate__(self) -> dict[str, Any]:
        self._sizes()  # A paused selector cannot be pickled or copied.
        return vars(self)

    @cached_property
    def _rule_sets(self) -> list[RuleSet]:
        rule_sets, numbering = [], Numbering().including(self.recommended)
        for size in self._sizes():
            if size == self._recommended_size:
                rule_sets.append(self.recommended)
            else:
                rule_sets.append(numbering.applied_to(self._writer.rule_set(self._by_size[size])))
                numbering = numbering.including(rule_sets[-1])
        return rule_sets

    def _sizes(self) -> list[int]:
        """Nothing changes here until all sizes are there, so an interrupt leaves no short path."""
        if other_sizes := self._other_sizes:
            by_size = self._by_size.copy()
            for size, selection in other_sizes():
                by_size.setdefault(size, selection)
            self._by_size = by_size
            self._other_sizes = None  # That frees the candidates' covers.
        return sorted(self._by_size)
