"""What a cover is worth where rules give labels by themselves: an F-score, or its evidence.

`FScores` here, and `Gradients` for rules that give points, have the same methods for kernels.
The local search sums rows into eight lanes, of which each uses the first seven as it likes.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.settings import Settings
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints
from mlcore.kernels.compiling import inlined, kernel, method, routine

MOST_LABELS = 3
"""How many labels a cover is judged for at once, and so a weighted rule gives points for."""
MOST_IN_TABLE, MOST_HOPEFULS = 32, 5
"""The labels whose gradients are all summed for a cover, and how many others are worked out."""
HITS, ROWS = 0, 7
CONDITION_EVIDENCE, FINENESS_EVIDENCE = np.float32(0.1), np.float32(0.7)
"""The evidence that a condition costs, and in a search each halving that leads to a threshold."""


class Aim(NamedTuple):
    """What a cover is being judged for, and buffers for that."""

    wanted: Bits
    labels: Ints
    terms: Floats
    """Numbers of the fitness's own choice."""
    rows: Ints
    totals: Floats
    common: Floats
    hopefuls: Ints
    hopes: Floats


@kernel
def new_aim(belongs: Bits) -> Aim:
    return Aim(
        np.empty(belongs.shape[1], np.uint64),
        np.empty(MOST_LABELS, np.int64),
        np.empty(MOST_LABELS + 1, np.float32),
        np.empty(belongs.shape[1] * 64, np.uint32),
        np.empty(len(belongs), np.float32),
        np.empty(2 * MOST_IN_TABLE, np.float32),
        np.empty(MOST_HOPEFULS, np.int64),
        np.empty(MOST_HOPEFULS, np.float32),
    )


class FScores(NamedTuple):
    """Everything that a cover's fitness for each consequent depends on."""

    belongs: Bits
    """The rows that belong to each consequent."""
    known: Bits
    """The rows that count for each consequent. It is empty if all rows count for all."""
    row_starts: Ints
    row_consequents: Ints
    sizes: Floats
    rates: Floats
    """The share of the rows that belong to each consequent."""
    prices: Floats
    """The hits that a condition costs."""
    beta_squared: np.float32
    min_precisions: Floats
    min_coverage: int
    by_likelihood: bool = False
    """Whether fitness is evidence, and not an F-score."""
    fineness_price: np.float32 = np.float32(0)
    sample_size: int = 128
    """How many rows with the label, and how many without, a local search looks at first."""

    @staticmethod
    def of(
        belongs: Bits, known: Bits, all_rows: Bits, prices: Floats, settings: Settings
    ) -> "FScores":
        sizes = bitsets.sizes(belongs)
        return FScores(
            belongs,
            known[:0] if (known == all_rows).all() else known,
            *by_row(belongs),
            sizes.astype(np.float32),
            (sizes / bitsets.sizes(known).clip(1)).astype(np.float32),
            (prices * settings.precision_fitness).astype(np.float32),
            np.float32(0.25 if settings.precision_fitness else 1),
            np.full(len(belongs), settings.min_precision, np.float32),
            settings.min_coverage,
        )

    def with_likelihood(self) -> "FScores":
        return self._replace(by_likelihood=True, fineness_price=FINENESS_EVIDENCE)

    @method
    def score(
        self, aim: Aim, cover: Bits, covered: int, length: int, barred: Flags, fitness: Floats
    ) -> None:
        count_hits(cover, covered, self, aim.rows, fitness)
        for c in range(len(fitness)):
            hits = fitness[c]
            if len(barred) and barred[c]:
                fitness[c] = 0
            elif hits > 0:
                judged = np.float32(judged_rows(cover, covered, c, self))
                terms = self.sizes[c], self.prices[c], self.rates[c], self.min_precisions[c]
                fitness[c] = max(_worth(hits, judged, length, terms, self), np.float32(0))

    @method
    def take_aim(self, aim: Aim, consequent: int, in_play: Bits) -> None:
        bitsets.assign(aim.wanted, self.belongs[consequent])
        aim.terms[0] = bitsets.count_both(aim.wanted, in_play)
        aim.terms[1] = self.prices[consequent]
        aim.terms[2] = aim.terms[0] / max(1, bitsets.count(in_play))
        aim.terms[3] = self.min_precisions[consequent]

    @method
    def widen_aim(self, aim: Aim, cover: Bits) -> None:
        """A search keeps to its consequent."""

    @method
    def sum_row(self, aim: Aim, row: int, weight: Any, sums: Floats) -> None:
        """A row's sums start as its hit and its count, which is all that is needed."""

    @method
    def sum_cover(self, aim: Aim, cover: Bits, sums: Floats) -> None:
        sums[HITS], sums[ROWS] = bitsets.count_both(cover, aim.wanted), bitsets.count(cover)

    @method
    def merit_of(self, terms: Floats, sums: Any, length: int) -> Any:
        return _worth(sums[HITS], sums[ROWS], length, terms, self)


