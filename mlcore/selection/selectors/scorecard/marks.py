"""The points that a label needs, where the guidance has promises for it."""

import numpy as np

from mlcore import chance
from mlcore.kernels.bitsets import unpack
from mlcore.rules.guidance.statements import PromiseMeasure
from mlcore.rules.ruleset import MOST_POINTS
from mlcore.selection.promises import Offers, best_offer, foresee
from mlcore.selection.selectors.scorecard.model import Scorecard
from mlcore.selection.shortfalls import Explanation, Taken, explain
from mlcore.support.arrays import Floats, Ints


def marks_for_promises(scorecard: Scorecard, points: Floats) -> tuple[dict[int, int], Explanation]:
    """Return the pass marks by label. `points` has shape (n_candidates, MOST_LABELS)."""
    task = scorecard.task
    candidates, places = np.nonzero(points)
    labels, vote_points = scorecard.model.labels[candidates, places], points[candidates, places]
    marks, taken = {}, {}
    for label in task.guide.promises:
        voters, its_points = candidates[labels == label], vote_points[labels == label]
        possible_marks, offers = _offers(scorecard, label, voters, its_points)
        outlook = foresee(task, label, offers)
        best = best_offer(outlook)
        marks[label] = int(possible_marks[best])
        kept_lines = _typed_points_in_the_way(scorecard, label, voters, its_points)
        taken[label] = Taken(outlook, best, kept_lines)
    return marks, explain(task, taken)


def _offers(scorecard: Scorecard, label: int, voters: Ints, points: Floats) -> tuple[Ints, Offers]:
    """Return each pass mark that a label might have, from the highest, and what it would do.

    `voters` and `points` are those of the label's votes. Shape (n_votes,).
    """
    pool, task = scorecard.pool, scorecard.task
    totals = np.zeros(task.n_rows)
    for voter, its_points in zip(voters, points, strict=True):
        totals += its_points * unpack(pool.covers[voter], task.n_rows)
    # The highest mark gives the label to no row, unless somebody has typed as many points.
    out_of_reach = MOST_POINTS if len(voters) else 1
    negated_marks = np.unique(-np.append(totals, out_of_reach).clip(-MOST_POINTS, MOST_POINTS))
    rank_of_row = negated_marks.searchsorted(-totals.clip(-MOST_POINTS, MOST_POINTS))

    def sum_down_to_each_mark(values: chance.NumberOrArray) -> Floats:
        return np.bincount(rank_of_row, values, len(negated_marks)).cumsum()

    is_known = unpack(task.known_rows[label], task.n_rows)
    n_given = sum_down_to_each_mark(is_known)
    # The lowest mark gives the label to every row, which owes nothing to any condition.
    n_conditions = np.where(n_given < task.n_known[label], pool.lengths[voters].sum(), 0)
    return -negated_marks, Offers(
        hits=sum_down_to_each_mark(unpack(task.label_rows[label], task.n_rows)),
        n_given=n_given,
        n_flagged=sum_down_to_each_mark(None),
        # The points have lost their luck already, so only fitting them flatters, as one try each.
        bars=chance.ONE_TRY * n_conditions,
        copies=(sum_down_to_each_mark(task.copies_of_row * is_known) / n_given.clip(1)).clip(1),
    )


def _typed_points_in_the_way(
    scorecard: Scorecard, label: int, voters: Ints, points: Floats
) -> dict[PromiseMeasure, list[int]]:
    """Return the lines that keep rules with their points, if the label can be given without them.

    A kept rule whose points were learned does no harm, since a useless one gets next to none.
    """
    task, kept = scorecard.task, scorecard.task.guide.kept_votes
    typed = np.flatnonzero((kept.labels == label) & ~np.isnan(kept.points))
    if not len(typed):
        return {}
    is_learned = ~np.isin(voters, scorecard.first_kept + typed)
    _, offers = _offers(scorecard, label, voters[is_learned], points[is_learned])
    outlook = foresee(task, label, offers)
    best = best_offer(outlook)
    # Without them it may be left to a person too. They are then to blame only if they prevent that.
    if not outlook.flags[best] and points[~is_learned].clip(0).sum() < MOST_POINTS:
        return {}
    lines = kept.lines[typed].tolist()
    return {measure: lines for measure, gaps in outlook.shortfalls.items() if not gaps[best]}
