"""Downloads cite rules by number, so a rule keeps its number, and no other rule ever gets it."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from mlcore.rules.expressions import And, Expression, Or
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.text.printing import expression_text


@dataclass(frozen=True)
class Numbering:
    """The numbers that a model and its forerunners have given out.

    A rule is the same one if it has the same IF, in any order, and still speaks of one of its
    labels. Its points or its probability may differ.
    """

    given: dict[str, int] = field(default_factory=dict)
    """By a digest of an IF and a label, which is short and tells nothing of the data."""
    last: int = 0

    def including(self, rules: RuleSet) -> "Numbering":
        """Remember the numbers that some rules have. A rule's first number stands."""
        theirs = {key: rule.number for rule in rules.numbered for key in _keys(rule)}
        return Numbering(theirs | self.given, max(self.last, rules.highest_number))

    def preferring(self, rules: RuleSet) -> "Numbering":
        """The same, except that these numbers stand, as for a rule that was typed a second time."""
        theirs = Numbering().including(rules)
        return Numbering(self.given | theirs.given, max(self.last, theirs.last))

    def applied_to(self, rules: RuleSet, settled: Collection[int] = ()) -> RuleSet:
        """Give each rule the number that it has had, or else a new one.

        A rule whose number is among the `settled` keeps that, and no other rule gets one of them.
        """
        numbered, taken, last = [], set(settled), self.last
        for rule in rules:
            if rule.number in settled:
                numbered.append(rule)
                continue
            known = (self.given[key] for key in _keys(rule) if key in self.given)
            number = next((number for number in known if number not in taken), last + 1)
            numbered.append(replace(rule, number=number))
            taken.add(number)
            last = max(last, number)
        return replace(rules, rules=tuple(numbered), last_number=last)

    @classmethod
    def from_json(cls, saved: Any) -> "Numbering":
        """Read what `vars` gave, or None."""
        if saved is None:
            return cls()
        return cls({str(key): int(n) for key, n in saved["given"].items()}, int(saved["last"]))


def _keys(rule: Rule) -> Iterator[str]:
    body = _in_order(rule.body)
    for label in rule.labels or [None]:
        yield hashlib.blake2b(ascii((body, label)).encode(), digest_size=8).hexdigest()


def _in_order(body: Expression) -> str:
    if isinstance(body, And | Or):
        return f"{type(body).__name__}{sorted(map(_in_order, body.terms))}"
    return expression_text(body)
