"""Which of the earlier votes an update drops or lowers."""

from dataclasses import replace

import numpy as np
from scipy.stats import fisher_exact

from mlcore.learners.update.gains import FALSE_CHANGES, Judge, least_gain
from mlcore.learners.update.rows import UpdateRows
from mlcore.learners.update.votes import revoted, votes_of, without
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import Rule, RuleSet


def open_votes(rules: RuleSet, guidance: Guidance) -> list[Rule]:
    """Return the votes that an update may change: all but those that the guidance keeps."""
    free = (rule for rule in rules.numbered if guidance.line_keeping(rule) is None)
    return [vote for rule in free for vote in votes_of(rule, rules)]


def fallen(rules: RuleSet, votes: list[Rule], rows: UpdateRows) -> list[Rule]:
    """Return the votes that are clearly right less often in the new rows, the worst first.

    The order matters: once the worst has gone, a vote that only overlaps with it may pay again.
    """
    chances = []
    for vote in votes:
        place = rules.numbers.index(vote.number)
        old, new = rows.rights_and_wrongs(rules, vote, place, rows.is_new)
        chances.append(fisher_exact([old, new], alternative="greater").pvalue)
    worst_first = np.argsort(chances, kind="stable")
    return [votes[place] for place in worst_first if chances[place] < FALSE_CHANGES / len(votes)]


def without_useless(rules: RuleSet, votes: list[Rule], judge: Judge) -> RuleSet:
    """Drop each of some votes, if the new rows do no worse without it."""
    for vote in votes:
        if _has(rules, vote) and judge.gain(rules, without(rules, vote), vote.body).in_new >= 0:
            rules = without(rules, vote)
    return rules


def without_harmful(rules: RuleSet, votes: list[Rule], judge: Judge, guidance: Guidance) -> RuleSet:
    """Drop each of some votes, if that pays in the new rows, and clearly in all."""
    for vote in votes:
        # A promise, such as of a recall, takes rules that would not pay by themselves.
        if _has(rules, vote) and not any(map(guidance.promises_for, vote.labels)):
            gain = judge.gain(rules, without(rules, vote), vote.body)
            if gain.in_all >= least_gain(len(votes)) and gain.in_new > 0:
                rules = without(rules, vote)
    return rules


def lowered(rules: RuleSet, votes: list[Rule], rows: UpdateRows) -> RuleSet:
    """Weigh some votes by the new rows alone, since the old ones no longer tell how they do."""
    for vote in votes:
        if not _has(rules, vote):
            continue
        place = rules.numbers.index(vote.number)
        weights = rows.weigh(without(rules, vote), vote, rows.is_new, place)
        if weights is not None and all(np.abs(weights) < np.abs(vote.weights)):
            rule, lower = rules.numbered[place], replace(vote, weights=weights)
            rules = revoted(rules, rule, rule.votes | lower.votes)
    return rules


def _has(rules: RuleSet, vote: Rule) -> bool:
    """Whether a vote has not been dropped already."""
    same = (rule for rule in rules.numbered if rule.number == vote.number)
    return any(set(vote.labels) <= set(rule.labels) for rule in same)
