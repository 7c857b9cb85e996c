"""Probes: guesses at an interaction, in rows that the best rules leave in doubt.

Where no condition helps by itself, only a lucky guess of all but one of them leads on. A probe
adds a few coarse conditions to a rule that is often wrong, or starts afresh among the rows that no
rule holds. A search then looks for the missing condition.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlcore.chance import doubt
from mlcore.evolution.population import Population
from mlcore.evolution.progress import ROOM, divide
from mlcore.evolution.token_competition import unclaimed_rows
from mlcore.evolution.voting.kinds import Voting
from mlcore.kernels.bitsets import Bits, Ints

LEAST_ROWS, MOST_GUESSES, FEWER = 48, 6, (0, 0, 1, 2)
"""More guesses hold the right ones more often. So a probe makes nearly as many as leave it rows."""
AFRESH = -1


class Probes(NamedTuple):
    aims: Ints
    bases: Ints
    """The distinct rule that each adds to, or `AFRESH`."""
    n_guesses: Ints
    in_play: Bits


def plan_probes(
    count: int, last: Population, voting: Voting, naming: float, random: Generator
) -> Probes | None:
    """A part with more rows, and more evenly split, gets more probes. A small one gets none."""
    least = ROOM * naming / 2
    if voting.uncertainty.max() <= least:
        return None
    parts = divide(last, voting.measured, voting.scoring.belongs, voting.known, naming)
    used = np.flatnonzero(parts.n_rows)
    n_rows = parts.n_rows.flat[used]
    doubts = doubt(parts.hits.flat[used], n_rows)
    if not (odds := (doubts > least) * doubts**2 / n_rows).any():
        return None
    drawn = random.choice(used, count, p=odds / odds.sum())
    places, bases = np.unravel_index(drawn, parts.n_rows.shape)
    aims, in_play = voting.measured[places], parts.left[places]
    most = np.log2(parts.n_rows[places, bases] / LEAST_ROWS).astype(int).clip(max=MOST_GUESSES)
    has_base = bases < len(last.covers)
    own, their_aims = bases[has_base], aims[has_base]
    held = unclaimed_rows(last, own, their_aims, ~np.zeros(in_play.shape[1], np.uint64))
    in_play[has_base] |= held & last.covers[own] & voting.known[their_aims]
    n_guesses = (most - random.choice(FEWER, len(aims))).clip(1)
    return Probes(aims, np.where(has_base, bases, AFRESH), n_guesses, in_play)
