"""From a scorecard's weights to its whole points, and the points that each label needs."""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.logistic import LARGEST_WEIGHT
from mlcore.kernels.bitsets import unpack
from mlcore.metrics import commonest_of
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.display.risk_table import MOST_CONDITIONS
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.selection.selectors.scorecard.marks import marks_for_promises
from mlcore.selection.selectors.scorecard.model import Scorecard
from mlcore.selection.selectors.scorecard.pocket import pocket_points
from mlcore.selection.sizes import Selection, Sized, reading_order
from mlcore.support.arrays import Floats, Ints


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
    promised_marks, explanation = marks_for_promises(scorecard, points)
    marks[list(promised_marks)] = list(promised_marks.values())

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
        notices=explanation.notices,
        withheld=explanation.withheld,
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
