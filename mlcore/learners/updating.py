"""Bringing rules up to date with new rows, and changing no more of them than the rows call for.

A learner offers rules from the old and the new rows together. The earlier rules stay exactly as
they are, but for three kinds of change. docs/keeping.md gives the reasons.

    a vote goes       if it is clearly right less often in the new rows, and no longer pays there;
                      or if it clearly does harm in all the rows
    it is lowered     if it is clearly right less often in the new rows, but still pays there
    a vote is added   if it clearly pays in all the rows, and in the new ones alone too

A *vote* is one label of one rule, or a whole rule where the first that a row meets decides.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import fisher_exact, norm
from sklearn.base import clone

from mlcore.evolution.settings import Settings
from mlcore.learners.earlier_model import EarlierModel
from mlcore.learners.gc import GCClassifier
from mlcore.learners.registry import restored
from mlcore.learners.update_rows import UpdateRows
from mlcore.rules.expressions import Expression, Or, alternatives
from mlcore.rules.guidance import Guidance
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import Rule, RuleSet

# The chance that an update makes a change of one kind for no reason. It is the usual level.
FALSE_CHANGES = 0.05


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


def learner_for(saved: SavedModel) -> GCClassifier:
    """Return the learner that offers rules to a model: its own, if that evolved them."""
    learner = restored(saved, "The model")
    if isinstance(learner, GCClassifier) and saved.settings:
        return clone(learner).set_params(random_state=learner.random_state or 0)
    voting = "any" if saved.rules.gives_one_class else saved.rules.voting
    return GCClassifier(voting=voting, random_state=0)


def updated(
    earlier: EarlierModel,
    offered: RuleSet,
    rows: UpdateRows,
    settings: Settings,
    guidance: Guidance,
) -> RuleSet:
    """Return the earlier rules with the changes that pay. `offered` were learned on the `rows`."""
    rules = with_labels_of(earlier.rules, offered)
    rows = rows.with_labels(rules.labels)
    judge = _Judge(rows, _break_evens(rules, offered, rows, settings.objective, guidance))
    rules = _without_failing_votes(rules, judge, guidance)
    candidates = _candidates(offered, rules, earlier.refused, rows)
    rules = _with_paying_votes(rules, candidates, judge, settings.max_conditions, guidance)
    # Why a label had no rules is out of date once it has one.
    ruled = {label for label, votes in rules.votes.items() if votes} - set(rules.withheld)
    unlearned = tuple((label, why) for label, why in rules.unlearned if label not in ruled)
    return replace(rules, unlearned=unlearned, notices=())


# Whether a change pays.


class _Gain(NamedTuple):
    """What a change is worth, in standard deviations of what chance would give."""

    in_all: float
    in_new: float


class _Judge(NamedTuple):
    rows: UpdateRows
    break_evens: NDArray[np.float64]
    """For each label, how often it must be right where it is given, for that to pay."""

    def gain(self, before: RuleSet, after: RuleSet, body: Expression) -> _Gain:
        """Compare two models that differ only where `body` is true."""
        rows = self.rows
        met = np.flatnonzero(rows.meeting(body))
        flips = rows.given(after, met).astype(float) - rows.given(before, met)
        gains = np.nansum(flips * (rows.truth[met] - self.break_evens), axis=1)
        is_new = rows.is_new[met]
        return _Gain(rows.in_deviations(gains, met), rows.in_deviations(gains[is_new], met[is_new]))


def _least_gain(n_tries: int) -> float:
    """Return the standard deviations that the best of some tries needs (Bonferroni)."""
    return float(norm.isf(FALSE_CHANGES / max(n_tries, 1)))


def _break_evens(
    rules: RuleSet, offered: RuleSet, rows: UpdateRows, objective: str, guidance: Guidance
) -> NDArray[np.float64]:
    """Giving a label raises F1 where its probability is above F1 / 2 (Lipton and others, 2014)."""
    objective = rules.decision.serves or objective
    shares = np.full(len(rules.labels), 0.5)
    if objective.endswith("f1") and not rules.gives_one_class:
        shares *= rows.f1(offered, by_label=objective == "macro_f1")
    for place, label in enumerate(rules.labels):
        promises = guidance.promises_for(label)
        if rules.decision.cut_off is not None:
            shares[place] = rules.decision.cut_off
        elif "precision" in promises:
            shares[place] = promises["precision"].value
        elif "miss_cost" in promises:
            shares[place] = 1 / (1 + promises["miss_cost"].value)
    return shares


# The earlier votes.


def _without_failing_votes(rules: RuleSet, judge: _Judge, guidance: Guidance) -> RuleSet:
    votes = [
        vote
        for rule in rules.numbered
        if guidance.line_keeping(rule) is None
        for vote in _votes_of(rule, rules)
    ]
    chances = [_chance_of_fall(rules, vote, judge.rows) for vote in votes]
    # The worst first: once it has gone, a vote that only overlaps with it may pay again.
    for place in np.argsort(chances, kind="stable"):
        vote, has_fallen = votes[place], chances[place] < FALSE_CHANGES / len(votes)
        without = _without(rules, vote)
        gain = judge.gain(rules, without, vote.body)
        # A promise, such as of a recall, takes rules that would not pay by themselves.
        is_promised = any(guidance.promises_for(label) for label in vote.labels)
        does_harm = gain.in_all >= _least_gain(len(votes)) and gain.in_new >= 0 and not is_promised
        if does_harm or (has_fallen and gain.in_new >= 0):
            rules = without
        elif has_fallen:
            rules = _lowered(rules, without, vote, judge.rows)
    return rules


def _chance_of_fall(rules: RuleSet, vote: Rule, rows: UpdateRows) -> float:
    """Return the p-value of Fisher's test that a vote is as often right in new rows as in old."""
    old, new = rows.rights_and_wrongs(rules, vote)
    return float(fisher_exact([old, new], alternative="greater").pvalue)


