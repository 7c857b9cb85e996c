"""Which of the offered votes an update adds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import fisher_exact

from mlcore.learners.update.gains import FALSE_CHANGES, Judge, least_gain
from mlcore.learners.update.rows import UpdateRows
from mlcore.learners.update.votes import revoted, votes_of
from mlcore.rules.expressions import Or, alternatives
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import Rule, RuleSet


def candidates(
    offered: RuleSet, rules: RuleSet, refused: Sequence[Rule], rows: UpdateRows
) -> list[Rule]:
    """Return the offered votes that the rules lack, and that some new row meets."""
    votes = (
        vote
        for rule in offered
        if _reads_alike(rule, offered, rules)
        for vote in votes_of(rule, rules)
        if set(vote.labels) <= set(rules.labels)
    )
    return [
        replace(part, number=0)
        for vote in votes
        if rules.voting_kind.has_points or all(weight > 0 for weight in vote.weights)
        if rules.voting_kind.allows_labels(len(vote.labels))
        for part in _new_parts(vote, [*rules, *refused])
        if rows.meeting(part.body)[rows.is_new].any()
        and not any(rows.are_alike(part, other) for other in refused)
    ]


def _reads_alike(rule: Rule, offered: RuleSet, rules: RuleSet) -> bool:
    """Typed rules may read a column as another kind, or in another order, than the data does."""
    ours = {column.name: column for column in rules.columns}
    return all(
        (theirs.kind == ours[theirs.name].kind)
        and (theirs.kind != "ordered" or theirs.categories == ours[theirs.name].categories)
        for theirs in replace(offered, rules=(rule,)).used_columns
    )


def _new_parts(vote: Rule, known: Iterable[Rule]) -> Iterator[Rule]:
    """Of `a OR b OR c`, where a rule already has `a`, yield `b OR c`, `b` and `c`."""
    related = (rule for rule in known if set(vote.labels) <= set(rule.labels))
    has = {term for rule in related for term in alternatives(rule.body)}
    new = tuple(term for term in alternatives(vote.body) if term not in has)
    for body in [Or(new), *new] if len(new) > 1 else new:
        yield vote if body == vote.body else replace(vote, body=body, genome=())


def risen(
    rules: RuleSet, votes: list[Rule], rows: UpdateRows, unseen: NDArray[np.bool_]
) -> list[Rule]:
    """Return the votes that are clearly right more often in some new rows than in the old ones.

    The votes were learned without those `unseen` rows, so luck in the choosing plays no part.
    """
    chances = (
        fisher_exact(rows.rights_and_wrongs(rules, vote, 0, unseen), alternative="less").pvalue
        for vote in votes
    )
    return [vote for vote, p in zip(votes, chances, strict=True) if p < FALSE_CHANGES / len(votes)]


class Adder(NamedTuple):
    judge: Judge
    guidance: Guidance
    most_conditions: int | None

    def with_paying(self, rules: RuleSet, votes: list[Rule], by_new_rows: bool) -> RuleSet:
        """Try votes from the best down, each against the model as it has grown by then.

        With `by_new_rows`, the old rows are known not to tell how these votes do, and have no say.
        """
        least = least_gain(len(votes))
        at_first = [self._best_way(rules, vote, by_new_rows)[0] for vote in votes]
        for place in np.argsort(at_first, kind="stable")[::-1]:
            if at_first[place] >= least:
                gain, more = self._best_way(rules, votes[place], by_new_rows)
                rules = more if gain >= least else rules
        return rules

    def _best_way(self, rules: RuleSet, vote: Rule, by_new_rows: bool) -> tuple[float, RuleSet]:
        """Return a vote's gain and the model with it, or 0 and the model as it is."""
        rows, ways = self.judge.rows, [(0.0, rules)]
        among = rows.is_new if by_new_rows else np.ones_like(rows.is_new)
        for more in self._ways_to_add(rules, vote, among):
            gain = self.judge.gain(rules, more, vote.body)
            if gain.in_new >= least_gain(1) and self._is_within_limits(more, rules, vote):
                ways.append((gain.in_new if by_new_rows else gain.in_all, more))
        return max(ways, key=lambda way: way[0])

    def _ways_to_add(
        self, rules: RuleSet, vote: Rule, among: NDArray[np.bool_]
    ) -> Iterator[RuleSet]:
        """Yield the model with one more vote: last, and where the order matters also first."""
        is_ordered, listed = rules.voting_kind.is_ordered, rules.numbered
        twins = (r for r in listed if r.body == vote.body and self.guidance.line_keeping(r) is None)
        twin = None if is_ordered else next(twins, None)
        for place in (len(rules), 0) if is_ordered else (len(rules),):
            weights = self.judge.rows.weigh(rules, vote, among, place)
            if weights is None:
                continue
            new = replace(vote, weights=weights, number=rules.highest_number + 1)
            if twin is None:
                yield rules.with_rules([*listed[:place], new, *listed[place:]])
            else:
                yield revoted(rules, twin, twin.votes | new.votes)

    def _is_within_limits(self, more: RuleSet, rules: RuleSet, vote: Rule) -> bool:
        if more.n_conditions > max(self.most_conditions or math.inf, rules.n_conditions):
            return False
        flags = {label: self.guidance.promises_for(label).get("flags") for label in vote.labels}
        rows = self.judge.rows
        return all(
            rows.share_given(more, name) <= most.value for name, most in flags.items() if most
        )
