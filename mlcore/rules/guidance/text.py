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
from mlcore.rules.parsing import LineParser
from mlcore.rules.ruleset import MOST_POINTS, Rule, RuleSet
from mlcore.rules.text.printing import expression_text, name_text
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.support.limits import MAX_GUIDANCE_BYTES, check_guidance_size

_MEASURES: dict[str, PromiseMeasure] = {
    "precision": "precision",
    "recall": "recall",
    "flags": "flags",
    "miss": "miss_cost",
}
"""By the first word of their statements."""
_VERBS = "rises", "falls", *_MEASURES


def where(line: int) -> str:
    return f"Line {line} of the guidance: "


def read_guidance(text: str | None, like: RuleSet, signed: Collection[str] = ()) -> Guidance:
    """Read statements about the columns and labels of `like`, or name the line that is wrong."""
    spelt = (text or "").encode(errors="replace")
    check_guidance_size(where(spelt.count(b"\n", 0, MAX_GUIDANCE_BYTES) + 1), len(spelt))
    guidance = Guidance({column.name: column for column in like.columns}, signed)
    for number, line in enumerate((text or "").split("\n"), 1):
        _StatementParser(line, like, number).add_to(guidance)
    return guidance


def with_lines(text: str | None, *lines: str, in_place_of: Collection[int] = ()) -> str:
    """Add the lines that some guidance lacks, and take out those with some numbers."""
    old = enumerate(text.split("\n") if text else (), 1)
    kept = [line for number, line in old if number not in in_place_of]
    return "\n".join(kept + [line for line in dict.fromkeys(lines) if line not in kept])


def keep_line(rules: RuleSet, rule: Rule) -> str:
    """Guidance outlives the model, so its points are on the usual scale and not the model's."""
    return f"KEEP {rules.rule_text(rules.rescaled(rule, POINTS_PER_LOGIT))}"


def never_line(subject: Banned | None, label: str | None = None) -> str:
    return f"NEVER {banned_text(subject)}" + ("" if label is None else f" FOR {name_text(label)}")


def banned_text(subject: Banned | None) -> str:
    """No subject stands for the tests for gaps."""
    column = subject.column if isinstance(subject, Condition) else subject
    name = "missing" if column is None else name_text(column)
    name = f'"{column}"' if column and column.lower() == "missing" else name
    if isinstance(subject, Condition):
        name += expression_text(subject).removeprefix(name_text(subject.column))
    return name


def direction_line(label: str, column: str, rises: bool) -> str:
    return f"{name_text(label)} {'RISES' if rises else 'FALLS'} WITH {name_text(column)}"


def promise_line(label: str | None, measure: PromiseMeasure, value: float) -> str:
    """Without a label, the line is for each label. The value of "flags" is a share, such as 0.1."""
    amount = f"{100 * value:g}%" if measure == "flags" else f"{value:g}"
    statement = f"{keyword_of(measure)} {amount}"
    return statement if label is None else f"{name_text(label)} {statement}"


def keyword_of(measure: PromiseMeasure) -> str:
    return "MISS COSTS" if measure == "miss_cost" else measure.upper()


