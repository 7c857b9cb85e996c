"""Choosing a scorecard: rules with points, and the points that each label needs.

It is a logistic regression for each label, whose features are the chosen rules. Two are grown, each
as the price of a condition falls, and the training rows decide between them:

- The *mild* model starts empty, and a heavy penalty keeps each rule's points small. It suits noisy
  labels, where many weak signs add up.
- The *sure* model starts from the rules that `any` voting would choose, under a light penalty. It
  suits rare or clear-cut labels, which a heavy penalty would silence.

If no candidate says more about any label than luck would, neither gets any rule.

`penalties.py` sets the penalties and the fair prices, and `model.py` grows one model.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.hits import HitScoring
from mlcore.evolution.fitness.scoring import score_covers
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Flags, count_rows
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.cover.select import select_cover
from mlcore.selection.selectors.scorecard.model import Card, Scorecard
from mlcore.selection.selectors.scorecard.penalties import mild_and_sure_penalties
from mlcore.selection.sizes import Sized

# Each price is this share of the last, so the most useful rules join first.
PRICE_RATIO = 0.7
# The first price is at most this much deviance for each row. Few rules gain more, and they simply
# join at once.
HIGHEST_PRICE_PER_ROW = 1 / 8
# Enough to get there from the fair price, with any number of rows.
MOST_PRICES = 60
# A size is offered if it has this many times the conditions of the one before.
NOTICEABLY_LARGER = 1.2
# The F1 that the largest mild model is charged for its conditions. A smaller one pays its share. So
# half of the conditions are recommended if they lose under 0.0035, which nobody would notice.
WORTH_OF_ALL_CONDITIONS = 0.007
# Labels count as noisy, and as clear, where sure rules close these shares of the gap between having
# no rules and a perfect score.
NOISY_SKILL, CLEAR_SKILL = 0.55, 0.85
# Candidates are tested for evidence so many at a time, since the first few usually have some.
_BATCH = 256


class _Grown(NamedTuple):
    best: Card
    cards: list[Card]
    """Each notable size, from the model as it began."""


def select_scorecard(evolved: Pool, task: Task) -> Iterator[Sized]:
    if not _has_any_evidence(evolved, task):
        evolved = evolved.forbidding(np.ones(2 * task.n_labels, bool))
    pool = _with_kept_votes(evolved, task)
    eligible = _eligible(pool, task)
    mild_penalty, sure_penalty = mild_and_sure_penalties(pool, task, eligible)
    as_any = task.under(replace(task.settings, voting="any", final_selection=True))
    coverings = select_cover(evolved, as_any)

    def grow_mild() -> _Grown:
        model = Scorecard(pool, task, eligible, mild_penalty)
        cards = _grow(model, task)
        return _Grown(_best_for_its_size(cards, model), cards)

    def grow_sure() -> _Grown:
        _, recommended_covering = next(coverings)
        cards = _grow(Scorecard(pool, task, eligible, sure_penalty, recommended_covering), task)
        return _Grown(max(cards, key=partial(_score_less_luck, task=task)), cards)

    mild, sure = task.workers.map(lambda grow: grow(), [grow_mild, grow_sure])
    sure_wins = _is_sure_better(sure.best, mild.best, without_rules=mild.cards[0], task=task)
    winner = sure if sure_wins else mild
    yield winner.best.sized
    yield from (card.sized for card in winner.cards)
    if sure_wins:  # It began large, so its smaller sizes come from the other sizes of `any`.
        for _, covering in coverings:
            yield Scorecard(pool, task, eligible, sure_penalty, covering).card().sized


def _grow(model: Scorecard, task: Task) -> list[Card]:
    """Lower the price to the fair one. Return the model at the start, and at each notable size."""
    fair_price = model.penalty.fair_price
    prices = fair_price * PRICE_RATIO ** np.arange(-MOST_PRICES, 1)
    highest_price = max(fair_price, HIGHEST_PRICE_PER_ROW * task.n_rows)
    cards = [model.card()]
    for price in prices[prices <= highest_price]:
        model.add_rules(price, task.budget)
        least_growth = 1 if price == fair_price else NOTICEABLY_LARGER
        if model.size > least_growth * cards[-1].size:
            cards.append(model.card())
    return cards


def _best_for_its_size(cards: list[Card], largest: Scorecard) -> Card:
    """Return the card with the best F1, after a charge for its conditions, under any objective.

    The F1 is expected from the largest model's probabilities, since the training labels would
    favour what that has memorised.
    """

    def worth(card: Card) -> float:
        share_of_conditions = card.size / (largest.size or 1)
        return largest.expected_f1(card.given) - WORTH_OF_ALL_CONDITIONS * share_of_conditions

    return max(cards, key=worth)


def _score_less_luck(card: Card, task: Task) -> float:
    return card.score - chance.score_luck(task.optimism, task.n_positive) * card.size


def _is_sure_better(sure: Card, mild: Card, without_rules: Card, task: Task) -> bool:
    """The sure model is always charged for luck, and the mild one more as labels get clearer.

    In noisy labels, its shrunken rules owe little to luck. In clear ones, luck is all that is left
    for them to find.
    """
    sure_score = _score_less_luck(sure, task)
    skill = (sure_score - without_rules.score) / max(1 - without_rules.score, 1e-9)
    mild_scores = mild.score, _score_less_luck(mild, task)
    return bool(sure_score > np.interp(skill, (NOISY_SKILL, CLEAR_SKILL), mild_scores))


def _has_any_evidence(pool: Pool, task: Task) -> bool:
    """Say if some candidate tells more about some label than the luckiest of so many would."""
    scoring = HitScoring.f_scores(task.hit_counter, task.optimism, task.settings).by_evidence()
    for start in range(0, pool.size, _BATCH):
        batch = pool.only(slice(start, start + _BATCH))
        evidence = score_covers(batch.covers, batch.lengths, scoring, task.workers).max(axis=1)
        by_luck = chance.evidence_by_luck(
            batch.lengths, task.n_labels, task.condition_nats, task.copies
        )
        if (evidence > by_luck).any():
            return True
    return False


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


def _eligible(pool: Pool, task: Task) -> Flags:
    """Mark the candidates that may be added: with conditions, with enough rows, and no copy.

    Of those with the same cover, the shortest counts. Copies would share a weight to dodge its
    penalty.
    """
    shortest: dict[tuple[int, bytes], int] = {}
    for candidate in np.argsort(pool.lengths, kind="stable").tolist():
        key = hash(pool.covers[candidate].tobytes()), pool.forbidden[candidate].tobytes()
        shortest.setdefault(key, candidate)
    is_shortest = np.zeros(pool.size, bool)
    is_shortest[list(shortest.values())] = True
    return is_shortest & (pool.lengths > 0) & (count_rows(pool.covers) >= task.least_rows.min())
