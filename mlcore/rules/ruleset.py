"""A model as plain data: rules, and how their votes become labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from mlcore.data.columns import Column
from mlcore.rules.expressions import Constant, Expression, Term, readings
from mlcore.rules.rows import Rows
from mlcore.rules.text import expression_text, name_text, votes_text

__all__ = ["Rule", "RuleSet"]

Voting = Literal["any", "weighted", "first"]

POINTS_PER_LOGIT = 20
"""Under weighted voting, this many points multiply a label's odds by e."""
MOST_POINTS = 10_000
EDITED = "# edited"


class Gene(NamedTuple):
    """One gene of an evolved rule, silent symbols included."""

    head: tuple[str, ...]
    tail: tuple[tuple[str, Constant], ...]
    """Terminals: a column and a constant, which is None in a test for a gap."""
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

    @property
    def n_conditions(self) -> int:
        """Its comparisons. A formula counts once for each time that it reads a column."""
        return sum(1 for _ in readings(self.body))


@dataclass(frozen=True, repr=False)
class RuleSet:
    """Rules that predict and explain with no trainer at hand."""

    rules: tuple[Rule, ...]
    columns: tuple[Column, ...]
    """Every column of the training data, in order."""
    labels: tuple[str, ...]
    baselines: tuple[float, ...]
    """Each label's probability when no rule speaks of it."""
    voting: Voting = "any"
    pass_marks: tuple[int, ...] = ()
    """Under weighted voting, the points that each label needs."""

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, place: int) -> Rule:
        return self.rules[place]

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self)} rules and {self.n_conditions} conditions>"

    def __str__(self) -> str:
        lines = [self.rule_text(rule) + f"  {EDITED}" * rule.edited for rule in self.rules]
        marks = zip(self.labels, self.pass_marks, strict=False)
        return "\n".join(lines + [f"{name_text(label)} NEEDS {mark}" for label, mark in marks])

    @property
    def n_conditions(self) -> int:
        return sum(rule.n_conditions for rule in self.rules)

    @property
    def used_columns(self) -> tuple[Column, ...]:
        """The columns that the rules read."""
        used = {reading.column for rule in self.rules for reading in readings(rule.body)}
        return tuple(column for column in self.columns if column.name in used)

    @cached_property
    def votes(self) -> dict[str, dict[int, float]]:
        """For each label, the places of the rules that speak of it, with their weights."""
        votes: dict[str, dict[int, float]] = {label: {} for label in self.labels}
        for place, rule in enumerate(self.rules):
            for label, weight in zip(rule.labels, rule.weights, strict=True):
                votes[label][place] = weight
        return votes

    def claim(self, rule: Rule) -> tuple[tuple[str, ...], bool]:
        """Return the labels that a rule is judged by, and whether it says that they are present."""
        if self.voting != "weighted":
            return rule.labels or self.labels, bool(rule.labels)
        weight, label = max(zip(rule.weights, rule.labels, strict=True), key=lambda v: abs(v[0]))
        return (label,), weight >= 0

    @property
    def how_rules_combine(self) -> str:
        if self.voting == "any":
            return "A row gets the labels of every rule that it meets; the order does not matter."
        if self.voting == "first":
            return "The first rule that a row meets gives it all of its labels."
        return (
            "Add up each label's points over the rules that a row meets: "
            "the row gets the labels that reach the points they need."
        )

    def rule_text(self, rule: Rule) -> str:
        return f"IF {expression_text(rule.body)} THEN {self._votes_text(rule)}"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule, numbered from 1."""
        return pd.DataFrame(
            [(expression_text(r.body), self._votes_text(r), r.n_conditions) for r in self.rules],
            columns=["if", "then", "conditions"],
            index=pd.RangeIndex(1, len(self) + 1, name="rule"),
        )

    def fires(self, X: Any) -> NDArray[np.bool_]:
        """Return a rows x rules array: which rules each row meets."""
        rows = X if isinstance(X, Rows) else Rows(X, self.columns)
        return rows.covers([rule.body for rule in self.rules]).T

    def heard(self, fired: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark, in the result of `fires`, the rules whose votes count."""
        return fired & (fired.cumsum(1, np.int32) == 1) if self.voting == "first" else fired

    def tally(self, fired: NDArray[np.bool_]) -> NDArray[np.float32]:
        """Return, rows x labels, the sum of points, or else the highest weight, or 0."""
        join, fired = np.add if self.voting == "weighted" else np.maximum, self.heard(fired)
        totals = np.zeros((len(self.labels), len(fired)), np.float32)
        for total, votes in zip(totals, self.votes.values(), strict=True):
            for place, weight in votes.items():
                join(total, fired[:, place] * np.float32(weight), out=total)
        return totals.T

    def decide(self, totals: NDArray[np.float32]) -> NDArray[np.bool_]:
        """Turn the result of `tally` into labels."""
        return totals >= np.array(self.pass_marks) if self.voting == "weighted" else totals > 0

    def probabilities(self, totals: NDArray[np.float32]) -> NDArray[np.float64]:
        """Turn the result of `tally` into probabilities."""
        exact = totals.astype(np.float64, order="C")
        if self.voting != "weighted":
            return np.maximum(exact, self.baselines)
        return expit(logit(self.baselines) + exact / POINTS_PER_LOGIT)

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Return a rows x labels array of 0 and 1."""
        return self.decide(self.tally(self.fires(X))).astype(np.int64, order="C")

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return a rows x labels array of probabilities."""
        return self.probabilities(self.tally(self.fires(X)))

    def _votes_text(self, rule: Rule) -> str:
        return votes_text(rule.labels, rule.weights if self.voting == "weighted" else None)
