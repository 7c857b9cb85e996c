"""Choosing a scorecard: rules with points, and the points that each label needs.

It is a logistic regression for each label, grown one rule at a time as the price of a condition
falls. Each vote must pass the test of `vote_test.py`, and loses its luck.

`model.py` grows the model, with the kernels of `weighing.py`, `adding.py` and `fitting.py`. Then
`card.py` rounds it to points.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.settings import usual_budget
from mlcore.evolution.task import Task
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.scorecard.card import card_of
from mlcore.selection.selectors.scorecard.model import Scorecard
from mlcore.selection.sizes import PRICE_RATIO, Selection, Sized

# The deviance that a condition must gain, beyond its luck. With less, held-out scores stay the same
# and models grow; with more, small noisy tables lose.
LEAST_PRICE = 0.5
# In a large table, many conditions are real and yet not worth reading. So one must also gain this
# share of an average label's deviance, which comes to about 0.0001 of AUC.
LEAST_SHARE_OF_DEVIANCE = 1 / 5000
# A size is offered if it has this many times the conditions of the one before.
NOTICEABLY_LARGER = 1.2

# Rules join in the order of their gain ÷ their length to one of these powers. Where conditions are
# scarce, each must gain most, and a long rule's gain is the more flattered. Otherwise a whole law
# should go ahead of the single conditions that come near it, or those would take its place and need
# patches.
THRIFTY, GENEROUS = 1.5, 0.5
# A small model is grown in both ways. Long rules flatter the generous one, so only this share of
# what it explains counts. It then wins just where conditions matter together.
CREDIT = {THRIFTY: 1.0, GENEROUS: 0.9}


class _RatedCard(NamedTuple):
    size: int
    selection: Selection
    merit: float


def select_scorecard(evolved: Pool, task: Task) -> Iterator[Sized]:
    pool = _with_kept_votes(evolved, task)
    least_price = LEAST_PRICE * task.copies
    fair_price = max(least_price, LEAST_SHARE_OF_DEVIANCE * _deviances(task).mean())

    scorecard = _grown(Scorecard(pool, task), fair_price, GENEROUS)
    is_nearly_full = scorecard.size + 1 >= task.budget
    if is_nearly_full and task.budget < usual_budget(task.n_labels):
        thrifty = _grown(Scorecard(pool, task), fair_price, THRIFTY)
        if _merit(thrifty, THRIFTY) >= _merit(scorecard, GENEROUS):
            scorecard = thrifty
    yield card_of(scorecard)

    recommended_size = scorecard.size
    yield card_of(_grown(scorecard, least_price, GENEROUS))
    yield card_of(Scorecard(pool, task))
    # A card takes as long as many rules, so the smaller ones are made only now, by growing again.
    smaller: list[_RatedCard] = []
    for power in (THRIFTY, GENEROUS):
        smaller += _sizes_under(recommended_size, Scorecard(pool, task), fair_price, power)
    # A card is offered only if it beats all the smaller ones.
    merit_to_beat = -np.inf
    for card in sorted(smaller, key=lambda card: (card.size, -card.merit)):
        if card.merit > merit_to_beat:
            merit_to_beat = card.merit
            yield card.size, card.selection


def _sizes_under(
    limit: int, scorecard: Scorecard, lowest_price: float, power: float
) -> Iterator[_RatedCard]:
    """Grow a scorecard, and yield its card at each notable size under a limit."""
    last_size = 0
    for _ in _grow(scorecard, lowest_price, power):
        if scorecard.size >= limit:
            return
        if scorecard.size >= NOTICEABLY_LARGER * last_size:
            last_size = scorecard.size
            size, selection = card_of(scorecard)
            yield _RatedCard(size=size, selection=selection, merit=_merit(scorecard, power))


def _merit(scorecard: Scorecard, power: float) -> float:
    """Return the deviance that it explains, as far as its way of growing is given credit."""
    return CREDIT[power] * float(_deviances(scorecard.task).sum() - scorecard.deviance())


def _deviances(task: Task) -> chance.NumberOrArray:
    """Return each label's deviance without rules. No vote can gain more. Shape (n_labels,)."""
    return 2 * chance.entropy(task.n_positive, task.n_known)


def _grow(scorecard: Scorecard, lowest_price: float, power: float) -> Iterator[None]:
    """Lower the price of a condition step by step, and yield after each new rule."""
    lengths = np.arange(scorecard.pool.lengths.max(initial=1) + 1).clip(1)
    highest_price = max(lowest_price, _deviances(scorecard.task).max())
    n_steps = int(np.log(highest_price / lowest_price) / -np.log(PRICE_RATIO))
    for step in range(-n_steps, 1):
        price = lowest_price * PRICE_RATIO**step
        prices = np.maximum(price * lengths**power, lowest_price * lengths)
        yield from scorecard.add_rules(prices, is_last_price=step == 0)


def _grown(scorecard: Scorecard, lowest_price: float, power: float) -> Scorecard:
    for _ in _grow(scorecard, lowest_price, power):
        pass
    return scorecard


def _with_kept_votes(pool: Pool, task: Task) -> Pool:
    """End the pool with a candidate for each kept vote, which no other may then repeat."""
    kept = task.guide.kept_votes
    if not len(kept.labels):
        return pool
    repeats_a_kept_vote = np.zeros((pool.size, 2 * task.n_labels), bool)
    for cover, label in zip(kept.covers, kept.labels, strict=True):
        has_that_cover = (pool.covers == cover).all(axis=1)
        repeats_a_kept_vote[has_that_cover, 2 * label : 2 * label + 2] = True
    return pool.forbidding(repeats_a_kept_vote).with_free_candidates(kept.covers)
