"""Which rules can give a label. The exports, the reasons and the near misses all ask here."""

from mlcore.rules.ruleset import RuleSet


def giving_rules(rules: RuleSet, label: str) -> list[int]:
    """Return the places of the rules that give a label, or add to its points, in order."""
    return [place for place, weight in rules.votes[label].items() if weight > 0]