def by_row(sets: Bits) -> tuple[Ints, Ints]:
    """List, row after row, the sets that each row is in."""
    n_rows = sets.shape[1] * 64
    rows = np.concatenate([np.flatnonzero(bitsets.unpack(own, n_rows)) for own in sets])
    order, listed = rows.argsort(kind="stable"), np.arange(len(sets), dtype=np.uint32)
    return rows[order].searchsorted(np.arange(n_rows + 1)), listed.repeat(bitsets.sizes(sets))[
        order
    ]


@inlined
def evidence(hits: Any, covered: Any, rate: Any) -> Any:
    """The log-likelihood ratio of some rows' own rate to the usual one, or 0 if it is no higher."""
    if hits <= rate * covered:
        return np.float32(0)
    one = np.float32(1)
    own = (hits + one) / (covered + np.float32(2))
    return hits * np.log(own / rate) + (covered - hits) * np.log((one - own) / (one - rate))


@inlined
def f_score(hits: Any, covered: Any, length: int, wanted: Any, price: Any, scoring: FScores) -> Any:
    return (
        (np.float32(1) + scoring.beta_squared)
        * (hits - price * np.float32(length))
        / (scoring.beta_squared * wanted + covered + np.float32(1e-9))
    )


@inlined
def _worth(hits: Any, covered: Any, length: int, terms: Any, scoring: FScores) -> Any:
    """The terms: the wanted rows, a condition's price, the usual rate and the least precision."""
    if scoring.by_likelihood:
        score = evidence(hits, covered, terms[2]) - CONDITION_EVIDENCE * np.float32(length)
    else:
        score = f_score(hits, covered, length, terms[0], terms[1], scoring)
    return if_precise(score, hits, covered, terms[3])


@inlined
def if_precise(score: Any, hits: Any, covered: Any, least: Any) -> Any:
    if least and hits < least * covered:
        # A steep slope, not a cliff, leads the search towards the precision that is demanded.
        shortfall = hits / (least * covered)
        score *= np.float32(0.5) * shortfall * shortfall * shortfall
    return score


@inlined
def judged_rows(cover: Bits, covered: int, consequent: int, scoring: FScores) -> int:
    """Count the covered rows of which it is known whether they belong to a consequent."""
    return bitsets.count_both(cover, scoring.known[consequent]) if len(scoring.known) else covered


@routine
def count_hits(cover: Bits, covered: int, scoring: FScores, rows: Ints, hits: Floats) -> None:
    """Count the covered rows that belong to each consequent, in whichever way is cheaper."""
    starts = scoring.row_starts
    cost_of_a_row = 12 + 3 * starts[-1] / (len(starts) - 1)
    if covered * cost_of_a_row < len(hits) * (len(cover) + 8):
        bitsets.fill(hits, 0)
        for k in range(bitsets.list_rows(cover, rows)):
            own = scoring.row_consequents[starts[rows[k]] : starts[rows[k] + 1]]
            for j in range(len(own)):
                hits[own[j]] += np.float32(1)
    else:
        for c in range(len(hits)):
            hits[c] = bitsets.count_both(cover, scoring.belongs[c])


@kernel
def score_covers(
    covers: Bits,
    lengths: Ints,
    barred: Flags,
    chosen: Ints,
    scoring: Any,
    fitness: Floats,
    part: int,
    n_parts: int,
) -> None:
    """Write the chosen covers' fitness for each consequent, by either kind of scoring.

    `barred` is covers x consequents, or has no columns if nothing is barred.
    """
    aim = new_aim(scoring.belongs)
    for job in range(part, len(chosen), n_parts):
        i = chosen[job]
        bitsets.fill(fitness[i], 0)
        covered = bitsets.count(covers[i])
        if covered >= scoring.min_coverage:
            scoring.score(aim, covers[i], covered, lengths[i], barred[i], fitness[i])
