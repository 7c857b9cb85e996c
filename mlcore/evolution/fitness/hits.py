"""Fitness where each rule gives its labels by itself: an F-score, or the evidence for the rule.

Both follow from two counts: the rows that the rule covers, and its *hits*, those of them for which
the consequent is right. All is in single precision, to match the lanes of the local search.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness.aim import HITS, ROWS, Aim
from mlcore.evolution.fitness.counting import HitCounter, count_hits, count_known
from mlcore.evolution.settings import Settings
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import inlined, method
from mlcore.support.arrays import Bits, Flags, Floats

# β² of the precision-leaning F-score. A label has several rules, so each needs little recall.
LEANING_BETA_SQUARED = 0.25
# The evidence that a condition costs. It only lets the shorter of two equal rules win. A charge
# for luck would kill the faint first rules of an interaction, so that is left to the selection.
CONDITION_EVIDENCE = np.float32(0.1)
# In a local search, the evidence that each halving on the way to a threshold costs: ln 2, the nats
# of that choice. Fine cuts are many, so the best of them is luckier than the middle one.
FINENESS_EVIDENCE = np.float32(0.7)
# A local search rates all conditions on so many positive rows and as many others, and then measures
# the best few on all rows.
SAMPLE_SIZE = 128

# The places of `Aim.parameters`.
N_POSITIVE, RATE, MIN_PRECISION = range(3)


class HitScoring(NamedTuple):
    """`scoring.py` explains the methods."""

    positives: Bits
    counter: HitCounter
    is_evidence: bool
    """Whether fitness is evidence, and not an F-score."""
    beta_squared: np.float32
    price: np.float32
    """The hits that a condition costs in an F-score."""
    min_precisions: Floats
    """Shape (n_consequents,)."""
    min_coverage: int
    fineness_price: np.float32
    sample_size: int

    @staticmethod
    def f_scores(counter: HitCounter, lucky_hits: float, settings: Settings) -> "HitScoring":
        """The thesis's F1, or with `precision_fitness`, F½ less `lucky_hits` a condition."""
        is_leaning = settings.precision_fitness
        return HitScoring(
            positives=counter.positives,
            counter=counter,
            is_evidence=False,
            beta_squared=np.float32(LEANING_BETA_SQUARED if is_leaning else 1),
            price=np.float32(lucky_hits if is_leaning else 0),
            min_precisions=np.full(len(counter.positives), settings.min_precision, np.float32),
            min_coverage=settings.min_coverage,
            fineness_price=np.float32(0),
            sample_size=SAMPLE_SIZE,
        )

    def by_evidence(self) -> "HitScoring":
        return self._replace(is_evidence=True, fineness_price=FINENESS_EVIDENCE)

    @method
    def score(
        self, aim: Aim, cover: Bits, n_covered: int, length: int, forbidden: Flags, fitness: Floats
    ) -> None:
        counter = self.counter
        count_hits(counter, cover, n_covered, aim.rows, fitness)
        for c in range(len(fitness)):
            hits = fitness[c]
            if len(forbidden) and forbidden[c]:
                fitness[c] = 0
            elif hits > 0:
                n_known = np.float32(count_known(counter, cover, n_covered, c))
                parameters = (counter.n_positive[c], counter.rates[c], self.min_precisions[c])
                fitness[c] = max(_fitness(self, parameters, hits, n_known, length), np.float32(0))

    @method
    def take_aim(self, aim: Aim, consequent: int, in_play: Bits) -> None:
        bitsets.assign(aim.positives, self.positives[consequent])
        aim.parameters[N_POSITIVE] = bitsets.count_both(aim.positives, in_play)
        aim.parameters[RATE] = aim.parameters[N_POSITIVE] / max(1, bitsets.count(in_play))
        aim.parameters[MIN_PRECISION] = self.min_precisions[consequent]

    @method
    def widen_aim(self, aim: Aim, cover: Bits) -> None:
        """A search keeps to its consequent."""

    @method
    def sum_row(self, aim: Aim, row: int, weight: Any, lanes: Floats) -> None:
        """A row's lanes start as its hit and its count, which is all that is needed."""

    @method
    def sum_cover(self, aim: Aim, cover: Bits, lanes: Floats) -> None:
        lanes[HITS] = bitsets.count_both(cover, aim.positives)
        lanes[ROWS] = bitsets.count(cover)

    @method
    def merit(self, parameters: Floats, lanes: Any, length: int, to_beat: Any) -> Any:
        hits, n_covered = lanes[HITS], lanes[ROWS]
        if self.is_evidence and _has_less_evidence(hits, n_covered, parameters[RATE], to_beat):
            return np.float32(0)
        return _fitness(self, parameters, hits, n_covered, length)


@inlined
def evidence(hits: Any, n_covered: Any, usual_rate: Any) -> Any:
    """Return the log-likelihood ratio of some rows' own rate to the usual one, if it is higher.

    h ln(p / p₀) + (n − h) ln((1 − p) / (1 − p₀)), where p = (h + 1) / (n + 2). An F-score prefers
    a broad, poor rule to a small, exact one. Evidence does not.
    """
    if hits <= usual_rate * n_covered:
        return np.float32(0)
    one = np.float32(1)
    rate = (hits + one) / (n_covered + np.float32(2))
    from_hits = hits * np.log(rate / usual_rate)
    return from_hits + (n_covered - hits) * np.log((one - rate) / (one - usual_rate))


@inlined
def _has_less_evidence(hits: Any, n_covered: Any, usual_rate: Any, limit: Any) -> Any:
    """Rule out most covers without a logarithm.

    Evidence is at most Pearson's χ², which is (h − n p₀)² / (n p₀ (1 − p₀)).
    """
    expected = usual_rate * n_covered
    excess = max(hits - expected, np.float32(0))
    return excess * excess < limit * expected * (np.float32(1) - usual_rate)


@inlined
def f_score(hits: Any, n_covered: Any, n_positive: Any, beta_squared: Any) -> Any:
    """Return (1 + β²) h / (β² positives + n)."""
    never_zero = np.float32(1e-9)
    return (
        (np.float32(1) + beta_squared) * hits / (beta_squared * n_positive + n_covered + never_zero)
    )


@inlined
def held_to_precision(fitness: Any, hits: Any, n_covered: Any, min_precision: Any) -> Any:
    """Cut the fitness of a rule that is not precise enough.

    It is halved, so that a precise rule wins, and then falls with the cube of the shortfall. That
    steep slope, unlike a cliff, leads the search towards the precision that is demanded.
    """
    if min_precision and hits < min_precision * n_covered:
        share_reached = hits / (min_precision * n_covered)
        fitness *= np.float32(0.5) * share_reached * share_reached * share_reached
    return fitness


@inlined
def _fitness(scoring: HitScoring, parameters: Any, hits: Any, n_covered: Any, length: int) -> Any:
    n_conditions = np.float32(length)
    if scoring.is_evidence:
        fitness = evidence(hits, n_covered, parameters[RATE]) - CONDITION_EVIDENCE * n_conditions
    else:
        net_hits = hits - scoring.price * n_conditions
        fitness = f_score(net_hits, n_covered, parameters[N_POSITIVE], scoring.beta_squared)
    return held_to_precision(fitness, hits, n_covered, parameters[MIN_PRECISION])