def _lowered(rules: RuleSet, without: RuleSet, vote: Rule, rows: UpdateRows) -> RuleSet:
    """Weigh a vote by the new rows alone, since the old ones no longer tell how it does."""
    place = rules.numbers.index(vote.number)
    weights = rows.weigh(without, vote, rows.is_new, place)
    if weights is None or not all(np.abs(weights) < np.abs(vote.weights)):
        return rules
    rule = rules.numbered[place]
    return _revoted(rules, rule, rule.votes | dict(zip(vote.labels, weights, strict=True)))


def _without(rules: RuleSet, vote: Rule) -> RuleSet:
    rule = rules.numbered[rules.numbers.index(vote.number)]
    if left := {label: weight for label, weight in rule.votes.items() if label not in vote.labels}:
        return _revoted(rules, rule, left)
    return rules.with_rules(other for other in rules.numbered if other is not rule)


def _revoted(rules: RuleSet, rule: Rule, votes: dict[str, float]) -> RuleSet:
    new = replace(rule, labels=tuple(votes), weights=tuple(votes.values()))
    return rules.with_rules(new if other is rule else other for other in rules.numbered)


def _votes_of(rule: Rule, rules: RuleSet) -> list[Rule]:
    if rules.voting_kind.is_ordered:
        return [rule]
    return [replace(rule, labels=(label,), weights=(w,)) for label, w in rule.votes.items()]


# New votes.


def with_labels_of(rules: RuleSet, offered: RuleSet) -> RuleSet:
    """Give some rules the offered labels that they lack, so that they can gain rules for those.

    A label that no rule speaks of takes the offered baseline and pass mark. It is given to no row
    until it has a rule.
    """
    labels = _labels_for(rules, offered)
    baselines = dict(zip(offered.labels, offered.baselines, strict=True))
    marks = dict.fromkeys(labels, 1)
    for label, mark in zip(offered.labels, offered.pass_marks, strict=False):
        marks[label] = max(1, round(mark * rules.points_per_logit / offered.points_per_logit))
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


def _candidates(
    offered: RuleSet, rules: RuleSet, refused: Sequence[Rule], rows: UpdateRows
) -> list[Rule]:
    """Return the offered votes that are news, and that the new rows can tell something about."""
    # More points for rows that already get them would only undo the learner's shrinking of points.
    not_again = [*refused, *rules] if rules.voting_kind.has_points else refused
    votes = (
        vote
        for rule in offered
        if _reads_alike(rule, offered, rules)
        for vote in _votes_of(rule, rules)
        if set(vote.labels) <= set(rules.labels)
    )
    return [
        replace(part, number=0)
        for vote in votes
        if rules.voting_kind.has_points or all(weight > 0 for weight in vote.weights)
        if rules.voting_kind.fits(len(vote.labels))
        for part in _new_parts(vote, [*rules, *refused])
        if rows.meeting(part.body)[rows.is_new].any()
        and not any(rows.are_alike(part, other) for other in not_again)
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


def _with_paying_votes(
    rules: RuleSet,
    candidates: list[Rule],
    judge: _Judge,
    most_conditions: int | None,
    guidance: Guidance,
) -> RuleSet:
    """Try the candidates from the best down, each against the model as it has grown by then."""

    def paying(vote: Rule) -> tuple[float, RuleSet] | None:
        options = []
        for more in _ways_to_add(rules, vote, judge.rows, guidance):
            gain = judge.gain(rules, more, vote.body)
            is_clear = gain.in_all >= _least_gain(len(candidates)) and gain.in_new >= _least_gain(1)
            is_small = more.n_conditions <= max(most_conditions or math.inf, rules.n_conditions)
            if is_clear and is_small and not _flags_too_many(more, vote, judge.rows, guidance):
                options.append((gain.in_all, more))
        return max(options, key=lambda option: option[0], default=None)

    at_first = [(option[0], vote) for vote in candidates if (option := paying(vote))]
    for _, vote in sorted(at_first, key=lambda pair: -pair[0]):
        if option := paying(vote):
            _, rules = option
    return rules


def _ways_to_add(
    rules: RuleSet, vote: Rule, rows: UpdateRows, guidance: Guidance
) -> Iterator[RuleSet]:
    """Yield the model with one more vote: last, and where the order matters also first."""
    is_ordered, listed = rules.voting_kind.is_ordered, rules.numbered
    twins = (r for r in listed if r.body == vote.body and guidance.line_keeping(r) is None)
    twin = None if is_ordered else next(twins, None)
    for place in (len(rules), 0) if is_ordered else (len(rules),):
        weights = rows.weigh(rules, vote, np.ones_like(rows.is_new), place)
        if weights is None:
            continue
        new = replace(vote, weights=weights, number=rules.highest_number + 1)
        if twin is None:
            yield rules.with_rules([*listed[:place], new, *listed[place:]])
        else:
            yield _revoted(rules, twin, twin.votes | new.votes)


def _flags_too_many(rules: RuleSet, vote: Rule, rows: UpdateRows, guidance: Guidance) -> bool:
    limits = {label: guidance.promises_for(label).get("flags") for label in vote.labels}
    return any(
        rows.share_given(rules, label) > limit.value for label, limit in limits.items() if limit
    )
