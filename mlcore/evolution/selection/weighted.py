"""Choosing rules whose points are added up.

The price of a condition falls, and so the selection passes from the smallest set to the largest.
"""

import numpy as np

from mlcore.evolution.fitness import MOST_LABELS
from mlcore.evolution.gradients import SUREST, Gradients, priors, publish
from mlcore.evolution.rule_path import Selection, Sized, reading_order
from mlcore.evolution.selection.logistic import Votes, add_rules, refit, relink
from mlcore.evolution.selection.pool import Pool
from mlcore.evolution.selection.promises import Luck, Offers, best_offer, foreseen
from mlcore.evolution.settings import usual_budget
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Flags, Floats, Ints, sizes, unpack
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.ruleset import MOST_POINTS
from mlcore.rules.voting import POINTS_PER_LOGIT

SELECTION_RIDGE = 400.0
FAIR_PRICE, PRICE_RATIO = 0.5, 0.6
FURTHER_LABEL_PRICE = 0.3
SURE_PRICE, SLIGHT_RIDGE = 10.0, 5.0
NOISY, CLEAN_SHARE = 0.6, 0.4
"""The doubt that sure rules leave in noisy labels, and the share of the penalty for clean ones."""
WORTHWHILE, ENOUGH_POSITIVES = 0.1, 20_000
"""A condition must raise the training score by this much, over the number of labels that are on."""
LUCK = Luck(0.0, 0.36)


def select_weighted(pool: Pool, task: Task) -> Sized:
    pool, budget = _with_kept(pool, task), task.budget
    covers, lengths, *_ = pool
    # A larger budget is best spent on more rules that each say less.
    spread = float(np.clip(budget / usual_budget(len(task.label_rows)), 1, 10)) ** 0.75
    allowed = (sizes(covers) >= task.least_rows.min()) & (lengths > 0)
    allowed &= _shortest_of_each(pool)
    ridge = _selection_ridge(pool, task, allowed) * spread**0.65
    votes, gradients = _first_model(pool, task, allowed, ridge, spread)
    fair = FAIR_PRICE * task.copies / spread
    prices = fair * PRICE_RATIO ** np.arange(-40, 3)
    points = [(0, np.inf, *_selection(gradients, votes, pool, task))]
    for price in prices[prices <= max(fair, task.n_rows / 8)]:
        spent = points[-1][0]
        if added := add_rules(votes, covers, lengths, gradients, price, budget - spent):
            points.append((spent + added, price, *_selection(gradients, votes, pool, task)))
    # Of the sets whose rules all paid a fair price, recommend the best for its size.
    charge = WORTHWHILE / np.clip(sizes(task.label_rows).sum() / task.copies, 1, ENOUGH_POSITIVES)
    points.sort(key=lambda point: (point[1] < fair, charge * point[0] - point[3]))
    return iter([(size, selection) for size, _, selection, _ in points])


def _with_kept(pool: Pool, task: Task) -> Pool:
    """End the pool with a candidate for each kept vote. No other may vote just as that does."""
    covers, labels, _ = task.guide.votes
    if not len(labels):
        return pool
    barred = pool.barred_for(len(task.label_rows))
    for cover, label in zip(covers, labels, strict=True):
        barred[(pool.covers == cover).all(axis=1), 2 * label : 2 * label + 2] = True
    free = np.zeros((len(labels), barred.shape[1]), bool)
    return pool._replace(barred=barred).joined(Pool(covers, 0 * labels, None, free))


def _first_model(
    pool: Pool, task: Task, allowed: Flags, ridge: float, taper: float
) -> tuple[Votes, Gradients]:
    """Return the model that has only the kept rules."""
    intercepts, odds = priors(task.label_rows, task.known_rows, task.n_rows)
    labels = np.full((len(allowed), MOST_LABELS), -1)
    limits = np.tile([-np.inf, np.inf], (len(allowed), 1))
    _, kept_labels, points = task.guide.votes
    kept = slice(len(allowed) - len(points), None)
    weights = (points / POINTS_PER_LOGIT).clip(-SUREST, SUREST)
    labels[kept, 0] = kept_labels
    limits[kept] = np.where(
        np.isnan(weights[:, None]), [1 / POINTS_PER_LOGIT, np.inf], weights[:, None]
    )
    terms = (
        intercepts,
        np.where(allowed, np.inf, 0),
        taper,
        FURTHER_LABEL_PRICE * task.copies,
        task.workers.slice_size,
    )
    votes = Votes(
        labels,
        np.zeros(labels.shape),
        np.empty(len(odds), int),
        np.empty(labels.size, int),
        pool.barred,
        limits,
        *terms,
    )
    relink(votes)
    gradients = Gradients.of(task.label_rows, task.known_rows, odds, ridge, task.settings)
    task.workers.run(publish, gradients, False)
    if len(points):
        refit(votes, pool.covers, pool.lengths, gradients)
    return votes, gradients


