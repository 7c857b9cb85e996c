"""Which of the earlier votes an update drops or lowers."""

from dataclasses import replace

import numpy as np

from mlcore.learners.update.gains import Judge, least_gain
from mlcore.learners.update.rows import UpdateRows
from mlcore.learners.update.votes import has_vote, votes_of, with_votes, without_vote
from mlcore.metrics.uncertainty import ALPHA
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.support.fisher import p_of_fall


def changeable_votes(rules: RuleSet, guidance: Guidance) -> list[Rule]:
    """Return the votes that an update may change: all but those that the guidance keeps."""
    changeable = (rule for rule in rules.numbered if guidance.line_keeping(rule) is None)
    return [vote for rule in changeable for vote in votes_of(rule, rules)]


def weakened_votes(rules: RuleSet, votes: list[Rule], rows: UpdateRows) -> list[Rule]:
    """Return the votes that are clearly less often right in the new rows, the worst first.

    The order matters: once the worst has gone, a vote that only overlaps with it may pay again.
    """
    p_values = []
    for vote in votes:
        place = rules.numbers.index(vote.number)
        (right_then, wrong_then), (right_now, wrong_now) = rows.rights_and_wrongs(
            rules, vote, place, later_rows=rows.is_new
        )
        p_values.append(
            p_of_fall(right_then, right_then + wrong_then, right_now, right_now + wrong_now)
        )
    worst_first = np.argsort(p_values, kind="stable")
    return [votes[i] for i in worst_first if p_values[i] < ALPHA / len(votes)]


def without_useless(rules: RuleSet, votes: list[Rule], judge: Judge) -> RuleSet:
    """Drop each of some votes, if the new rows do no worse without it."""
    for vote in votes:
        if not has_vote(rules, vote):
            continue
        smaller = without_vote(rules, vote)
        if judge.gain(rules, smaller, vote.body).in_new_rows >= 0:
            rules = smaller
    return rules


def without_harmful(rules: RuleSet, votes: list[Rule], judge: Judge, guidance: Guidance) -> RuleSet:
    """Drop each of some votes, if that pays in the new rows, and clearly in all."""
    for vote in votes:
        # A promise, such as of a recall, takes rules that would not pay by themselves.
        serves_promise = any(guidance.promises_for(label) for label in vote.labels)
        if serves_promise or not has_vote(rules, vote):
            continue
        smaller = without_vote(rules, vote)
        gain = judge.gain(rules, smaller, vote.body)
        if gain.in_all_rows >= least_gain(len(votes)) and gain.in_new_rows > 0:
            rules = smaller
    return rules


def with_lower_weights(rules: RuleSet, votes: list[Rule], rows: UpdateRows) -> RuleSet:
    """Weigh some votes by the new rows alone, since the old ones no longer tell how they do."""
    for vote in votes:
        if not has_vote(rules, vote):
            continue
        place = rules.numbers.index(vote.number)
        weights = rows.estimate_weights(without_vote(rules, vote), vote, place, among=rows.is_new)
        if weights is not None and all(np.abs(weights) < np.abs(vote.weights)):
            rule = rules.numbered[place]
            lowered = replace(vote, weights=weights)
            rules = with_votes(rules, rule, rule.votes | lowered.votes)
    return rules
