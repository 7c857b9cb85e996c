"""Choosing rules whose points are added up.

The price of a condition falls, and so the selection passes from the smallest set to the largest.
"""

import numpy as np

from mlcore.evolution.fitness import MOST_LABELS
from mlcore.evolution.gradients import Fit, Gradients, priors, publish
from mlcore.evolution.rule_path import Selection, Sized, reading_order
from mlcore.evolution.selection.logistic import Votes, add_rules
from mlcore.evolution.selection.pool import Pool
from mlcore.evolution.settings import usual_budget
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Bits, Flags, Ints, sizes
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.voting import POINTS_PER_LOGIT

SELECTION_RIDGE = 400.0
FAIR_PRICE, PRICE_RATIO = 0.5, 0.6
SURE_PRICE, SLIGHT_RIDGE = 10.0, 5.0
NOISY, CLEAN_SHARE = 0.6, 0.4
"""The doubt that sure rules leave in noisy labels, and the share of the penalty for clean ones."""
WORTHWHILE, ENOUGH_POSITIVES = 0.1, 20_000
"""A condition must raise the training score by this much, over the number of labels that are on."""


def select_weighted(pool: Pool, task: Task) -> Sized:
    covers, lengths, _ = pool
    budget = task.settings.budget(len(task.label_rows))
    # A larger budget is best spent on more rules that each say less.
    spread = float(np.clip(budget / usual_budget(len(task.label_rows)), 1, 10)) ** 0.75
    allowed = (sizes(covers) >= task.settings.min_coverage) & (lengths > 0)
    allowed &= _shortest_of_each(covers, lengths)
    ridge = _selection_ridge(pool, task, allowed) * spread**0.65
    fit, votes, gradients = _empty_model(task, allowed, ridge, spread)
    fair = FAIR_PRICE / spread
    prices = fair * PRICE_RATIO ** np.arange(-40, 3)
    points = [(0, np.inf, *_selection(fit, votes, task))]
    for price in prices[prices <= max(fair, task.n_rows / 8)]:
        spent = points[-1][0]
        if added := add_rules(fit, votes, covers, lengths, gradients, price, budget - spent):
            points.append((spent + added, price, *_selection(fit, votes, task)))
    # Of the sets whose rules all paid a fair price, recommend the best for its size.
    charge = WORTHWHILE / np.clip(sizes(task.label_rows).sum(), 1, ENOUGH_POSITIVES)
    points.sort(key=lambda point: (point[1] < fair, charge * point[0] - point[3]))
    return iter([(size, selection) for size, _, selection, _ in points])


def _empty_model(
    task: Task, allowed: Flags, ridge: float, taper: float
) -> tuple[Fit, Votes, Gradients]:
    intercepts, odds = priors(task.label_rows, task.known_rows, task.n_rows)
    shape, hopes = (len(allowed), MOST_LABELS), np.where(allowed, np.inf, 0)
    votes = Votes(
        np.full(shape, -1), np.zeros(shape), intercepts, hopes, taper, task.workers.slice_size
    )
    fit = Fit.of(task.label_rows, task.known_rows, odds, ridge)
    gradients = Gradients.of(task.label_rows, task.known_rows, task.n_rows, task.settings)
    task.workers.run(publish, fit, gradients)
    return fit, votes, gradients


def _selection_ridge(pool: Pool, task: Task, allowed: Flags) -> float:
    """Penalise a small data set by its rows, and less if a few sure rules explain it.

    Under the full penalty, clear-cut rules would be split into many that each say little.
    """
    n_rows, budget = float(sizes(task.known_rows).mean()), usual_budget(len(task.label_rows))
    if n_rows * CLEAN_SHARE >= SELECTION_RIDGE:
        return SELECTION_RIDGE
    fit, votes, gradients = _empty_model(task, allowed, SLIGHT_RIDGE, 1.0)
    doubt = gradients.doubt
    at_first = doubt.sum()
    for price in (2 * SURE_PRICE, SURE_PRICE):
        add_rules(fit, votes, pool.covers, pool.lengths, gradients, price, budget)
    noise = doubt.sum() / at_first / NOISY
    return min(SELECTION_RIDGE, n_rows * float(np.clip(noise**2, CLEAN_SHARE, 1)))


def _selection(fit: Fit, votes: Votes, task: Task) -> tuple[Selection, float]:
    """Round the points, find how many each label needs, and score that on the training rows."""
    points = np.where(votes.labels >= 0, np.round(votes.weights * POINTS_PER_LOGIT), 0)
    members, places = np.nonzero(points)
    order = reading_order(members, votes.labels[members, places], abs(points[members, places]))
    members, places = members[order], places[order]
    baselines, marks, score = tuned(
        fit.odds, fit.truth, votes.intercepts, task.settings.objective, task.outcome
    )
    labels = votes.labels[members, places]
    return Selection(members, labels, points[members, places], baselines, marks), score


def _shortest_of_each(covers: Bits, lengths: Ints) -> Flags:
    """Mark one candidate for each cover. Copies would share a weight, to dodge its penalty."""
    longest_first = np.argsort(lengths, kind="stable")[::-1].tolist()
    marked = np.zeros(len(covers), bool)
    marked[list({covers[i].tobytes(): i for i in longest_first}.values())] = True
    return marked
