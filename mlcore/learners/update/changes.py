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
        return "added" if self.before is None else "dropped" if self.after is None else "altered"

    @property
    def rule(self) -> Rule:
        """The rule as it now is, or as it last was."""
        rule = self.after or self.before
        assert rule is not None
        return rule

    def is_declined_in(self, rules: RuleSet) -> bool:
        return next((r for r in rules.numbered if r.number == self.number), None) == self.before


def changes_between(earlier: RuleSet, later: RuleSet) -> list[RuleChange]:
    before, after = ({r.number: r for r in rules.numbered} for rules in (earlier, later))
    found = (RuleChange(n, before.get(n), after.get(n)) for n in sorted(before | after))
    return [change for change in found if change.before != change.after]
