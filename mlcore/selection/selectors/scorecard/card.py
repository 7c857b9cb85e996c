"""From a scorecard's weights to its whole points, and the points that each label needs."""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.logistic import LARGEST_WEIGHT
from mlcore.kernels.bitsets import Floats, Ints, unpack
from mlcore.metrics import commonest_of
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.risk_table import MOST_CONDITIONS
from mlcore.rules.ruleset import MOST_POINTS
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.selection.promises import Offers, best_offer
from mlcore.selection.selectors.scorecard.model import Scorecard
from mlcore.selection.selectors.scorecard.pocket import pocket_points
from mlcore.selection.sizes import Selection, Sized, reading_order


class _Rounded(NamedTuple):
    points: Floats
    """Shape (n_candidates, MOST_LABELS)."""
    points_per_logit: float
    intercepts: Floats
    odds: Floats
    """Shape (n_labels, n_rows)."""


def card_of(scorecard: Scorecard) -> Sized:
    """Return the model as it stands."""
    task, first_kept = scorecard.task, scorecard.first_kept
    rounded = _on_the_usual_scale(scorecard)
    has_points = rounded.points.any(axis=1)
    size = int(scorecard.pool.lengths[has_points].sum())
    is_small = size + task.guide.n_kept_conditions <= MOST_CONDITIONS
    has_typed_points = not np.isnan(task.guide.kept_votes.points).all()
    if task.n_labels == 1 and is_small and has_points.any() and not has_typed_points:
        rounded = _for_a_pocket(scorecard, np.flatnonzero(has_points))

    points, points_per_logit, intercepts, odds = rounded
    objective = task.settings.objective
    baselines, marks = tuned(odds, task.Y.T, intercepts, objective, task.outcome, points_per_logit)
    if objective == "micro_f1" and not points.any():
        # With no rules the best choice is known exactly. A label that needs 0 points is given.
        marks = np.where(commonest_of(task.n_positive, task.n_known), 0, 1)
    notices = []
    for label in task.guide.promises:
        points_for_label = np.where(scorecard.model.labels == label, points, 0).sum(axis=1)
        possible_marks, offers = _offers(scorecard, label, points_for_label)
        best, shortfalls = best_offer(task, label, offers)
        marks[label] = possible_marks[best]
        notices += shortfalls

    candidates, places = np.nonzero(points[:first_kept])
    labels, weights = scorecard.model.labels[candidates, places], points[candidates, places]
    order = reading_order(candidates, labels, abs(weights))
    return size, Selection(
        candidates=candidates[order],
        labels=labels[order],
        weights=weights[order],
        baselines=baselines,
        pass_marks=marks,
        points_per_logit=points_per_logit,
        kept_points=tuple(points[first_kept:, 0].tolist()),
        notices=tuple(notices),
    )


def _on_the_usual_scale(scorecard: Scorecard) -> _Rounded:
    """The points are so fine that the odds of the weights serve for them."""
    model, typed = scorecard.model, scorecard.task.guide.kept_votes.points
    points = np.round(model.weights * POINTS_PER_LOGIT)
    of_kept_votes = points[scorecard.first_kept :, 0]
    points[scorecard.first_kept :, 0] = np.where(np.isnan(typed), of_kept_votes, typed)
    return _Rounded(points, POINTS_PER_LOGIT, model.intercepts, model.gradients.odds)


def _for_a_pocket(scorecard: Scorecard, voters: Ints) -> _Rounded:
    """There is one label, so each candidate's vote is in its first place."""
    model, task = scorecard.model, scorecard.task
    fires = unpack(model.covers[voters], task.n_rows)
    is_known = unpack(task.known_rows[0], task.n_rows)
    pocket = pocket_points(
        model.weights[voters, 0], model.intercepts[0], fires[:, is_known], task.copies
    )
    points = np.zeros_like(model.weights)
    points[voters, 0] = pocket.points
    log_odds = pocket.intercept + pocket.points @ fires / pocket.points_per_logit
    odds = np.exp(log_odds.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)) * is_known
    return _Rounded(points, pocket.points_per_logit, np.array([pocket.intercept]), odds[None])


def _offers(scorecard: Scorecard, label: int, points: Floats) -> tuple[Ints, Offers]:
    """Return each pass mark that a label might have, from the highest, and what it would do.

    `points` has each candidate's for that label.
    """
    pool, task = scorecard.pool, scorecard.task
    voters = np.flatnonzero(points)
    totals = np.zeros(task.n_rows)
    for voter in voters:
        totals += points[voter] * unpack(pool.covers[voter], task.n_rows)
    is_known = unpack(task.known_rows[label], task.n_rows)
    y = unpack(task.label_rows[label], task.n_rows)[is_known]
    totals = totals[is_known].clip(-MOST_POINTS, MOST_POINTS)
    negated_marks, rank_of_row = np.unique(-totals, return_inverse=True)
    hits = np.bincount(rank_of_row, y).cumsum()
    n_given = np.bincount(rank_of_row).cumsum()
    copies = np.bincount(rank_of_row, task.copies_of_row[is_known]).cumsum() / n_given
    # The lowest mark gives the label to every row, which owes nothing to any condition.
    n_conditions = np.where(n_given < len(y), pool.lengths[voters].sum(), 0)
    # The points have lost their luck already, so only fitting them flatters, as one try each would.
    return -negated_marks, Offers(hits, n_given, chance.ONE_TRY * n_conditions, copies)
