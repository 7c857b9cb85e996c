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
    """What a column does to a test: more of it may make the test true, or false."""

    UP = auto()
    DOWN = auto()
    GAP = auto()
    """The test asks whether it has a value."""
    EITHER = UP | DOWN
    ANY = UP | DOWN | GAP

    def turned(self) -> "Use":
        return {Use.UP: Use.DOWN, Use.DOWN: Use.UP}.get(self, self)


class Ban(NamedTuple):
    """A use of a column that no rule in favour of some labels may make.

    A rule that votes against them may not make the opposite use.
    """

    line: int
    use: Use
    subject: "Banned | None"
    """None is every column."""
    labels: tuple[str, ...] = ()
    """None named is every label."""


class Keep(NamedTuple):
    line: int
    rule: Rule
    """Its points are NaN where they are left to be learned."""


class Promise(NamedTuple):
    """A statement about where to draw the line between the rows that get a label and the rest."""

    line: int
    label: str | None
    """None is each label that has no line of its own for this measure."""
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
    line: int
    conditions: int


Banned = str | Condition
"""A column, or the search for one of its words or items."""
Uses = frozenset[tuple[Banned, Use]]


@dataclass
class Guidance:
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
        whole = (ban.subject for ban in self.bans if ban.use == Use.ANY and not ban.labels)
        return {subject for subject in whole if isinstance(subject, str)}

    @property
    def guided_columns(self) -> set[str]:
        subjects = (ban.subject for ban in self.bans if ban.subject)
        return {own if isinstance(own, str) else own.column for own in subjects}

    def promises_for(self, label: str) -> dict[PromiseMeasure, Promise]:
        """Return those that apply to a label. Its own line overrides one for each label."""
        for_each = {each.measure: each for each in self.promises if each.label is None}
        return for_each | {each.measure: each for each in self.promises if each.label == label}

    def miss_cost(self, *labels: str) -> float | None:
        """Return how many false alarms are as bad as one miss, if these labels agree on that."""
        promises = (self.promises_for(label).get("miss_cost") for label in labels)
        costs = {promise.value if promise else None for promise in promises}
        return costs.pop() if len(costs) == 1 else None

    def line_keeping(self, rule: Rule) -> int | None:
        wanted = rule.body, set(rule.labels)
        return next((n for n, own in self.keeps if (own.body, set(own.labels)) == wanted), None)

    def broken_line(self, rule: Rule) -> int | None:
        """Return the number of a line that a rule goes against, if there is one."""
        if self.longest and rule.n_conditions > self.longest.conditions:
            return self.longest.line
        votes = rule.votes
        for ban, is_for in self.broken_bans(self.uses(rule.body)) if self.bans else ():
            if any((votes[n] < 0) != is_for for n in ban.labels or votes if n in votes):
                return ban.line
        return None

    def broken_bans(self, uses: Uses) -> Iterator[tuple[Ban, bool]]:
        """Yield the bans that a vote would break, each with whether that is a vote in favour."""
        for ban in self.bans:
            for subject, use in uses:
                if ban.subject in (None, subject):
                    yield from [(ban, True)] * bool(use & ban.use)
                    yield from [(ban, False)] * bool(use.turned() & ban.use)

    def uses(self, body: Expression) -> Uses:
        found: list[tuple[Banned, Use]] = []
        for test in conditions(without_not(body)):
            if isinstance(test, Formula):
                found += self._uses_in(test.term, Use.UP if test.operator in ">≥" else Use.DOWN)
            else:
                found.append((test.column, self._use(test)))
        searches = [own for own in readings(body) if isinstance(own, Condition) and own.sought]
        for banned in (ban.subject for ban in self.bans if isinstance(ban.subject, Condition)):
            found += [(banned, Use.EITHER)] * any(_rests_on(own, banned) for own in searches)
        return frozenset(found)

    def _use(self, test: Condition) -> Use:
        if test.value is None:
            return Use.GAP
        if test.operator in (">", "≥", "<", "≤"):
            return Use.UP if test.operator in ">≥" else Use.DOWN
        if is_yes_or_no(self.columns[test.column]):
            return (
                Use.UP if (state_of(str(test.value)) == ON) == (test.operator == "=") else Use.DOWN
            )
        return Use.EITHER

    def _uses_in(self, term: Term, use: Use) -> Iterator[tuple[str, Use]]:
        """`use` is what more of the whole term does."""
        match term:
            case ColumnValue(column):
                yield column, use
            case Condition(column):
                own = self._use(term)
                yield column, own if own == Use.GAP else _times(own, use)
            case Operation("+" | "−" as sign, left, right):
                yield from self._uses_in(left, use)
                yield from self._uses_in(right, use if sign == "+" else use.turned())
            case Operation("×", left, right):
                yield from self._uses_in(left, _times(self._sign(right), use))
                yield from self._uses_in(right, _times(self._sign(left), use))
            case Operation(_, left, right):
                yield from self._uses_in(left, _times(self._sign(right), use))
                # A ratio jumps where its divisor is 0.
                yield from self._uses_in(right, Use.EITHER)

    def _sign(self, factor: Term) -> Use:
        if isinstance(factor, float):
            return Use.DOWN if factor < 0 else Use.UP
        is_plain = isinstance(factor, ColumnValue) and (factor.fill or 0) >= 0
        is_signed = any(own.column in self.signed for own in readings(factor))
        return Use.UP if is_plain and not is_signed else Use.EITHER


def _rests_on(search: Condition, banned: Condition) -> bool:
    """A search for "please help", pleas* or *lease* rests on the word please, too."""
    own, other = str(search.sought), str(banned.sought)
    if search.column != banned.column or banned.operator == "has":
        return (search.column, own) == (banned.column, other)
    if not own.startswith(" "):  # It looks inside words, so *好吃* and *很好吃* both rest on 好吃.
        other = other.strip()
    return other in own or (own in other and len(other.split()) == len(own.split()))


def _times(first: Use, second: Use) -> Use:
    return {Use.UP: second, Use.DOWN: second.turned()}.get(first, Use.EITHER)


def is_yes_or_no(column: Column) -> bool:
    two = column.kind == "category" and len(column.categories) == 2
    return two and set(map(state_of, column.categories)) == {OFF, ON}


def has_direction(column: Column) -> bool:
    return column.kind in ("number", "date", "ordered") or is_yes_or_no(column)
