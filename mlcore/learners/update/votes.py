"""Changing a model a vote at a time.

A *vote* is one label of one rule, or a whole rule where the first that a row meets decides. It is
a `Rule` with the number of the rule that it is part of.
"""

from dataclasses import replace

from mlcore.rules.ruleset import Rule, RuleSet


def without(rules: RuleSet, vote: Rule) -> RuleSet:
    rule = rules.numbered[rules.numbers.index(vote.number)]
    if left := {label: weight for label, weight in rule.votes.items() if label not in vote.labels}:
        return revoted(rules, rule, left)
    return rules.with_rules(other for other in rules.numbered if other is not rule)


def revoted(rules: RuleSet, rule: Rule, votes: dict[str, float]) -> RuleSet:
    new = replace(rule, labels=tuple(votes), weights=tuple(votes.values()))
    return rules.with_rules(new if other is rule else other for other in rules.numbered)


def votes_of(rule: Rule, rules: RuleSet) -> list[Rule]:
    if rules.voting_kind.is_ordered:
        return [rule]
    return [replace(rule, labels=(label,), weights=(w,)) for label, w in rule.votes.items()]
