"""Giving an earlier model the labels that only the data has."""

from dataclasses import replace

from scipy.special import logit

from mlcore.rules.ruleset import RuleSet


def with_labels_of(rules: RuleSet, offered: RuleSet) -> RuleSet:
    """Give some rules the offered labels that they lack, so that they can gain rules for those.

    A label that no rule speaks of takes the offered baseline and pass mark. It is given to no row
    until it has a rule.
    """
    labels = _labels_for(rules, offered)
    baselines = dict(zip(offered.labels, offered.baselines, strict=True))
    marks = dict.fromkeys(labels, 1)
    for label, mark in zip(offered.labels, offered.pass_marks, strict=False):
        # A label that the learner gave no rules may be out of all reach. Even odds must do.
        log_odds = min(mark / offered.points_per_logit, -logit(baselines[label]))
        marks[label] = max(1, round(log_odds * rules.points_per_logit))
    competes = rules.ranks_labels or rules.gives_one_class
    for place, label in enumerate(rules.labels):
        if competes or label not in rules.idle_labels:
            baselines[label] = rules.baselines[place]
            marks[label] = rules.pass_marks[place] if rules.pass_marks else 1
    if competes:  # A new class must not win a row before it has a rule.
        least = min(rules.baselines)
        baselines |= {n: min(baselines[n], least / 2) for n in baselines if n not in rules.labels}
    return replace(
        rules.with_rules(rules.numbered),
        labels=labels,
        baselines=tuple(baselines[label] for label in labels),
        pass_marks=tuple(marks[label] for label in labels) if rules.voting_kind.has_points else (),
    )


def _labels_for(rules: RuleSet, offered: RuleSet) -> tuple[str, ...]:
    """Classes can gain only classes, and grades only grades, which may lie between the old ones."""
    if rules.graded:
        shared = tuple(label for label in offered.labels if label in rules.labels)
        return offered.labels if offered.graded and shared == rules.labels else rules.labels
    if rules.voting_kind.is_exclusive and not offered.gives_one_class:
        return rules.labels
    return tuple(dict.fromkeys(rules.labels + offered.labels))