def _selection_ridge(pool: Pool, task: Task, allowed: Flags) -> float:
    """Penalise a small data set by its rows, and less if a few sure rules explain it.

    Under the full penalty, clear-cut rules would be split into many that each say little.
    """
    n_rows, budget = float(sizes(task.known_rows).mean()), usual_budget(len(task.label_rows))
    if n_rows * CLEAN_SHARE >= (full := SELECTION_RIDGE * task.copies):
        return full
    votes, gradients = _first_model(pool, task, allowed, SLIGHT_RIDGE, 1.0)
    doubt = gradients.doubt
    at_first = doubt.sum()
    for price in (2 * SURE_PRICE, SURE_PRICE):
        add_rules(votes, pool.covers, pool.lengths, gradients, price * task.copies, budget)
    noise = doubt.sum() / at_first / NOISY
    return min(full, n_rows * float(np.clip(noise**2, CLEAN_SHARE, 1)))


def _selection(
    gradients: Gradients, votes: Votes, pool: Pool, task: Task
) -> tuple[Selection, float]:
    """Round the points, find how many each label needs, and score that on the training rows."""
    points = np.where(votes.labels >= 0, np.round(votes.weights * POINTS_PER_LOGIT), 0)
    typed, n_learned = task.guide.votes.points, len(points) - len(task.guide.votes.points)
    points[n_learned:, 0] = np.where(np.isnan(typed), points[n_learned:, 0], typed)
    baselines, marks, score = tuned(
        gradients.odds, task.Y.T, votes.intercepts, task.settings.objective, task.outcome
    )
    marks, notices = marks.copy(), list[str]()
    for label, promises in task.guide.promised.items():
        own_marks, offers = _pass_marks(
            label, (points * (votes.labels == label)).sum(axis=1), pool, task
        )
        best, short = best_offer(promises, *foreseen(task, label, offers, LUCK))
        marks[label] = own_marks[best]
        notices += short
    members, places = np.nonzero(points[:n_learned])
    order = reading_order(members, votes.labels[members, places], abs(points[members, places]))
    members, places = members[order], places[order]
    found = Selection(
        members, votes.labels[members, places], points[members, places], baselines, marks
    )
    kept_points = tuple(points[n_learned:, 0].tolist())
    return found._replace(kept_points=kept_points, notices=tuple(notices)), score


def _pass_marks(label: int, points: Floats, pool: Pool, task: Task) -> tuple[Ints, Offers]:
    """Return each number of points that a label might need, given each candidate's for it."""
    totals, voters = np.zeros(task.n_rows), np.flatnonzero(points)
    for voter in voters:
        totals += points[voter] * unpack(pool.covers[voter], task.n_rows)
    on, known = unpack(np.array([task.label_rows[label], task.known_rows[label]]), task.n_rows)
    lowered, steps = np.unique(-totals[known].clip(-MOST_POINTS, MOST_POINTS), return_inverse=True)
    hits, given = np.bincount(steps, on[known]).cumsum(), np.bincount(steps).cumsum()
    conditions = pool.lengths[voters].sum() * (given < known.sum())
    return -lowered, Offers(hits, given, conditions)


def _shortest_of_each(pool: Pool) -> Flags:
    """Mark one candidate for each cover. Copies would share a weight, to dodge its penalty."""
    covers, lengths, _, barred = pool
    longest_first = np.argsort(lengths, kind="stable")[::-1].tolist()
    marked = np.zeros(len(covers), bool)
    shortest = {(covers[i].tobytes(), barred[i].tobytes()): i for i in longest_first}
    marked[list(shortest.values())] = True
    return marked
