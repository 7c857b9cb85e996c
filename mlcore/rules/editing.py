"""Changing a rule set by hand, with undo. The learned rules are never overwritten."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore.data.columns import Column, Level, TrimmedColumn
from mlcore.rules import decision_tuning
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.estimates import rate_among, vote_probability
from mlcore.rules.expressions import (
    ALWAYS,
    ComparedValue,
    Condition,
    Expression,
    Or,
    Test,
    conditions,
    readings_by_column,
    rewrite,
)
from mlcore.rules.files.completing import completed, with_named_values
from mlcore.rules.parsing import parse_rule, parse_rule_lines
from mlcore.rules.ruleset import Decision, Rule, RuleSet
from mlcore.rules.text.printing import expression_text
from mlcore.support.arrays import Flags, Floats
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
        in_force = (rule for rule in self.whole.numbered if rule.number not in self.off)
        return self.whole.with_rules(in_force)

    @property
    def switched_off(self) -> list[Rule]:
        by_number = {rule.number: rule for rule in self.whole.numbered}
        return [by_number[number] for number in self.off]

    def reserving(self, last_number: int) -> "Version":
        """Return it so that a new rule gets a number above one that was given elsewhere."""
        if last_number <= self.whole.highest_number:
            return self
        whole = replace(self.whole, rules=self.whole.numbered, last_number=last_number)
        return replace(self, whole=whole)


class _Tally(NamedTuple):
    rules: tuple[Rule, ...]
    totals: Floats


def without_condition(body: Expression, condition: int) -> Expression:
    return rewrite(body, condition, None) or ALWAYS


class Draft:
    """A rule set under edit. Rules, and a rule's conditions, are counted from 0 as they print.

    Probabilities are estimated, and decisions tuned, on the `train` rows of `X` and `Y`, or on all.
    """

    def __init__(self, learned: RuleSet, X: Any, Y: Any, train: Any = slice(None)) -> None:
        self.learned = learned
        self.steps = [Version(learned)], 0
        """Every version from the learned one on, and the place of the one in force.

        It is replaced and never changed in place, so a shallow copy of a draft is independent.
        """
        self._X = X
        self._train = train
        self._rows = CoverCache(X, learned.columns)
        if isinstance(Y, pd.DataFrame) and set(learned.labels) <= set(Y):
            Y = Y[list(learned.labels)]
        self._truth = np.asarray(Y, np.float32)[train]
        """Shape (n_training_rows, n_labels), with NaN where a label is unknown."""
        self._last_tally: _Tally | None = None

    @property
    def rules(self) -> RuleSet:
        """The model as it now stands."""
        return self.version.rules

    @property
    def switched_off(self) -> list[Rule]:
        return self.version.switched_off

    @property
    def versions(self) -> list[Version]:
        """The learned version, and that after each edit, even one that was undone."""
        versions, _ = self.steps
        return versions

    @property
    def n_edits(self) -> int:
        _, n_done = self.steps
        return n_done

    @property
    def n_undone(self) -> int:
        return len(self.versions) - 1 - self.n_edits

    @property
    def version(self) -> Version:
        """The one in force."""
        return self.versions[self.n_edits]

    def undo(self) -> None:
        if self.n_edits:
            self.steps = self.versions, self.n_edits - 1

    def redo(self) -> None:
        if self.n_undone:
            self.steps = self.versions, self.n_edits + 1

    def restore(self, version: Version) -> None:
        """Make all the edits of a version, as one step. What was undone is forgotten."""
        done = self.versions[: self.n_edits + 1]
        self.steps = [*done, version.reserving(self._highest_number)], len(done)

    def reserve(self, last_number: int) -> None:
        """Give no new rule a number up to this one."""
        self.steps = [version.reserving(last_number) for version in self.versions], self.n_edits
        self.learned = self.versions[0].rules

    def switch_off(self, rule: int) -> None:
        off = *self.version.off, self.rules.numbers[rule]
        self.restore(replace(self.version, off=off))

    def switch_on(self, which: int) -> None:
        """Bring back one of `switched_off`."""
        self._put_in_force([self.switched_off[which]])

    def take_from(self, source: RuleSet, number: int) -> None:
        """Make the rule with a number what it is in another set. If that lacks it, it goes off."""
        in_force = dict(zip(self.rules.numbers, self.rules, strict=True))
        if number not in source.numbers:
            if number in in_force:
                self.switch_off(self.rules.numbers.index(number))
            return
        place = source.numbers.index(number)
        rule = source.numbered[place]
        if in_force.get(number) == rule:
            return
        # A rule that is new here follows the nearest rule that it follows there.
        numbers_here = self.version.whole.numbers
        earlier = [other for other in source.numbers[:place] if other in numbers_here]
        self._put_in_force([rule], at=numbers_here.index(earlier[-1]) + 1 if earlier else 0)

    def drop_condition(self, rule: int, condition: int) -> None:
        old = self.rules[rule]
        self._replace_rule(rule, replace(old, body=without_condition(old.body, condition)))

    def move_threshold(self, rule: int, condition: int, value: ComparedValue) -> None:
        """Compare with another number, date or ordered answer."""
        old = self.rules[rule]
        test: Any = list(conditions(old.body))[condition]
        moved = replace(test, value=_checked_threshold(value, test, self.rules))
        self._replace_rule(rule, replace(old, body=rewrite(old.body, condition, moved) or ALWAYS))

    def parse(self, text: str) -> Rule:
        """Read a typed rule. It may name values of `X` that a model file has left out."""
        return parse_rule(text, replace(self.learned, columns=self._whole_columns))

    def parse_lines(self, text: str) -> list[Rule]:
        """Read a new rule from each line, and give it the number that it would be added under."""
        rules = parse_rule_lines(text, replace(self.learned, columns=self._whole_columns))
        return self._numbered_as_new(rules)

    def retype(self, rule: int, text: str) -> None:
        typed = self.parse(text)
        number = self.rules.numbers[rule]
        if typed.number not in (0, number):
            raise DataError(f"Rule {number} keeps its number for good. Leave out {typed.number}.")
        self._replace_rule(rule, typed)

    def add(self, text: str) -> int:
        """Add a rule, and return its place: the last, or the first if the order matters."""
        return self._add_rules(self._numbered_as_new([self.parse(text)]))

    def add_lines(self, text: str) -> int:
        """Add a rule from each line, in their order and as one step. Return the first's place."""
        return self._add_rules(self.parse_lines(text))

    def decide_by(self, decision: Decision) -> None:
        """Switch what turns the votes into labels."""
        if decision == self.rules.decision:
            return
        whole = self.under(decision)
        if self.version.off:
            whole = whole.with_rules(self.version.whole.numbered)
        self.restore(replace(self.version, whole=whole))

    def under(self, decision: Decision) -> RuleSet:
        """Return the model as `decide_by` would leave it."""
        if decision == self.rules.decision:
            return self.rules
        rules = replace(self.rules, pass_marks=self.learned.pass_marks)
        return decision_tuning.switched(rules, decision, self._totals(), self._truth)

    def best_k(self, metric: str) -> int:
        """Return the k for which each row's top k labels score best."""
        return decision_tuning.best_k(self.rules, metric, self._totals(), self._truth)

    @property
    def _highest_number(self) -> int:
        """A step that was undone counts too: its rules may have been downloaded."""
        return max(version.whole.highest_number for version in self.versions)

    @cached_property
    def _whole_columns(self) -> tuple[Column, ...]:
        return completed(self.learned.columns, self._X)

    def _totals(self) -> Floats:
        """Return the rules' `tally` of the training rows."""
        rules = self.rules
        if self._last_tally is None or self._last_tally.rules is not rules.rules:
            self._rows = self._rows.for_columns(rules.columns)
            totals = rules.tally(rules.fires(self._rows)[self._train])
            self._last_tally = _Tally(rules=rules.rules, totals=totals)
        return self._last_tally.totals

    def _replace_rule(self, place: int, rule: Rule) -> None:
        old = self.rules.numbered[place]
        if self.rules.rule_text(old) == self.rules.rule_text(rule):
            return
        rivals = list(self.rules)
        if self.rules.voting_kind.is_ordered:
            rivals = rivals[:place]
        else:
            del rivals[place]
        columns = self._columns_for([rule])
        self._put_in_force([self._as_edited(rule, old.number, rivals, columns)], columns=columns)

    def _numbered_as_new(self, rules: Sequence[Rule]) -> list[Rule]:
        """Keep the numbers that were typed, and number the other rules after all of those."""
        typed = [rule.number for rule in rules if rule.number]
        highest = max([self._highest_number, *typed])
        for number, n_rules in Counter(typed).items():
            if number <= self._highest_number or n_rules > 1:
                raise DataError(
                    f"The number {number} is taken. Leave it out, or use one above {highest}."
                )
        free = count(highest + 1)
        return [replace(rule, number=rule.number or next(free)) for rule in rules]

    def _add_rules(self, rules: Sequence[Rule]) -> int:
        comes_first = self.rules.voting_kind.is_ordered
        rivals = [] if comes_first else list(self.rules)
        columns = self._columns_for(rules)
        added: list[Rule] = []
        for rule in rules:
            added.append(self._as_edited(rule, rule.number, rivals + added, columns))
        at = 0 if comes_first else len(self.version.whole)
        self._put_in_force(added, at=at, columns=columns)
        return self.rules.numbers.index(added[0].number)

    def _as_edited(
        self, rule: Rule, number: int, rivals: Sequence[Rule], columns: tuple[Column, ...]
    ) -> Rule:
        """Mark a rule as a person's. Without points, its probabilities are estimated.

        `rivals` are the rules that can take rows from it: the earlier ones, or else all the others.
        """
        if not self.rules.voting_kind.has_points:
            self._rows = self._rows.for_columns(columns)
            weights = (self._probability(rule, label, rivals) for label in rule.labels)
            rule = replace(rule, weights=tuple(weights))
        return replace(rule, genome=(), edited=True, number=number)

    def _probability(self, rule: Rule, label: str, rivals: Sequence[Rule]) -> float:
        """Estimate how often a vote is right, in the rows that get their probability from it."""
        truth = self._truth[:, self.rules.labels.index(label)]
        heard = self._rows_meeting_any([rule])
        better: list[Rule] = []
        if self.rules.voting_kind.is_ordered:
            heard &= ~self._rows_meeting_any(rivals)
        else:
            rate = rate_among(truth, heard)
            better = [rival for rival in rivals if rival.votes.get(label, 0) > rate]
        return vote_probability(truth, heard, taken=self._rows_meeting_any(better))

    def _rows_meeting_any(self, rules: Sequence[Rule]) -> Flags:
        """Shape (n_training_rows,)."""
        (rows,) = self._rows.covers([Or(tuple(rule.body for rule in rules))])
        return rows[self._train]

    def _columns_for(self, rules: Sequence[Rule]) -> tuple[Column, ...]:
        """Return the model's columns, with the trimmed ones that some rules read filled in."""
        read = readings_by_column(rule.body for rule in rules)
        columns = list(self.rules.columns)
        for place, column in enumerate(columns):
            if isinstance(column, TrimmedColumn) and column.name in read:
                columns[place] = self._whole_columns[place]
        return with_named_values(tuple(columns), rules)

    def _put_in_force(
        self, rules: Iterable[Rule], at: int = 0, columns: tuple[Column, ...] | None = None
    ) -> None:
        """Put numbered rules in force, each in the place of the rule that has its number.

        Those whose numbers are new go in `at` a place among all the rules, on or off.
        """
        whole = self.version.whole
        by_number = {rule.number: rule for rule in rules}
        off = tuple(number for number in self.version.off if number not in by_number)
        listed = [by_number.get(rule.number, rule) for rule in whole.numbered]
        listed[at:at] = [rule for rule in by_number.values() if rule.number not in whole.numbers]
        edited = replace(whole.with_rules(listed), columns=columns or whole.columns)
        self.restore(Version(whole=edited, off=off))


def _checked_threshold(value: ComparedValue, test: Test, rules: RuleSet) -> ComparedValue:
    """Return a value as a test would hold it, or refuse one of another kind than the test's."""
    if isinstance(value, int | float):
        value = float(value)
    if isinstance(test, Condition) and isinstance(test.value, Level):
        column = rules.columns_by_name[test.column]
        if value in column.categories:
            return column.level(str(value))
    elif isinstance(test.value, pd.Timestamp) and isinstance(value, pd.Timestamp):
        return value
    elif isinstance(test.value, float) and isinstance(value, float):
        if not math.isfinite(value):
            raise DataError("A threshold must be a finite number.")
        return value
    raise DataError(f"{value!r} cannot be the threshold of {expression_text(test)}.")
