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
    """The highest number that has been given."""

    def including(self, rules: RuleSet) -> "Numbering":
        """Remember the numbers that some rules have. A rule that is known keeps its old one."""
        theirs = {key: rule.number for rule in rules.numbered for key in _keys(rule)}
        return Numbering(given=theirs | self.given, last=max(self.last, rules.highest_number))

    def preferring(self, rules: RuleSet) -> "Numbering":
        """As `including`, but a rule that is known takes its new number, as if it was retyped."""
        theirs = Numbering().including(rules)
        return Numbering(given=self.given | theirs.given, last=max(self.last, theirs.last))

    def applied_to(self, rules: RuleSet, settled: Collection[int] = ()) -> RuleSet:
        """Give each rule the number that it has had, or else a new one.

        A rule whose number is among the `settled` keeps that, and no other rule gets one of them.
        """
        numbered = []
        taken = set(settled)
        last = self.last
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
        given = {str(key): int(number) for key, number in saved["given"].items()}
        return cls(given=given, last=int(saved["last"]))


def _keys(rule: Rule) -> Iterator[str]:
    """Yield a digest for each of a rule's labels, or one for a rule that gives no label."""
    body = _canonical_text(rule.body)
    for label in rule.labels or [None]:
        yield hashlib.blake2b(ascii((body, label)).encode(), digest_size=8).hexdigest()


def _canonical_text(body: Expression) -> str:
    """Print a body so that the order of its terms makes no difference."""
    if isinstance(body, And | Or):
        return f"{type(body).__name__}{sorted(map(_canonical_text, body.terms))}"
    return expression_text(body)