class _StatementParser(LineParser):
    def __init__(self, line: str, like: RuleSet, number: int) -> None:
        super().__init__(line, like, where(number))
        self._number_of_line = number

    def add_to(self, guidance: Guidance) -> None:
        if self.is_empty():
            return
        if self._next.text in self._like.labels and self._has_verb():
            self._about_label(guidance)
        elif self._is_for_each_label():
            self._promise(guidance, None)
        elif self._take("keep"):
            self._keep(guidance)
            return  # A rule is read to the end of its line.
        elif self._take("never"):
            self._never(guidance)
        elif self.has_word(0, "at") and self.has_word(1, "most"):
            self._longest(guidance)
        elif any(token.word in _VERBS for token in self._tokens) or (
            self._next.text in self._like.labels
        ):
            self._about_label(guidance)
        else:
            self._fail(
                "Begin with KEEP IF, NEVER, AT MOST, PRECISION, RECALL, FLAGS, MISS COSTS, "
                "or a label's name."
            )
        self._expect("", "the end of the line")

    def _has_verb(self) -> bool:
        """A label may be named NEVER, and a column falls, so the verb alone does not tell."""
        return self.has_word(1, *_VERBS) and (
            self.has_word(2, "with", "costs") or self._tokens[2].kind == "number"
        )

    def _is_for_each_label(self) -> bool:
        """A label may be named flags, and then a verb follows it."""
        return self.has_word(0, *_MEASURES) and not self.has_word(1, *_VERBS)

    def _keep(self, guidance: Guidance) -> None:
        rule = self.rule()
        for number, own in guidance.keeps:
            is_rival = self._like.voting_kind.is_ordered or set(own.labels) & set(rule.labels)
            if own.body == rule.body and is_rival:
                self._fail(f"Line {number} already keeps a rule with this IF.", self._tokens[0])
        guidance.keeps.append(Keep(self._number_of_line, rule))

    def _points(self, most: int = MOST_POINTS) -> float:
        return math.nan if self._next.word in ("", ",") else super()._points(most)

    def _never(self, guidance: Guidance) -> None:
        if self._next.text not in self._columns:
            self._take("use")
        banned = dict.fromkeys(own for several in self._several(self._banned) for own in several)
        labels = tuple(dict.fromkeys(self._several(self._label))) if self._take("for") else ()
        guidance.bans += [Ban(self._number_of_line, *own, labels) for own in banned]

    def _banned(self) -> list[tuple[Use, Banned | None]]:
        if self._take("missing"):
            return [(Use.GAP, None)]
        if self._next.text in self._like.labels and self._next.text not in self._columns:
            self._fail("This is a label. Write NEVER, a column, and then FOR and the label.")
        column = self._column()
        if column.kind not in FINDING or self._next.word != FINDING[column.kind]:
            return [(Use.ANY, column.name)]
        verb, found = FINDING[column.kind], conditions(self._search(column))
        return [(Use.EITHER, Condition(column.name, verb, own.value)) for own in found]

    def _longest(self, guidance: Guidance) -> None:
        self._at += 2
        token, most = self._next, self._number()
        if not (most.is_integer() and most >= 1):
            self._fail("Expected a whole number from 1 here.", token)
        if not self._take("conditions", "condition"):
            self._fail("Expected CONDITIONS here.")
        if (other := guidance.longest) and other.conditions != most:
            self._fail(f"Line {other.line} sets another limit. Keep one of them.", token)
        guidance.longest = Longest(self._number_of_line, int(most))

    def _about_label(self, guidance: Guidance) -> None:
        label = self._label()
        if self._next.word in _MEASURES:
            self._promise(guidance, label)
            return
        verb = self._take("rises", "falls") or self._fail(
            "Expected RISES WITH, FALLS WITH, PRECISION, RECALL, FLAGS or MISS COSTS here."
        )
        self._expect("with", "WITH")
        use = Use.DOWN if verb == "rises" else Use.UP
        self._several(lambda: self._direction(guidance, label, use))

    def _direction(self, guidance: Guidance, label: str, banned: Use) -> None:
        token, column = self._next, self._column()
        if not has_direction(column):
            advice = "If its values have one, make it an ordered column."
            self._fail(f"{name_text(column.name)} has no order to follow. {advice}", token)
        ban = Ban(self._number_of_line, banned, column.name, (label,))
        alike = [own for own in guidance.bans if own.subject == column.name]
        for other in alike:
            if (other.use, other.labels) == (banned.turned(), ban.labels):
                self._fail(f"Line {other.line} says the opposite. Keep one of them.", token)
        guidance.bans += [ban] * (ban not in alike)

    def _promise(self, guidance: Guidance, label: str | None) -> None:
        measure = _MEASURES[self._next.word]
        self._at += 1
        if measure == "miss_cost":
            self._expect("costs", "COSTS")
        token = self._next
        value = self._cost() if measure == "miss_cost" else self._share()
        for other in guidance.promises:
            is_rival = (other.label, other.measure) == (label, measure)
            if is_rival and not math.isclose(other.value, value):
                self._fail(f"Line {other.line} asks for another. Keep one of them.", token)
        guidance.promises.append(Promise(self._number_of_line, label, measure, value))

    def _share(self) -> float:
        token, share = self._next, self._number() / (100 if self._take("%") else 1)
        if not 0 < share <= 1:
            self._fail("Expected a share above 0 and up to 1 here, such as 0.5 or 50%.", token)
        return share

    def _cost(self) -> float:
        token, cost = self._next, self._number()
        if cost <= 0:
            self._fail("Expected a number above 0 here: the false alarms that a miss costs.", token)
        return cost
