"""Choosing a scorecard: rules with points, and the points that each label needs.

It is a logistic regression for each label, grown one rule at a time as the price of a condition
falls. The rule that gains most for each of its conditions comes first, so every model on the way is
a good one of its size. Each vote must pass the test of `vote_test.py`, and loses its luck.

`model.py` grows the model with the kernels of `fitting.py`, and `card.py` rounds it to points.
"""

import os
from collections.abc import Iterator

import numpy as np

from mlcore import chance
from mlcore.evolution.task import Task
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.scorecard.card import card_of
from mlcore.selection.selectors.scorecard.model import Scorecard
from mlcore.selection.sizes import PRICE_RATIO, Sized

# The deviance that a condition must gain, beyond its luck. With less, held-out scores stay the same
# and models grow; with more, small noisy tables lose.
LEAST_PRICE = 0.7
# In a large table, many conditions are real and yet not worth reading. So one must also gain this
# share of an average label's deviance, which is about 0.0001 of AUC.
LEAST_SHARE_OF_DEVIANCE = 1 / 3500
# A size is offered if it has this many times the conditions of the one before.
NOTICEABLY_LARGER = 1.2


def select_scorecard(evolved: Pool, task: Task) -> Iterator[Sized]:
    pool = _with_kept_votes(evolved, task)
    deviances = 2 * chance.entropy(task.n_positive, task.n_known)
    least_price = float(os.environ.get('LP',.7)) * task.copies
    fair_price = max(least_price, LEAST_SHARE_OF_DEVIANCE * deviances.mean())

    scorecard = Scorecard(pool, task)
    for _ in _grow(scorecard, deviances.max(), fair_price):
        pass
    yield card_of(scorecard)

    # A card takes as long as many rules, so the smaller ones are made only now, by growing again.
    for _ in _grow(scorecard, fair_price, least_price):
        pass
    largest = card_of(scorecard)
    scorecard = Scorecard(pool, task)
    yield card_of(scorecard)
    last_size = 0
    for _ in _grow(scorecard, deviances.max(), fair_price):
        if scorecard.size >= NOTICEABLY_LARGER * last_size:
            last_size = scorecard.size
            yield card_of(scorecard)
    yield largest


def _grow(scorecard: Scorecard, highest_price: float, lowest_price: float) -> Iterator[None]:
    """Lower the price step by step, and yield after each new rule."""
    n_steps = int(np.log(max(1.0, highest_price / lowest_price)) / -np.log(PRICE_RATIO))
    for step in range(-n_steps, 1):
        yield from scorecard.add_rules(lowest_price * PRICE_RATIO**step)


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
