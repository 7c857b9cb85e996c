"""Bringing rules up to date with new rows, and changing no more of them than the rows call for.

A learner offers rules from the old and the new rows together. A pattern that has only just begun is
drowned there, so it also offers *recent* rules, from half of the new rows. The earlier rules stay
exactly as they are, but for the changes in `updated`. docs/algorithm.md gives the reasons.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from mlcore.data.dataset import Dataset
from mlcore.evolution.settings import Settings
from mlcore.learners.gc import GCClassifier
from mlcore.learners.registry import restored
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.learners.update.earlier_votes import (
    changeable_votes,
    weakened_votes,
    with_lower_weights,
    without_harmful,
    without_useless,
)
from mlcore.learners.update.gains import judge_for
from mlcore.learners.update.labels import with_labels_of
from mlcore.learners.update.new_votes import VoteAdder, candidate_votes, strengthened_votes
from mlcore.learners.update.rows import UpdateRows
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Flags, Ints
from mlcore.support.checking_in import check_in
from mlcore.support.errors import DataError

# With fewer rows to learn from, the learner puts nearly any rule down to chance.
LEAST_RECENT_ROWS = 20


class Recent(NamedTuple):
    """Rules from half of the new training rows."""

    rules: RuleSet
    unseen: Flags
    """Marks the other half, among the training rows. Shape (n_rows,)."""


def updated(
    earlier: EarlierModel,
    offered: RuleSet,
    recent: Recent | None,
    rows: UpdateRows,
    settings: Settings,
    guidance: Guidance,
) -> RuleSet:
    """Return the earlier rules with the changes that pay. `offered` were learned on the `rows`."""
    rules = with_labels_of(earlier.rules, offered)
    rows = rows.with_labels(rules.labels)
    objective = rules.decision.serves or settings.objective
    by_label = objective == "macro_f1"
    earlier_votes = changeable_votes(rules, guidance)
    weakened = weakened_votes(rules, earlier_votes, rows)

    def without_failing_votes(rules: RuleSet) -> RuleSet:
        # By the lower of the two scores at stake, dropping a vote pays by both.
        f1 = np.minimum(rows.f1(rules, by_label), rows.f1(rules, by_label, among=rows.is_new))
        judge = judge_for(rules, rows, f1, objective, guidance)
        rules = without_useless(rules, weakened, judge)
        return without_harmful(rules, earlier_votes, judge, guidance)

    rules = without_failing_votes(rules)
    rules = with_lower_weights(rules, weakened, rows)

    best_f1 = np.maximum(rows.f1(rules, by_label), rows.f1(offered, by_label))
    adder = VoteAdder(
        judge=judge_for(rules, rows, best_f1, objective, guidance),
        guidance=guidance,
        most_conditions=settings.max_conditions,
    )
    refused = list(earlier.refused)
    if rules.voting_kind.has_points:
        # More points for rows that already get them would only undo the learner's shrinking.
        refused += rules
    offered_votes = candidate_votes(offered, rules, refused, rows)
    rules = adder.add_paying(rules, offered_votes, by_new_rows=False)
    if recent is not None:
        recent_votes = candidate_votes(recent.rules, rules, earlier.refused, rows)
        strengthened = strengthened_votes(rules, recent_votes, rows, recent.unseen)
        rules = adder.add_paying(rules, strengthened, by_new_rows=True)

    # New votes may have taken over an earlier one's rows, or raised the score that it must meet.
    rules = without_failing_votes(rules)
    return _without_old_notes(rules)


def learn_recent(
    learner: GCClassifier,
    data: Dataset,
    train: Ints,
    is_new: Flags,
    groups: Ints | None,
) -> Recent | None:
    """Fit a copy of a learner to half of the new training rows, if they are enough for that.

    `is_new` and `groups` have a place for each of the data's rows. A group stays in one half.
    """
    if groups is None:
        groups = np.arange(len(is_new))
    is_first_by_group = np.random.default_rng(0).random(groups.max() + 1) < 0.5
    in_first_half = is_first_by_group[groups]
    rows = train[(is_new & in_first_half)[train]]
    if len(rows) < LEAST_RECENT_ROWS:
        return None
    learner = learner.for_trial()
    try:
        for _ in learner.fit_in_steps(data.X.iloc[rows], data.Y.iloc[rows], data.weights_of(rows)):
            check_in()
    except DataError:  # So few rows may have a single class, or not suit the guidance.
        return None
    return Recent(rules=learner.rules_, unseen=(is_new & ~in_first_half)[train])


def learner_for(saved: SavedModel) -> GCClassifier:
    """Return the learner that offers rules to a model: the one that evolved it, if any."""
    learner = restored(saved, "The model")
    if isinstance(learner, GCClassifier) and saved.settings:
        return clone(learner).set_params(random_state=learner.random_state or 0)
    voting = "any" if saved.rules.gives_one_class else saved.rules.voting
    return GCClassifier(voting=voting, random_state=0)


def _without_old_notes(rules: RuleSet) -> RuleSet:
    """What the earlier learner could not do is out of date, unless a label still has no rules."""
    with_rules = {label for label, votes in rules.votes.items() if votes} - set(rules.withheld)
    unlearned = tuple((label, why) for label, why in rules.unlearned if label not in with_rules)
    return replace(rules, unlearned=unlearned, notices=())
