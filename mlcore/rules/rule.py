"""One rule as plain data, with the genes that it was evolved from."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mlcore.rules.expressions import ComparedValue, Expression, Term, readings

MOST_NUMBER = 999_999_999
"""The highest number of a rule. Exported SQL holds it, and any database's INTEGER has room."""
ALIKE = 0.6
"""Two rules are alike if this share of the rows that meet either meet both."""


class Gene(NamedTuple):
    """One gene of an evolved rule, silent symbols included."""

    head: tuple[str, ...]
    """The symbols that join the terminals, as they print."""
    tail: tuple[tuple[str | Term, ComparedValue], ...]
    """Terminals: a column or a law, and a constant, which is None in a test for a gap."""
    tree: Expression | None
    """What the gene decodes to, before simplifying. None if it is switched off."""


class FormulaGene(NamedTuple):
    """One gene of an evolved formula, with its symbols as they print."""

    head: tuple[str, ...]
    tail: tuple[str, ...]
    tree: Term | None


Genome = tuple[Gene | FormulaGene, ...]


@dataclass(frozen=True)
class Rule:
    """IF `body` THEN `labels`."""

    body: Expression
    labels: tuple[str, ...]
    weights: tuple[float, ...]
    """For each label: its points under weighted voting, or else its probability when this fires."""
    genome: Genome = field(default=(), repr=False)
    edited: bool = False
    """Whether a person changed or wrote it."""
    number: int = field(default=0, compare=False, repr=False)
    """The number that pages and downloads cite. With 0, `RuleSet.numbers` gives it one."""

    @property
    def votes(self) -> dict[str, float]:
        """Its weights, by label."""
        return dict(zip(self.labels, self.weights, strict=True))

    def vote_on(self, label: str) -> "Rule":
        """Return the rule without its other labels."""
        return replace(self, labels=(label,), weights=(self.votes[label],))

    @property
    def n_conditions(self) -> int:
        """Its comparisons. A formula counts once for each time that it reads a column."""
        return sum(1 for _ in readings(self.body))
