"""Probes: guesses at an interaction, in rows where the best rules are still unsure.

Where no condition helps by itself, only a lucky guess of all but one of them leads on. A probe
adds a few coarse conditions to its *base*, which is a rule that is often wrong, or starts afresh
among the rows that no rule takes. A local search then looks for the missing condition.

The constants were chosen on the multiplexers and the parities.
"""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.genomes.common import SWITCH
from mlcore.evolution.lineage import probe_births
from mlcore.evolution.partition import partition
from mlcore.evolution.progress import LARGE_LABEL_CONDITIONS, blank_labels
from mlcore.evolution.proposers.local_search import Effort
from mlcore.evolution.proposers.proposal import Proposal, Turn
from mlcore.evolution.token_competition import unclaimed_rows
from mlcore.support.arrays import Bits, Flags, Ints

# Of the population, in a generation that has probes.
SHARE = 0.2
# Probes come at most in every second generation, so that children can build on what they found.
LEAST_GAP = 2
# With more features than this a lucky guess is rarer, and probes come less often.
FEW_FEATURES = 24
# Blank labels have no other hope. If a third of the entropy is blank, probes come at the full rate.
BLANK_WORTH = 3
# Each guess halves a probe's rows, and it guesses until about this many are left. With fewer, an
# interaction cannot be told from noise; with more, the probe seldom holds all its columns.
ROWS_LEFT = 48
# A genome has eight genes by default, and the search needs two of them.
MOST_GUESSES = 6
# One of these is taken off the number of guesses, since a faint interaction needs more rows.
FEWER_GUESSES = (0, 0, 1, 2)
# The missing condition, and one more try.
EFFORT = Effort(tries=2, chance_of_adding=1.0)


class _Plan(NamedTuple):
    """All have a value for each probe."""

    aims: Ints
    has_base: Flags
    bases: Ints
    """A rule of the last generation, or -1."""
    n_guesses: Ints
    in_play: Bits


def probes(turn: Turn, room: int) -> Proposal:
    editor = turn.genome_kind.editor
    count = int(SHARE * turn.subpopulations.total_size)
    if not (turn.task.parts.probes and editor and count and _are_due(turn)):
        return Proposal.nobody(turn)
    plan = _plan(turn, count)
    if plan is None:
        return Proposal.nobody(turn)
    genomes = turn.last.genomes[turn.last.first_individual[plan.bases]]
    births = probe_births(turn.generation, genomes, plan.has_base)
    genomes[~plan.has_base, :, SWITCH] = 0
    editor.add_guesses(genomes, plan.n_guesses, turn.random)
    turn.local_search.improve(genomes, plan.aims, plan.in_play, EFFORT, turn.random)
    return Proposal(genomes, births, n_searched=count)


def _are_due(turn: Turn) -> bool:
    entropy = turn.voting.entropy
    is_blank = blank_labels(turn.explained, entropy, turn.task.condition_nats)
    blank_share = entropy[is_blank].sum() / (entropy.sum() or 1)
    rate = min(1, FEW_FEATURES / turn.genome_kind.space.n_features + BLANK_WORTH * blank_share)
    return turn.generation % round(LEAST_GAP / rate) == 0


def _plan(turn: Turn, count: int) -> _Plan | None:
    """Draw for each probe a share of some label's rows, if any is unsure enough to hide a rule."""
    last, voting, condition_nats = turn.last, turn.voting, turn.task.condition_nats
    # A label's rows are split among shares, so one may be half the size of a large label.
    least_entropy = LARGE_LABEL_CONDITIONS * condition_nats / 2
    if voting.entropy.max() <= least_entropy:
        return None
    shares = partition(last, voting.tracked, voting.positives, voting.known, condition_nats)
    labels, owners = np.nonzero(shares.n_rows)
    n_rows = shares.n_rows[labels, owners]
    entropy = chance.entropy(shares.hits[labels, owners], n_rows)
    # A share with more rows, and more evenly split, gets more probes.
    odds = np.where(entropy > least_entropy, entropy**2 / n_rows, 0)
    if not odds.any():
        return None
    drawn = turn.random.choice(len(odds), count, p=odds / odds.sum())
    labels, owners, n_rows = labels[drawn], owners[drawn], n_rows[drawn]

    aims = voting.tracked[labels]
    has_base = owners < len(last.covers)
    # A probe is judged on the rows that no rule takes, and on those of its base.
    in_play = shares.left_over[labels]
    bases, their_aims = owners[has_base], aims[has_base]
    unclaimed = unclaimed_rows(last, bases, their_aims, turn.task.all_rows)
    in_play[has_base] |= unclaimed & last.covers[bases] & voting.known[their_aims]

    most_guesses = np.log2(n_rows / ROWS_LEFT).astype(int).clip(max=MOST_GUESSES)
    n_guesses = (most_guesses - turn.random.choice(FEWER_GUESSES, count)).clip(1)
    return _Plan(aims, has_base, np.where(has_base, owners, -1), n_guesses, in_play)
