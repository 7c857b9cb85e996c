"""Changing a model a vote at a time.

A *vote* is one label of one rule, or a whole rule where the first that a row meets decides. It is
a `Rule` with the number of the rule that it is part of.
"""

from dataclasses import replace

from mlcore.rules.ruleset import Rule, RuleSet


def votes_of(rule: Rule, rules: RuleSet) -> list[Rule]:
    """Take a rule apart into its votes, as the voting of `rules` has them."""
    if rules.voting_kind.is_ordered:
        return [rule]
    return [rule.vote_on(label) for label in rule.labels]


def has_vote(rules: RuleSet, vote: Rule) -> bool:
    return any(
        rule.number == vote.number and set(vote.labels) <= set(rule.labels)
        for rule in rules.numbered
    )


def without_vote(rules: RuleSet, vote: Rule) -> RuleSet:
    """Drop a vote, and its rule too if that has no other."""
    rule = rules.numbered[rules.numbers.index(vote.number)]
    others = {label: weight for label, weight in rule.votes.items() if label not in vote.labels}
    if others:
        return with_votes(rules, rule, others)
    return rules.with_rules(other for other in rules.numbered if other is not rule)


def with_votes(rules: RuleSet, rule: Rule, weight_by_label: dict[str, float]) -> RuleSet:
    """Replace all the votes of one of `rules.numbered`."""
    changed = replace(rule, labels=tuple(weight_by_label), weights=tuple(weight_by_label.values()))
    return rules.with_rules(changed if other is rule else other for other in rules.numbered)
