"""What a person has told the learner, and whether a rule agrees with it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Literal, NamedTuple

from mlcore.data.columns import Column
from mlcore.data.labels.on_off import state_of
from mlcore.data.labels.states import OFF, ON
from mlcore.rules.expressions import (
    ColumnValue,
    Condition,
    Expression,
    Formula,
    Operation,
    Term,
    conditions,
    readings,
    without_not,
)
from mlcore.rules.ruleset import Rule

PromiseMeasure = Literal["precision", "recall", "flags", "miss_cost"]


class Use(Flag):
    """How a test depends on a column."""

    UP = auto()
    """A higher value may make the test true."""
    DOWN = auto()
    """A lower value may."""
    GAP = auto()
    """The test asks whether it has a value."""
    EITHER = UP | DOWN
    ANY = UP | DOWN | GAP

    def turned(self) -> "Use":
        """Return it with UP and DOWN exchanged."""
        return {Use.UP: Use.DOWN, Use.DOWN: Use.UP}.get(self, self)


_DIRECTIONS = {">": Use.UP, "≥": Use.UP, "<": Use.DOWN, "≤": Use.DOWN}


class Ban(NamedTuple):
    """A use of a column that no rule in favour of some labels may make.

    A rule that votes against them may not make the opposite use.
    """

    line: int
    use: Use
    subject: "Banned | None"
    """None stands for every column."""
    labels: tuple[str, ...] = ()
    """If it is empty, the ban is for every label."""


class Keep(NamedTuple):
    """A rule that must be in the model."""

    line: int
    rule: Rule
    """Its points are NaN where they are left to be learned."""


class Promise(NamedTuple):
    """A statement about where to draw the line between the rows that get a label and the rest."""

    line: int
    label: str | None
    """None stands for each label that no other line names with this measure."""
    measure: PromiseMeasure
    value: float
    """A share, or for "miss_cost" the number of false alarms that are as bad as one miss."""

    @property
    def wish(self) -> str:
        """What it asks for, in words that can follow "asks for"."""
        if self.measure == "miss_cost":
            return f"the least cost, where a miss costs {self.value:g}"
        if self.measure == "flags":
            return f"a limit of {100 * self.value:g}% of rows"
        return f"a {self.measure} of {100 * self.value:g}%"


class Longest(NamedTuple):
    """`AT MOST 2 CONDITIONS`."""

    line: int
    conditions: int


Banned = str | Condition
"""A column, or the search for one of its words or items."""
Uses = frozenset[tuple[Banned, Use]]


@dataclass
class Guidance:
    """The statements of a text of guidance. Each has the number of its line, counted from 1."""

    columns: dict[str, Column] = field(default_factory=dict)
    signed: Collection[str] = ()
    """The columns that have a negative value, and so can turn a product round."""
    keeps: list[Keep] = field(default_factory=list)
    bans: list[Ban] = field(default_factory=list)
    promises: list[Promise] = field(default_factory=list)
    longest: Longest | None = None

    @property
    def unused(self) -> set[str]:
        """The columns that no rule may read."""
        total_bans = (ban for ban in self.bans if ban.use == Use.ANY and not ban.labels)
        return {ban.subject for ban in total_bans if isinstance(ban.subject, str)}

    @property
    def guided_columns(self) -> set[str]:
        """The columns that a ban names."""
        subjects = (ban.subject for ban in self.bans if ban.subject)
        return {subject if isinstance(subject, str) else subject.column for subject in subjects}

    def promises_for(self, label: str) -> dict[PromiseMeasure, Promise]:
        """Return those that apply to a label. A line that names it overrides one for each label."""
        general = {promise.measure: promise for promise in self.promises if promise.label is None}
        named = {promise.measure: promise for promise in self.promises if promise.label == label}
        return general | named

    def miss_cost(self, *labels: str) -> float | None:
        """Return how many false alarms are as bad as one miss, if these labels agree on that."""
        promises = (self.promises_for(label).get("miss_cost") for label in labels)
        costs = {promise.value if promise else None for promise in promises}
        return costs.pop() if len(costs) == 1 else None

    def line_keeping(self, rule: Rule) -> int | None:
        """Return the number of the line that keeps a rule, whatever its weights, if one does."""
        for keep in self.keeps:
            if keep.rule.body == rule.body and set(keep.rule.labels) == set(rule.labels):
                return keep.line
        return None

    def broken_line(self, rule: Rule) -> int | None:
        """Return the number of a line that a rule goes against, if there is one."""
        if self.longest and rule.n_conditions > self.longest.conditions:
            return self.longest.line
        if not self.bans:
            return None
        for ban, is_in_favour in self.broken_bans(self.uses(rule.body)):
            for label, weight in rule.votes.items():
                is_named = not ban.labels or label in ban.labels
                # Points that are left to be learned are NaN, and so count as in favour.
                is_against = weight < 0
                if is_named and is_against != is_in_favour:
                    return ban.line
        return None

    def broken_bans(self, uses: Uses) -> Iterator[tuple[Ban, bool]]:
        """Yield the bans that a vote would break, each with whether that is a vote in favour."""
        for ban in self.bans:
            for subject, use in uses:
                if ban.subject not in (None, subject):
                    continue
                if use & ban.use:
                    yield ban, True
                if use.turned() & ban.use:
                    yield ban, False

    def uses(self, body: Expression) -> Uses:
        """Return what a rule's IF does with each column, and with each banned word or item."""
        found: list[tuple[Banned, Use]] = []
        for test in conditions(without_not(body)):
            if isinstance(test, Formula):
                found += self._uses_in_term(test.term, _DIRECTIONS[test.operator])
            else:
                found.append((test.column, self._use_in_condition(test)))
        searches = [
            reading
            for reading in readings(body)
            if isinstance(reading, Condition) and reading.sought
        ]
        banned_searches = [ban.subject for ban in self.bans if isinstance(ban.subject, Condition)]
        for banned in banned_searches:
            if any(_rests_on(search, banned) for search in searches):
                found.append((banned, Use.EITHER))
        return frozenset(found)

    def _use_in_condition(self, condition: Condition) -> Use:
        if condition.value is None:
            return Use.GAP
        if condition.operator in _DIRECTIONS:
            return _DIRECTIONS[condition.operator]
        if not is_yes_or_no(self.columns[condition.column]):
            return Use.EITHER
        use_if_equal = Use.UP if state_of(str(condition.value)) == ON else Use.DOWN
        return use_if_equal if condition.operator == "=" else use_if_equal.turned()

    def _uses_in_term(self, term: Term, use: Use) -> Iterator[tuple[str, Use]]:
        """Yield each column of some arithmetic with its use. `use` is that of the whole term."""
        match term:
            case ColumnValue(column):
                yield column, use
            case Condition(column):
                inner = self._use_in_condition(term)
                yield column, Use.GAP if inner == Use.GAP else _product(inner, use)
            case Operation("+" | "−" as sign, left, right):
                yield from self._uses_in_term(left, use)
                yield from self._uses_in_term(right, use if sign == "+" else use.turned())
            case Operation("×", left, right):
                yield from self._uses_in_term(left, _product(self._sign_of(right), use))
                yield from self._uses_in_term(right, _product(self._sign_of(left), use))
            case Operation(_, left, right):
                yield from self._uses_in_term(left, _product(self._sign_of(right), use))
                # A ratio jumps where its divisor is 0.
                yield from self._uses_in_term(right, Use.EITHER)

    def _sign_of(self, factor: Term) -> Use:
        """Return UP for a factor that is never negative, DOWN for a negative one, else EITHER."""
        if isinstance(factor, float):
            return Use.DOWN if factor < 0 else Use.UP
        if not isinstance(factor, ColumnValue):
            return Use.EITHER
        may_be_negative = factor.column in self.signed or (factor.fill or 0) < 0
        return Use.EITHER if may_be_negative else Use.UP


def _rests_on(search: Condition, banned: Condition) -> bool:
    """Whether a search uses a banned word or item.

    One for "please help", pleas* or *lease* rests on the word please. The patterns that are
    compared have a space at each end where a word must begin or end.
    """
    if search.column != banned.column:
        return False
    sought, forbidden = str(search.sought), str(banned.sought)
    if banned.operator == "has":
        return sought == forbidden
    if not sought.startswith(" "):
        # It looks inside words, so *好吃* and *很好吃* both rest on 好吃.
        forbidden = forbidden.strip()
    has_as_many_words = len(forbidden.split()) == len(sought.split())
    return forbidden in sought or (sought in forbidden and has_as_many_words)


def _product(first: Use, second: Use) -> Use:
    """Combine two directions as signs are multiplied."""
    if first == Use.UP:
        return second
    return second.turned() if first == Use.DOWN else Use.EITHER


def is_yes_or_no(column: Column) -> bool:
    has_two_categories = column.kind == "category" and len(column.categories) == 2
    return has_two_categories and set(map(state_of, column.categories)) == {OFF, ON}


def has_direction(column: Column) -> bool:
    """Whether a label can rise or fall with a column."""
    return column.kind in ("number", "date", "ordered") or is_yes_or_no(column)
