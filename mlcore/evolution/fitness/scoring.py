"""The two kinds of fitness, and scoring covers by either.

`HitScoring` is for rules that give labels by themselves, and `Gradients` for rules that give
points. Each is a tuple of arrays with the same compiled methods, so one kernel serves both:

    score       a cover's fitness for every consequent
    take_aim    prepare an `Aim` for a local search for one consequent
    widen_aim   let that search also serve other labels
    sum_row     one row's lanes, which the search adds up in bins
    sum_cover   the lanes of a whole cover
    merit       the fitness for the aim, from such lanes, or 0 if it cannot reach `to_beat`
"""

import numpy as np

from mlcore.evolution.fitness.aim import new_aim
from mlcore.evolution.fitness.gradients import Gradients
from mlcore.evolution.fitness.hits import HitScoring
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import kernel
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Flags, Floats, Ints

Scoring = HitScoring | Gradients


def score_covers(
    covers: Bits, lengths: Ints, scoring: Scoring, workers: Workers, forbidden: Flags | None = None
) -> Floats:
    """Return each rule's fitness for each consequent. Shape (n_rules, n_consequents).

    It is 0 where `forbidden`, which has that shape too, or no columns.
    """
    if forbidden is None:
        forbidden = np.zeros((len(covers), 0), bool)
    fitness = np.zeros((len(covers), len(scoring.positives)), np.float32)
    workers.run(_score_covers, covers, lengths, forbidden, scoring, fitness, n_rules=len(covers))
    return fitness


def keep_only(consequents: Ints | None, fitness: Floats) -> Floats:
    """Leave each rule its fitness for just one consequent, if `consequents` names one for each."""
    if consequents is None:
        return fitness
    return fitness * (consequents[:, None] == np.arange(fitness.shape[1]))


@kernel
def _score_covers(
    covers: Bits,
    lengths: Ints,
    forbidden: Flags,
    scoring: Scoring,
    fitness: Floats,
    part: int,
    n_parts: int,
) -> None:
    aim = new_aim(scoring.positives)
    for rule in range(part, len(covers), n_parts):
        n_covered = bitsets.count(covers[rule])
        if n_covered >= scoring.min_coverage:
            scoring.score(
                aim, covers[rule], n_covered, lengths[rule], forbidden[rule], fitness[rule]
            )
