"""Which of the offered votes an update adds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlcore.learners.update.gains import Judge, least_gain
from mlcore.learners.update.rows import UpdateRows
from mlcore.learners.update.votes import votes_of, with_votes
from mlcore.metrics.uncertainty import ALPHA
from mlcore.rules.expressions import Or, alternatives
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.support.arrays import Flags
from mlcore.support.fisher import p_of_fall


def candidate_votes(
    offered: RuleSet, rules: RuleSet, refused: Sequence[Rule], rows: UpdateRows
) -> list[Rule]:
    """Return the offered votes that the rules lack, and that fire on some new row."""
    usable_rules = [rule for rule in offered if _reads_columns_alike(rule, offered, rules)]
    votes = [vote for rule in usable_rules for vote in votes_of(rule, rules) if _suits(vote, rules)]
    parts = [part for vote in votes for part in _new_parts(vote, known=[*rules, *refused])]
    return [
        replace(part, number=0)
        for part in parts
        if rows.cover(part.body)[rows.is_new].any()
        and not any(rows.are_alike(part, other) for other in refused)
    ]


def _reads_columns_alike(rule: Rule, offered: RuleSet, rules: RuleSet) -> bool:
    """Typed rules may read a column as another kind, or in another order, than the data does."""
    for column in replace(offered, rules=(rule,)).used_columns:
        in_model = rules.columns_by_name[column.name]
        if column.kind != in_model.kind:
            return False
        if column.kind == "ordered" and column.categories != in_model.categories:
            return False
    return True


def _suits(vote: Rule, rules: RuleSet) -> bool:
    """Whether a model's labels and voting allow a vote. Only points can count against a label."""
    voting = rules.voting_kind
    return (
        set(vote.labels) <= set(rules.labels)
        and (voting.has_points or all(weight > 0 for weight in vote.weights))
        and voting.allows_labels(len(vote.labels))
    )


def _new_parts(vote: Rule, known: Iterable[Rule]) -> Iterator[Rule]:
    """Of `a OR b OR c`, where a rule already has `a`, yield `b OR c`, `b` and `c`."""
    with_same_labels = (rule for rule in known if set(vote.labels) <= set(rule.labels))
    known_bodies = {body for rule in with_same_labels for body in alternatives(rule.body)}
    bodies = [body for body in alternatives(vote.body) if body not in known_bodies]
    if len(bodies) > 1:
        bodies.insert(0, Or(tuple(bodies)))
    for body in bodies:
        yield vote if body == vote.body else replace(vote, body=body, genome=())


def strengthened_votes(
    rules: RuleSet, votes: list[Rule], rows: UpdateRows, unseen: Flags
) -> list[Rule]:
    """Return the votes that are clearly more often right in some new rows than in the old ones.

    The votes were learned without those `unseen` rows, so luck in the choosing plays no part.
    """
    strengthened = []
    for vote in votes:
        (right_then, wrong_then), (right_now, wrong_now) = rows.rights_and_wrongs(
            rules, vote, place=0, later_rows=unseen
        )
        # To be right more often is to be wrong less often.
        p = p_of_fall(wrong_then, right_then + wrong_then, wrong_now, right_now + wrong_now)
        if p < ALPHA / len(votes):
            strengthened.append(vote)
    return strengthened


class _Addition(NamedTuple):
    gain: float
    rules: RuleSet
    """The model with the added vote."""


class VoteAdder(NamedTuple):
    """Adds the votes that clearly pay, as far as the guidance and the model's size allow."""

    judge: Judge
    guidance: Guidance
    most_conditions: int | None

    def add_paying(self, rules: RuleSet, votes: list[Rule], by_new_rows: bool) -> RuleSet:
        """Try votes from the best down, each against the model as it has grown by then.

        With `by_new_rows`, the old rows are known not to tell how these votes do, and have no say.
        """
        needed_gain = least_gain(len(votes))
        first_gains = [self._best_addition(rules, vote, by_new_rows).gain for vote in votes]
        for i in np.argsort(first_gains, kind="stable")[::-1]:
            if first_gains[i] < needed_gain:
                break
            addition = self._best_addition(rules, votes[i], by_new_rows)
            if addition.gain >= needed_gain:
                rules = addition.rules
        return rules

    def _best_addition(self, rules: RuleSet, vote: Rule, by_new_rows: bool) -> _Addition:
        """Return the best way to add a vote. If none pays, that is the model as it is."""
        is_new = self.judge.rows.is_new
        among = is_new if by_new_rows else np.ones_like(is_new)
        best = _Addition(gain=0.0, rules=rules)
        for larger in self._ways_to_add(rules, vote, among):
            gain = self.judge.gain(rules, larger, vote.body)
            if gain.in_new_rows >= least_gain(1) and self._is_within_limits(larger, rules, vote):
                deciding_gain = gain.in_new_rows if by_new_rows else gain.in_all_rows
                if deciding_gain > best.gain:
                    best = _Addition(gain=deciding_gain, rules=larger)
        return best

    def _ways_to_add(self, rules: RuleSet, vote: Rule, among: Flags) -> Iterator[RuleSet]:
        """Yield the model with one more vote: last, and where the order matters also first."""
        places = [len(rules), 0] if rules.voting_kind.is_ordered else [len(rules)]
        host = self._rule_to_join(rules, vote)
        for place in places:
            weights = self.judge.rows.estimate_weights(rules, vote, place, among)
            if weights is None:
                continue
            new = replace(vote, weights=weights, number=rules.highest_number + 1)
            if host is None:
                yield rules.with_rules([*rules.numbered[:place], new, *rules.numbered[place:]])
            else:
                yield with_votes(rules, host, host.votes | new.votes)

    def _rule_to_join(self, rules: RuleSet, vote: Rule) -> Rule | None:
        """Return a rule with the vote's body that may be changed, if the order does not matter."""
        if rules.voting_kind.is_ordered:
            return None
        for rule in rules.numbered:
            if rule.body == vote.body and self.guidance.line_keeping(rule) is None:
                return rule
        return None

    def _is_within_limits(self, larger: RuleSet, rules: RuleSet, vote: Rule) -> bool:
        # A model that is already too large may still gain votes that need no new condition.
        if larger.n_conditions > max(self.most_conditions or math.inf, rules.n_conditions):
            return False
        for label in vote.labels:
            most_flagged = self.guidance.promises_for(label).get("flags")
            if most_flagged and self.judge.rows.share_given(larger, label) > most_flagged.value:
                return False
        return True
