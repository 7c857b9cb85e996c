"""What an update did, rule by rule."""

from typing import Literal, NamedTuple

from mlcore.rules.ruleset import Rule, RuleSet


class RuleChange(NamedTuple):
    """A rule that an update added, dropped or altered."""

    number: int
    before: Rule | None
    after: Rule | None

    @property
    def kind(self) -> Literal["added", "dropped", "altered"]:
        if self.before is None:
            return "added"
        return "dropped" if self.after is None else "altered"

    @property
    def rule(self) -> Rule:
        """The rule as it now is, or as it last was."""
        rule = self.after or self.before
        assert rule is not None
        return rule

    def is_declined_in(self, rules: RuleSet) -> bool:
        """Whether some rules have this one as it was before the update."""
        return _by_number(rules).get(self.number) == self.before


def changes_between(earlier: RuleSet, later: RuleSet) -> list[RuleChange]:
    """Return the rules that differ, in the order of their numbers."""
    before, after = _by_number(earlier), _by_number(later)
    return [
        RuleChange(number=number, before=before.get(number), after=after.get(number))
        for number in sorted(before | after)
        if before.get(number) != after.get(number)
    ]


def _by_number(rules: RuleSet) -> dict[int, Rule]:
    return {rule.number: rule for rule in rules.numbered}
