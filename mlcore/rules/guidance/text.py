"""Guidance as it is written: a statement on each line, with names and rules as rules have them.

KEEP IF age > 60 AND bmi > 35 THEN diabetes
NEVER race
NEVER height, missing FOR diabetes, hypertension
NEVER note contains please
diabetes RISES WITH age, bmi        or FALLS WITH
diabetes PRECISION 0.5              or RECALL
diabetes FLAGS 10%
diabetes MISS COSTS 10
PRECISION 0.9                       for each label; so too RECALL, FLAGS and MISS COSTS
AT MOST 2 CONDITIONS
"""

import math
from collections.abc import Collection
from itertools import chain

from mlcore.rules.expressions import FINDING, Condition, conditions
from mlcore.rules.guidance.statements import (
    Ban,
    Banned,
    Guidance,
    Keep,
    Longest,
    Promise,
    PromiseMeasure,
    Use,
    has_direction,
)
from mlcore.rules.ruleset import MOST_POINTS, Rule, RuleSet
from mlcore.rules.text.line_parser import LineParser
from mlcore.rules.text.printing import expression_text, name_text
from mlcore.rules.text.tokens import Tokens
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.support.limits import MAX_GUIDANCE_BYTES, MAX_MISS_COST, check_guidance_size

_MEASURES: dict[str, PromiseMeasure] = {
    "precision": "precision",
    "recall": "recall",
    "flags": "flags",
    "miss": "miss_cost",
}
"""By the first word of their statements."""
_VERBS = "rises", "falls", *_MEASURES


def where(line: int) -> str:
    """Return the start of a message about a line."""
    return f"Line {line} of the guidance: "


def read_guidance(text: str | None, like: RuleSet, signed: Collection[str] = ()) -> Guidance:
    """Read statements about the columns and labels of `like`, or name the line that is wrong.

    `signed` are the columns that have a negative value.
    """
    text = text or ""
    encoded = text.encode(errors="replace")
    line_at_limit = encoded.count(b"\n", 0, MAX_GUIDANCE_BYTES) + 1
    check_guidance_size(where(line_at_limit), len(encoded))
    guidance = Guidance(columns=dict(like.columns_by_name), signed=signed)
    for line_number, line in enumerate(text.split("\n"), 1):
        _GuidanceParser(line, line_number, like, guidance).read()
    return guidance


def with_lines(text: str | None, *lines: str, in_place_of: Collection[int] = ()) -> str:
    """Add the `lines` that some guidance lacks, and take out those numbered `in_place_of`."""
    old_lines = text.split("\n") if text else []
    kept = [line for number, line in enumerate(old_lines, 1) if number not in in_place_of]
    added = [line for line in dict.fromkeys(lines) if line not in kept]
    return "\n".join(kept + added)


def keep_line(rules: RuleSet, rule: Rule) -> str:
    """Guidance outlives the model, so its points are on the usual scale and not the model's."""
    return f"KEEP {rules.rule_text(rules.rescaled(rule, POINTS_PER_LOGIT))}"


def never_line(subject: Banned | None, label: str | None = None) -> str:
    line = f"NEVER {banned_text(subject)}"
    return line if label is None else f"{line} FOR {name_text(label)}"


def banned_text(subject: Banned | None) -> str:
    """Print what follows NEVER. None stands for the tests for gaps, which is written `missing`."""
    if subject is None:
        return "missing"
    if isinstance(subject, Condition):
        search = expression_text(subject).removeprefix(name_text(subject.column))
        return banned_text(subject.column) + search
    return f'"{subject}"' if subject.lower() == "missing" else name_text(subject)


def direction_line(label: str, column: str, rises: bool) -> str:
    return f"{name_text(label)} {'RISES' if rises else 'FALLS'} WITH {name_text(column)}"


def promise_line(label: str | None, measure: PromiseMeasure, value: float) -> str:
    """Without a label, the line is for each label. The value of "flags" is a share, such as 0.1."""
    amount = f"{100 * value:g}%" if measure == "flags" else f"{value:g}"
    statement = f"{keyword_of(measure)} {amount}"
    return statement if label is None else f"{name_text(label)} {statement}"


def keyword_of(measure: PromiseMeasure) -> str:
    return "MISS COSTS" if measure == "miss_cost" else measure.upper()


