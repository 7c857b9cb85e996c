"""Choosing rules whose points are added up.

Noisy labels are best served by many *mild* rules, whose points a heavy penalty keeps small. Clear
ones are best served by the few *sure* rules that 'any' voting would choose, under a light penalty.
Both models are grown as the price of a condition falls, and the training rows decide between them.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from mlcore.evolution.fitness.f_scores import FScores, score_covers
from mlcore.evolution.fitness.gradients import expected_hits
from mlcore.evolution.settings import usual_budget
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Flags, Floats, sizes
from mlcore.selection.pool import Pool
from mlcore.selection.rule_path import Sized
from mlcore.selection.selectors.cover import select_any
from mlcore.selection.selectors.growing_scorecard import Card, Penalty, Scorecard

RIDGE, TAPER = 400.0, 0.5
COMMON, RARE_RIDGE = 0.15, 0.6
"""Labels that are rarer than this on average get less of the penalty, down to this share."""
FAIR_PRICE, FURTHER_LABEL_PRICE, PRICE_RATIO = 0.5, 0.3, 0.7
NOTICEABLE = 1.2
"""A size is offered if it is this many times the one before."""
SURE_SCALE = 10
"""Beside sure rules, the penalty is divided by this, and prices are multiplied."""
SURE_PRICE, SLIGHT_RIDGE = 10.0, 5.0
NOISY, CLEAN_SHARE = 0.6, 0.4
"""The doubt that sure rules leave in noisy labels, and the share of the penalty for clean ones."""
WORTH = 0.007
"""Half as many mild rules are recommended if they are expected to lose under half this much F1."""
FAINT = 1.0
"""Rules are sought unless the best evidence is this many nats short of what chance gives."""
LUCK = 0.4
"""The share of a condition's optimism that a score is charged."""
CLEAR = 0.55, 0.85
"""Labels go from noisy to clear as sure rules close these shares of the gap to a perfect score."""


def select_weighted(pool: Pool, task: Task) -> Sized:
    if _is_blank(pool, task):
        pool = pool._replace(barred=np.ones((len(pool.covers), 2 * len(task.label_rows)), bool))
    evolved, pool = pool, _with_kept(pool, task)
    allowed = (sizes(pool.covers) >= task.least_rows.min()) & (pool.lengths > 0)
    allowed &= _shortest_of_each(pool)
    # A larger budget is best spent on more rules that each say less.
    spread = float(np.clip(task.budget / usual_budget(len(task.label_rows)), 1, 10)) ** 0.75
    ridge, fair = _ridge(pool, task, allowed) * spread**0.65, FAIR_PRICE * task.copies / spread
    heavy = Penalty(ridge, TAPER * spread, FURTHER_LABEL_PRICE * task.copies)
    light = Penalty(ridge / SURE_SCALE, TAPER, heavy.further_price * SURE_SCALE)
    luck = LUCK * task.optimism(task.label_rows, task.known_rows) @ sizes(task.label_rows)
    luck /= max(1, sizes(task.label_rows).sum()) ** 2

    def foreseen(card: Card) -> float:
        return float(card.score - luck * card.size)

    mild, best = _mild_cards(Scorecard(pool, task, allowed, heavy), task, fair)
    as_any = replace(task.settings, voting="any", final_selection=True)
    starts = select_any(evolved, task._replace(settings=as_any))
    models = (Scorecard(pool, task, allowed, light, start) for _, start in starts)
    sure = list(_grown(next(models), task, fair * SURE_SCALE))
    surest = max(sure, key=foreseen)
    # Mild rules owe little to luck, unless sure ones leave them nothing else to find.
    skill = (foreseen(surest) - mild[0].score) / max(1 - mild[0].score, 1e-9)
    if foreseen(surest) > np.interp(skill, CLEAR, [best.score, foreseen(best)]):
        cards = chain([surest], sure, (model.card() for model in models))
    else:
        cards = chain([best], mild)
    return ((card.size, card.selection) for card in cards)


def _grown(model: Scorecard, task: Task, fair: float) -> Iterator[Card]:
    yield (last := model.card())
    prices = fair * PRICE_RATIO ** np.arange(-60, 1)
    for price in prices[prices <= max(fair, task.n_rows / 8)]:
        model.grow(price, task.budget)
        if model.size > last.size * (1 if price == fair else NOTICEABLE):
            yield (last := model.card())


def _mild_cards(model: Scorecard, task: Task, fair: float) -> tuple[list[Card], Card]:
    """Return each size, and the smallest that does about as well as the largest.

    That is judged by the largest's probabilities, since the labels would favour what it memorised.
    """
    cards, odds = list(_grown(model, task, fair)), model.gradients.odds
    wanted = expected_hits(odds, task.known_rows)

    def expected_f1(card: Card) -> float:
        hits, both = expected_hits(odds, card.given), sizes(card.given) + wanted
        by_label: Floats = 2 * hits / both.clip(1)
        return np.average(by_label, weights=None if task.settings.objective == "macro_f1" else both)

    return cards, max(
        cards, key=lambda own: expected_f1(own) - WORTH * own.size / (model.size or 1)
    )


def _is_blank(pool: Pool, task: Task) -> bool:
    """Say if no candidate tells more about any label than the best of so many would by chance."""
    rows, n_labels = (task.label_rows, task.known_rows, task.all_rows), len(task.label_rows)
    scoring = FScores.of(*rows, np.zeros(n_labels), task.settings).with_likelihood()
    for first in range(0, len(pool.covers), 256):
        covers, lengths, *_ = pool.only(np.arange(len(pool.covers))[first : first + 256])
        each, found = np.arange(len(covers)), np.empty((len(covers), n_labels), np.float32)
        score_covers(covers, lengths, np.zeros((len(covers), 0), bool), each, scoring, found, 0, 1)
        chance = task.naming * lengths.clip(1) + task.copies * (np.log(n_labels) - FAINT)
        if (found.max(axis=1) > chance).any():
            return False
    return True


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


def _ridge(pool: Pool, task: Task, allowed: Flags) -> float:
    """Penalise a small data set by its rows, and less if a few sure rules explain it."""
    n_rows = float(sizes(task.known_rows).mean())
    full = RIDGE * task.copies * float(np.clip(task.frequencies.mean() / COMMON, RARE_RIDGE, 1))
    if n_rows * CLEAN_SHARE >= full:
        return full
    model = Scorecard(pool, task, allowed, Penalty(SLIGHT_RIDGE, 1.0, FURTHER_LABEL_PRICE))
    at_first = model.gradients.doubt.sum()
    for price in (2 * SURE_PRICE, SURE_PRICE):
        model.grow(price * task.copies, usual_budget(len(task.label_rows)))
    noise = model.gradients.doubt.sum() / at_first / NOISY
    return min(full, n_rows * float(np.clip(noise**2, CLEAN_SHARE, 1)))


def _shortest_of_each(pool: Pool) -> Flags:
    """Mark one candidate for each cover. Copies would share a weight, to dodge its penalty."""
    covers, lengths, _, barred = pool
    longest_first = np.argsort(lengths, kind="stable")[::-1].tolist()
    marked = np.zeros(len(covers), bool)
    shortest = {(hash(covers[i].tobytes()), barred[i].tobytes()): i for i in longest_first}
    marked[list(shortest.values())] = True
    return marked
