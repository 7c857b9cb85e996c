"""Changing a rule set by hand, with undo. The learned rules are never overwritten."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.columns import Column, Level, TrimmedColumn
from mlcore.rules import decision_tuning
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.expressions import (
    ALWAYS,
    ComparedValue,
    Expression,
    conditions,
    readings,
    rewrite,
)
from mlcore.rules.files.trimming import completed
from mlcore.rules.parsing import parse_rule, parse_rule_lines, with_named_values
from mlcore.rules.ruleset import Decision, Rule, RuleSet
from mlcore.rules.text.printing import expression_text
from mlcore.rules.voting import estimated_rate, rate_where_best
from mlcore.support.errors import DataError

__all__ = ["Draft"]


@dataclass(frozen=True)
class Version:
    """A rule set at one step of its editing."""

    whole: RuleSet
    """With the rules that are switched off, each at its place."""
    off: tuple[int, ...] = ()
    """Their numbers."""

    @cached_property
    def rules(self) -> RuleSet:
        """The rules in force."""
        if not self.off:
            return self.whole
        return self.whole.with_rules(r for r in self.whole.numbered if r.number not in self.off)

    @property
    def switched_off(self) -> list[Rule]:
        by_number = {rule.number: rule for rule in self.whole.numbered}
        return [by_number[number] for number in self.off]

    def reserving(self, last_number: int) -> "Version":
        """Return it so that a new rule gets a number above one that was given elsewhere."""
        if last_number <= self.whole.highest_number:
            return self
        whole = replace(self.whole, rules=self.whole.numbered, last_number=last_number)
        return Version(whole, self.off)


def without_condition(body: Expression, condition: int) -> Expression:
    return rewrite(body, condition, None) or ALWAYS


class Draft:
    """A rule set under edit. Rules, and a rule's conditions, are counted from 0 as they print.

    Probabilities are estimated, and decisions tuned, on the `train` rows of `X` and `Y`, or on all.
    """

    def __init__(self, learned: RuleSet, X: Any, Y: Any, train: Any = slice(None)) -> None:
        self.learned = learned
        self._X, self._rows, self._train = X, CoverCache(X, learned.columns), train
        if isinstance(Y, pd.DataFrame) and set(learned.labels) <= set(Y):
            Y = Y[list(learned.labels)]
        self._truth = np.asarray(Y, np.float32)[train]
        self._tallied: tuple[tuple[Rule, ...], NDArray] | None = None
        self.steps = [Version(learned)], 0
        """Every version from the learned one on, and the place of the one in force."""

    @property
    def rules(self) -> RuleSet:
        """The model as it now stands."""
        return self.version.rules

    @property
    def switched_off(self) -> list[Rule]:
        return self.version.switched_off

    @property
    def n_edits(self) -> int:
        return self.steps[1]

    @property
    def version(self) -> Version:
        return self.steps[0][self.n_edits]

    def restore(self, version: Version) -> None:
        """Make all the edits of a version, as one step."""
        version = version.reserving(self._highest_number)
        self.steps = [*self.steps[0][: self.n_edits + 1], version], self.n_edits + 1

    def reserve(self, last_number: int) -> None:
        """Give no new rule a number up to this one."""
        versions, n_done = self.steps
        self.steps = [version.reserving(last_number) for version in versions], n_done
        self.learned = self.steps[0][0].rules

    @property
    def _highest_number(self) -> int:
        """A step that was undone counts too: its rules may have been downloaded."""
        return max(version.whole.highest_number for version in self.steps[0])

    def undo(self) -> None:
        self.steps = self.steps[0], max(self.n_edits - 1, 0)

    @property
    def n_undone(self) -> int:
        return len(self.steps[0]) - 1 - self.n_edits

    def redo(self) -> None:
        self.steps = self.steps[0], self.n_edits + bool(self.n_undone)

    def switch_off(self, rule: int) -> None:
        version = self.version
        self.restore(replace(version, off=(*version.off, self.rules.numbers[rule])))

    def switch_on(self, which: int) -> None:
        """Bring back one of `switched_off`."""
        self._write([self.switched_off[which]])

    def take_from(self, source: RuleSet, number: int) -> None:
        """Make the rule with a number what it is in another set. If that lacks it, it goes off."""
        version = self.version
        if number not in source.numbers:
            if number in self.rules.numbers:
                self.switch_off(self.rules.numbers.index(number))
            return
        place = source.numbers.index(number)
        rule = source.numbered[place]
        if number in self.rules.numbers and self.rules[self.rules.numbers.index(number)] == rule:
            return
        before = [n for n in source.numbers[:place] if n in version.whole.numbers]
        self._write([rule], at=version.whole.numbers.index(before[-1]) + 1 if before else 0)

    def drop_condition(self, rule: int, condition: int) -> None:
        old = self.rules[rule]
        self._put(rule, replace(old, body=without_condition(old.body, condition)))

    def move_threshold(self, rule: int, condition: int, value: ComparedValue) -> None:
        """Compare with another number, date or ordered answer."""
        old = self.rules[rule]
        moved: Any = list(conditions(old.body))[condition]
        value = float(value) if isinstance(value, int | float) else value
        if isinstance(moved.value, Level):
            column = next(c for c in self.rules.columns if c.name == moved.column)
            value = column.level(str(value)) if value in column.categories else None
        if type(moved.value) in (str, type(None)) or not isinstance(value, type(moved.value)):
            raise DataError(f"{value!r} cannot be the threshold of {expression_text(moved)}.")
        if isinstance(value, float) and not math.isfinite(value):
            raise DataError("A threshold must be a finite number.")
        body = rewrite(old.body, condition, replace(moved, value=value)) or ALWAYS
        self._put(rule, replace(old, body=body))

    def parse(self, text: str) -> Rule:
        """Read a typed rule. It may name values of `X` that a model file has left out."""
        return parse_rule(text, replace(self.learned, columns=self._whole_columns))

    @cached_property
    def _whole_columns(self) -> tuple[Column, ...]:
        return completed(self.learned.columns, self._X)

    def parse_lines(self, text: str) -> list[Rule]:
        """Read a rule from each line."""
        return parse_rule_lines(text, replace(self.learned, columns=self._whole_columns))

    def retype(self, rule: int, text: str) -> None:
        self._put(rule, self.parse(text))

    def add(self, text: str) -> int:
        """Add a rule, and return its place: the last, or the first if the order matters."""
        return self._add([self.parse(text)])

    def add_lines(self, text: str) -> int:
        """Add a rule from each line, in their order and as one step. Return the first's place."""
        return self._add(self.parse_lines(text))

    def decide_by(self, decision: Decision) -> None:
        """Switch what turns the votes into labels."""
        if decision != self.rules.decision:
            whole, decided = self.version.whole, self.under(decision)
            if self.version.off:
                decided = decided.with_rules(whole.numbered)
            self.restore(Version(decided, self.version.off))

    def under(self, decision: Decision) -> RuleSet:
        """Return the model as `decide_by` would leave it."""
        if decision == self.rules.decision:
            return self.rules
        rules = replace(self.rules, pass_marks=self.learned.pass_marks)
        return decision_tuning.switched(rules, decision, self._totals(), self._truth)

    def best_k(self, metric: str) -> int:
        """Return the k for which each row's top k labels score best."""
        return decision_tuning.best_k(self.rules, metric, self._totals(), self._truth)

    def _totals(self) -> NDArray:
        rules = self.rules
        if self._tallied is None or self._tallied[0] is not rules.rules:
            self._rows = self._rows.for_columns(rules.columns)
            self._tallied = rules.rules, rules.tally(rules.fires(self._rows)[self._train])
        return self._tallied[1]

    def _put(self, place: int, rule: Rule) -> None:
        old = self.rules.numbered[place]
        if self.rules.rule_text(old) != self.rules.rule_text(rule):
            others = [other for other in self.rules.numbered if other is not old]
            columns = self._columns_with([rule])
            self._write([self._as_typed(rule, old.number, others, columns)], columns=columns)

    def _add(self, rules: Sequence[Rule]) -> int:
        columns, added = self._columns_with(rules), list[Rule]()
        for number, rule in enumerate(rules, self._highest_number + 1):
            added.append(self._as_typed(rule, number, [*self.rules, *added], columns))
        comes_first = self.rules.voting_kind.is_ordered
        self._write(added, at=0 if comes_first else len(self.version.whole), columns=columns)
        return self.rules.numbers.index(added[0].number)

    def _as_typed(
        self, rule: Rule, number: int, others: Sequence[Rule], columns: tuple[Column, ...]
    ) -> Rule:
        """Return a rule as a person's own. Without points, its probabilities are estimated."""
        if not self.rules.voting_kind.has_points:
            self._rows = self._rows.for_columns(columns)
            weights = (self._probability(rule, label, others) for label in rule.labels)
            rule = replace(rule, weights=tuple(weights))
        return replace(rule, genome=(), edited=True, number=number)

    def _probability(self, rule: Rule, label: str, others: Sequence[Rule]) -> float:
        """Estimate how often a rule's label is right, in the rows that no better rule gives it."""
        truth = self._truth[:, self.rules.labels.index(label)]
        rows = self._rows.covers([rule.body])[0, self._train] & ~np.isnan(truth)
        rate = estimated_rate(int(truth[rows].sum()), int(rows.sum()))
        if self.rules.voting_kind.is_ordered:
            return rate
        better = [other.body for other in others if other.votes.get(label, 0) > rate]
        rows &= ~self._rows.covers(better)[:, self._train].any(axis=0)
        return float(rate_where_best(rate, int(truth[rows].sum()), int(rows.sum())))

    def _columns_with(self, rules: Sequence[Rule]) -> tuple[Column, ...]:
        """Return the model's columns, with the trimmed ones that some rules read filled in."""
        read = {reading.column for rule in rules for reading in readings(rule.body)}
        columns = list(self.rules.columns)
        for place, column in enumerate(columns):
            if isinstance(column, TrimmedColumn) and column.name in read:
                columns[place] = self._whole_columns[place]
        return with_named_values(tuple(columns), rules)

    def _write(
        self, rules: Iterable[Rule], at: int = 0, columns: tuple[Column, ...] | None = None
    ) -> None:
        """Put numbered rules in force, each in the place of the rule that has its number.

        Those whose numbers are new go in `at` a place among all the rules, on or off.
        """
        whole, new = self.version.whole, {rule.number: rule for rule in rules}
        off = tuple(number for number in self.version.off if number not in new)
        listed = [new.pop(rule.number, rule) for rule in whole.numbered]
        listed[at:at] = new.values()
        edited = replace(whole.with_rules(listed), columns=columns or whole.columns)
        self.restore(Version(edited, off))