class _GuidanceParser(LineParser):
    """Reads one line into `guidance`, and refuses it if it contradicts an earlier one there."""

    def __init__(self, line: str, line_number: int, like: RuleSet, guidance: Guidance) -> None:
        super().__init__(Tokens(line, where(line_number)), like)
        self._line_number = line_number
        self._guidance = guidance

    def read(self) -> None:
        tokens = self._tokens
        if tokens.are_all_read:
            return
        begins_with_label = tokens.next.text in self._like.labels
        # A label may be named `never` or `flags`, so that case is tried first.
        if begins_with_label and self._is_verb_second():
            self._statement_about_label()
        elif tokens.next.word in _MEASURES and tokens.peek(1).word not in _VERBS:
            self._promise(label=None)
        elif tokens.take("keep"):
            self._keep()
        elif tokens.take("never"):
            self._never()
        elif tokens.take_phrase("at", "most"):
            self._longest()
        elif begins_with_label or any(token.word in _VERBS for token in tokens.unread()):
            self._statement_about_label()  # If it fails, it says which word is wrong.
        else:
            tokens.fail(
                "Begin with KEEP IF, NEVER, AT MOST, PRECISION, RECALL, FLAGS, MISS COSTS, "
                "or a label's name."
            )
        tokens.expect_end()

    def _is_verb_second(self) -> bool:
        """In `NEVER falls`, the second word is a column. So the third word must suit a verb."""
        second, third = self._tokens.peek(1), self._tokens.peek(2)
        return second.word in _VERBS and (third.word in ("with", "costs") or third.kind == "number")

    def _keep(self) -> None:
        keyword = self._tokens.previous
        rule = self.rule()
        for earlier in self._guidance.keeps:
            shares_a_label = not set(earlier.rule.labels).isdisjoint(rule.labels)
            is_rival = shares_a_label or self._like.voting_kind.is_ordered
            if is_rival and earlier.rule.body == rule.body:
                self._tokens.fail(
                    f"Line {earlier.line} already keeps a rule with this IF.", keyword
                )
        self._guidance.keeps.append(Keep(line=self._line_number, rule=rule))

    def _points(self, most: int = MOST_POINTS) -> float:
        """A kept rule may leave its points out, to be learned. They are then NaN."""
        if self._tokens.are_all_read or self._tokens.next.word == ",":
            return math.nan
        return super()._points(most)

    def _never(self) -> None:
        tokens = self._tokens
        if tokens.next.text not in self._like.columns_by_name:
            tokens.take("use")  # NEVER USE race
        banned_uses = chain.from_iterable(tokens.comma_separated(self._banned_uses))
        labels = tokens.comma_separated(self._label) if tokens.take("for") else []
        distinct_labels = tuple(dict.fromkeys(labels))
        self._guidance.bans += [
            Ban(line=self._line_number, use=use, subject=subject, labels=distinct_labels)
            for use, subject in dict.fromkeys(banned_uses)
        ]

    def _banned_uses(self) -> list[tuple[Use, Banned | None]]:
        """Read `missing`, a column, or a search, which may be for several words or items."""
        tokens = self._tokens
        if tokens.take("missing"):
            return [(Use.GAP, None)]
        name = tokens.next.text
        if name in self._like.labels and name not in self._like.columns_by_name:
            tokens.fail("This is a label. Write NEVER, a column, and then FOR and the label.")
        column = self._body_parser.column()
        verb = FINDING.get(column.kind)
        if verb is None or tokens.next.word != verb:
            return [(Use.ANY, column.name)]
        searches = conditions(self._body_parser.search(column))
        return [(Use.EITHER, Condition(column.name, verb, search.value)) for search in searches]

    def _longest(self) -> None:
        tokens = self._tokens
        amount = tokens.next
        most = tokens.read_number()
        if not (most.is_integer() and most >= 1):
            tokens.fail("Expected a whole number from 1 here.", amount)
        tokens.expect("conditions", "condition", wanted="CONDITIONS")
        earlier = self._guidance.longest
        if earlier and earlier.conditions != most:
            tokens.fail(f"Line {earlier.line} sets another limit. Keep one of them.", amount)
        self._guidance.longest = Longest(line=self._line_number, conditions=int(most))

    def _statement_about_label(self) -> None:
        tokens = self._tokens
        label = self._label()
        if tokens.next.word in _MEASURES:
            self._promise(label)
            return
        verbs = "RISES WITH, FALLS WITH, PRECISION, RECALL, FLAGS or MISS COSTS"
        verb = tokens.expect("rises", "falls", wanted=verbs)
        tokens.expect("with", wanted="WITH")
        banned_use = Use.DOWN if verb == "rises" else Use.UP
        tokens.comma_separated(lambda: self._direction(label, banned_use))

    def _direction(self, label: str, banned_use: Use) -> None:
        """Read one column of RISES WITH or FALLS WITH, which bans the opposite use of it."""
        tokens, bans = self._tokens, self._guidance.bans
        column = self._body_parser.column()
        if not has_direction(column):
            tokens.fail(
                f"{name_text(column.name)} has no order to follow. If its values have one, make "
                "it an ordered column.",
                tokens.previous,
            )
        ban = Ban(line=self._line_number, use=banned_use, subject=column.name, labels=(label,))
        of_column = [earlier for earlier in bans if earlier.subject == column.name]
        for earlier in of_column:
            if earlier.labels == ban.labels and earlier.use == banned_use.turned():
                message = f"Line {earlier.line} says the opposite. Keep one of them."
                tokens.fail(message, tokens.previous)
        if ban not in of_column:
            bans.append(ban)

    def _promise(self, label: str | None) -> None:
        tokens = self._tokens
        measure = _MEASURES[tokens.advance().word]
        if measure == "miss_cost":
            tokens.expect("costs", wanted="COSTS")
        amount = tokens.next
        value = self._cost() if measure == "miss_cost" else self._share()
        for earlier in self._guidance.promises:
            is_rival = earlier.label == label and earlier.measure == measure
            if is_rival and not math.isclose(earlier.value, value):
                tokens.fail(f"Line {earlier.line} asks for another. Keep one of them.", amount)
        promise = Promise(line=self._line_number, label=label, measure=measure, value=value)
        self._guidance.promises.append(promise)

    def _share(self) -> float:
        tokens = self._tokens
        amount = tokens.next
        share = tokens.read_number()
        if tokens.take("%"):
            share /= 100
        if not 0 < share <= 1:
            tokens.fail("Expected a share above 0 and up to 1 here, such as 0.5 or 50%.", amount)
        return share

    def _cost(self) -> float:
        cost = self._tokens.read_number()
        if not 1 / MAX_MISS_COST <= cost <= MAX_MISS_COST:
            self._tokens.fail(
                f"Expected a number from {1 / MAX_MISS_COST:f} to {MAX_MISS_COST:,} here: the "
                "false alarms that a miss costs.",
                self._tokens.previous,
            )
        return cost
