"""Changing a rule set by hand, with undo. The learned rules are never overwritten."""

import math
from bisect import bisect
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.columns import Column, Level, TrimmedColumn
from mlcore.rules import decision_tuning
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.expressions import ALWAYS, Constant, Expression, conditions, readings, rewrite
from mlcore.rules.parsing import parse_rule, with_named_values
from mlcore.rules.printing import expression_text
from mlcore.rules.ruleset import Decision, Rule, RuleSet
from mlcore.rules.trimming import completed
from mlcore.rules.voting import estimated_rate, rate_where_best
from mlcore.support.errors import DataError

__all__ = ["Draft"]

Off = tuple[tuple[int, Rule], ...]


class Version(NamedTuple):
    rules: RuleSet
    off: Off = ()
    """The rules that are switched off, each with the place that it left."""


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
        return [rule for _, rule in self.version.off]

    @property
    def off_numbers(self) -> tuple[int, ...]:
        """The numbers that `switched_off` had."""
        return self.rules.skipped[len(self.learned.skipped) :]

    @property
    def n_edits(self) -> int:
        return self.steps[1]

    @property
    def version(self) -> Version:
        return self.steps[0][self.n_edits]

    def restore(self, version: Version) -> None:
        """Make all the edits of a version, as one step."""
        self.steps = [*self.steps[0][: self.n_edits + 1], version], self.n_edits + 1

    def undo(self) -> None:
        self.steps = self.steps[0], max(self.n_edits - 1, 0)

    @property
    def n_undone(self) -> int:
        return len(self.steps[0]) - 1 - self.n_edits

    def redo(self) -> None:
        self.steps = self.steps[0], self.n_edits + bool(self.n_undone)

    def switch_off(self, rule: int) -> None:
        rules, off = self.version
        self._splice(
            rule, 1, (), (*off, (rule, rules[rule])), (*rules.skipped, rules.numbers[rule])
        )

    def switch_on(self, which: int) -> None:
        """Bring back one of `switched_off`."""
        off, number = list(self.version.off), self.off_numbers[which]
        _, rule = off.pop(which)
        skipped = tuple(own for own in self.rules.skipped if own != number)
        self._splice(bisect(self.rules.numbers, number), 0, (rule,), tuple(off), skipped)

    def drop_condition(self, rule: int, condition: int) -> None:
        old = self.rules[rule]
        self._put(rule, replace(old, body=without_condition(old.body, condition)))

    def move_threshold(self, rule: int, condition: int, value: Constant) -> None:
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

    def retype(self, rule: int, text: str) -> None:
        self._put(rule, self.parse(text))

    def add(self, text: str) -> int:
        """Add a rule, and return its place: the last, or the first if the order matters."""
        place = 0 if self.rules.voting_kind.is_ordered else len(self.rules)
        self._put(place, self.parse(text), n_out=0)
        return place

    def decide_by(self, decision: Decision) -> None:
        """Switch what turns the votes into labels."""
        if decision != self.rules.decision:
            self.restore(self.version._replace(rules=self.under(decision)))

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

    def _put(self, place: int, rule: Rule, n_out: int = 1) -> None:
        rules = self.rules
        if n_out and rules.rule_text(rules[place]) == rules.rule_text(rule):
            return
        columns = self._columns_with(rule)
        if not rules.voting_kind.has_points:
            self._rows = self._rows.for_columns(columns)
            replaced = range(place, place + n_out)
            weights = (self._probability(rule, label, replaced) for label in rule.labels)
            rule = replace(rule, weights=tuple(weights))
        # A new first rule moves all the others down, those that are switched off too.
        skipped = tuple(own + (rules.voting_kind.is_ordered and not n_out) for own in rules.skipped)
        new = replace(rule, genome=(), edited=True)
        self._splice(place, n_out, (new,), self.version.off, skipped, columns)

    def _probability(self, rule: Rule, label: str, replaced: range) -> float:
        """Estimate how often a rule's label is right, in the rows that no better rule gives it."""
        truth = self._truth[:, self.rules.labels.index(label)]
        rows = self._rows.covers([rule.body])[0, self._train] & ~np.isnan(truth)
        rate = estimated_rate(int(truth[rows].sum()), int(rows.sum()))
        if self.rules.voting_kind.is_ordered:
            return rate
        better = [
            self.rules[place].body
            for place, weight in self.rules.votes[label].items()
            if weight > rate and place not in replaced
        ]
        rows &= ~self._rows.covers(better)[:, self._train].any(axis=0)
        return float(rate_where_best(rate, int(truth[rows].sum()), int(rows.sum())))

    def _columns_with(self, rule: Rule) -> tuple[Column, ...]:
        """Return the model's columns, with the trimmed ones that a rule reads filled in."""
        read = {reading.column for reading in readings(rule.body)}
        columns = list(self.rules.columns)
        for place, column in enumerate(columns):
            if isinstance(column, TrimmedColumn) and column.name in read:
                columns[place] = self._whole_columns[place]
        return with_named_values(tuple(columns), [rule])

    def _splice(
        self,
        place: int,
        n_out: int,
        new: tuple[Rule, ...],
        off: Off,
        skipped: tuple[int, ...],
        columns: tuple[Column, ...] | None = None,
    ) -> None:
        rules = *self.rules.rules[:place], *new, *self.rules.rules[place + n_out :]
        edited = replace(self.rules, rules=rules, skipped=skipped)
        self.restore(Version(replace(edited, columns=columns or edited.columns), off))
