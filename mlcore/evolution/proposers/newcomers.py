"""Newcomers: random individuals, each improved for one consequent by a local search."""

import numpy as np

from mlcore.evolution.lineage import CHANGES, SEARCHED, random_births
from mlcore.evolution.proposers.local_search import Effort
from mlcore.evolution.proposers.proposal import Proposal, SearchRequest, Turn
from mlcore.kernels.rng import kernel_seed
from mlcore.support.arrays import Ints

# Of the population. Each costs a local search, and takes the place of a child.
SHARE = 0.1
# Where there are hundreds of labels, each still needs a few newcomers in a run. So there is one
# for every so many labels, up to half of the population.
LABELS_PER_NEWCOMER = 3
# Enough tries to replace a random condition or two, and to add a few.
EFFORT = Effort(tries=5, chance_of_adding=0.4, is_random_start=True)

_GOLDEN_RATIO = 0.6180339887498949


def newcomers(turn: Turn, room: int) -> Proposal:
    settings, genome_kind = turn.task.settings, turn.genome_kind
    count = _count(turn) if settings.newcomers else 0
    genomes = genome_kind.random(count, settings.short_rules, kernel_seed(turn.random))
    births = random_births(turn.generation, count, genome_kind.shape)
    aims = _aims(turn, count)
    search = None
    if settings.local_search:
        births[:, CHANGES] |= SEARCHED
        search = SearchRequest(aims, EFFORT, parent_rules=None, births_if_changed=births)
    return Proposal(genomes, births, n_searched=count, search=search, aims=aims)


def _count(turn: Turn) -> int:
    size = turn.subpopulations.total_size
    wanted = max(size * SHARE, turn.task.n_labels / LABELS_PER_NEWCOMER)
    return turn.subpopulations.rounded_up(int(min(wanted, size / 2)))


def _aims(turn: Turn, count: int) -> Ints:
    """Return a consequent for each newcomer, in proportion to the voting's shares."""
    if turn.subpopulations.n > 1:
        return np.arange(count) % turn.subpopulations.n
    # Multiples of the golden ratio spread evenly, so every consequent gets its turn sooner than
    # it would by chance.
    serial_numbers = turn.generation * count + np.arange(count)
    fractions = serial_numbers * _GOLDEN_RATIO % 1
    bounds = turn.voting.newcomer_shares.cumsum()
    return bounds.searchsorted(fractions * bounds[-1])
