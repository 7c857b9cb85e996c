"""Giving an earlier model the labels that only the data has."""

from dataclasses import replace

from scipy.special import logit

from mlcore.rules.ruleset import RuleSet


def with_labels_of(rules: RuleSet, offered: RuleSet) -> RuleSet:
    """Give some rules the offered labels that they lack, so that they can gain rules for those.

    A label that no rule speaks of takes the offered baseline and pass mark. It is given to no row
    until it has a rule.
    """
    labels = _merged_labels(rules, offered)
    baselines = dict(zip(offered.labels, offered.baselines, strict=True))
    pass_marks = dict.fromkeys(labels, 1) | _rescaled_pass_marks(offered, rules.points_per_logit)

    labels_compete = rules.ranks_labels or rules.gives_one_class
    for place, label in enumerate(rules.labels):
        if labels_compete or label not in rules.idle_labels:
            baselines[label] = rules.baselines[place]
            pass_marks[label] = rules.pass_marks[place] if rules.pass_marks else 1
    if labels_compete:  # A new class must not win a row before it has a rule.
        for label in set(baselines) - set(rules.labels):
            baselines[label] = min(baselines[label], min(rules.baselines) / 2)

    has_points = rules.voting_kind.has_points
    return replace(
        rules.with_rules(rules.numbered),
        labels=labels,
        baselines=tuple(baselines[label] for label in labels),
        pass_marks=tuple(pass_marks[label] for label in labels) if has_points else (),
    )


def _merged_labels(rules: RuleSet, offered: RuleSet) -> tuple[str, ...]:
    """Classes can gain only classes, and grades only grades, which may lie between the old ones."""
    if rules.graded:
        shared = tuple(label for label in offered.labels if label in rules.labels)
        return offered.labels if offered.graded and shared == rules.labels else rules.labels
    if rules.voting_kind.is_exclusive and not offered.gives_one_class:
        return rules.labels
    return tuple(dict.fromkeys(rules.labels + offered.labels))


def _rescaled_pass_marks(offered: RuleSet, points_per_logit: float) -> dict[str, int]:
    """Return a model's pass marks on another scale, each at least 1. Without points it has none."""
    pass_marks = {}
    for place, mark in enumerate(offered.pass_marks):
        # A label that the learner gave no rules may be out of all reach. Even odds must do.
        to_even_odds = -logit(offered.baselines[place])
        log_odds = min(mark / offered.points_per_logit, to_even_odds)
        pass_marks[offered.labels[place]] = max(1, round(log_odds * points_per_logit))
    return pass_marks
