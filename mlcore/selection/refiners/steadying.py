"""Steady rules for noisy labels.

Where many rules are about as good, each seed finds others. So a label's evolved rules are improved
by a thorough search, which also starts from nothing. Rules that it finds by itself are the same for
every seed, and are preferred unless the evolved ones are clearly better.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import HEAD, SWITCH
from mlcore.evolution.genomes.comparisons import genome
from mlcore.evolution.task import NOISE_SHARE, Task
from mlcore.features.comparisons import Comparisons
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, sizes
from mlcore.selection.pool import Pool
from mlcore.selection.refiners.greedy import (
    Climber,
    Terrain,
    costs_of,
    first_conditions,
)
from mlcore.selection.rule_path import Selection

MOST_FEATURES = 24
N_BARS, STRICTEST = 8, 0.7
HEAD_START = 5
"""By how many conditions' prices the evolved rules must be better."""
STEADIED_FOR = ("micro_f1", "macro_f1", "hamming")
"""The objectives under which a label's rules can be judged by themselves."""


class Steadied(NamedTuple):
    labels: list[int]
    genomes: Ints


def steady(
    chosen: Selection,
    pool: Pool,
    genomes: Ints,
    task: Task,
    own: Comparisons,
    allowed: Flags,
    kinds: Ints,
) -> Steadied:
    """Return the labels that have got new rules, and those. `allowed` is labels x kinds."""
    is_own = chosen.candidates < len(pool.covers)
    members, labels = chosen.candidates[is_own], chosen.labels[is_own]
    granted = task.guide.granted(task.label_rows)
    given = granted.copy()
    np.bitwise_or.at(given, labels, pool.covers[members])
    given[chosen.labels[~is_own]] = task.all_rows
    noise, bars = task.noise(given), _bars(task, given)
    is_noisy = noise > task.optimism(task.label_rows, task.known_rows)
    is_noisy[[*task.guide.promised, *chosen.labels[~is_own]]] = False
    steadied, rules = [], list[Ints]()
    for label in np.flatnonzero(is_noisy).tolist():
        in_play, evolved = task.known_rows[label] & ~granted[label], members[labels == label]
        literals = genome.expressed_literals(genomes[evolved], own.literal)
        terms = bars[label], noise[label], allowed[label, kinds]
        climber = _climber(task, label, in_play, own, genomes.shape[1], *terms)
        starts = [
            _implied(*rule, climber) for rule in zip(literals, pool.covers[evolved], strict=True)
        ]
        (worth, found), (by_itself, fresh) = climber.settled(starts), climber.settled([])
        as_evolved = climber.worth(given[label], literals)
        by_itself += HEAD_START * noise[label]
        if max(worth, by_itself) >= as_evolved:
            steadied.append(label)
            rules += fresh if by_itself >= worth else found
    return Steadied(steadied, _as_genomes(rules, genomes))


def at_other_bars(
    labels: Sequence[int], like: Ints, task: Task, own: Comparisons, allowed: Flags, kinds: Ints
) -> Ints:
    """Return stricter and broader rules for some labels than evolution had any use for."""
    granted, rules = task.guide.granted(task.label_rows), list[Ints]()
    deviation = np.sqrt(task.copies * sizes(task.label_rows)) / 2
    prices = np.maximum(task.optimism(task.label_rows, task.known_rows), NOISE_SHARE * deviation)
    for label in labels:
        in_play, rate = task.known_rows[label] & ~granted[label], task.frequencies[label]
        for bar in np.linspace(min(rate, STRICTEST) / 2, STRICTEST, N_BARS).tolist():
            terms = bar, prices[label], allowed[label, kinds]
            rules += _climber(task, label, in_play, own, like.shape[1], *terms).settled([])[1]
    return _as_genomes(rules, like)


def _climber(
    task: Task,
    label: int,
    in_play: Bits,
    own: Comparisons,
    n_genes: int,
    bar: float,
    price: float,
    allowed: Flags,
) -> Climber:
    every, wanted = np.arange(len(own.usual_bin)), task.label_rows[label]
    land = Terrain(own, costs_of(own), every, allowed, wanted, bar, price, task.guide.longest)
    telling = np.argsort(-first_conditions(in_play, land)[1], kind="stable")[:MOST_FEATURES]
    return Climber(land._replace(features=telling), in_play, n_genes)


def _bars(task: Task, given: Bits) -> Floats:
    """Return the precision at which giving a label to more rows begins to pay: half of the F1."""
    hits = sizes(given & task.label_rows)
    both = sizes(given & task.known_rows) + sizes(task.label_rows)
    if task.settings.objective == "macro_f1":
        return hits / both.clip(1)
    return np.full(
        len(hits), 0.5 if task.settings.objective == "hamming" else hits.sum() / max(1, both.sum())
    )


def _implied(literals: Ints, cover: Bits, climber: Climber) -> Ints:
    """Return as a plain list the literals that all of a rule's rows meet."""
    kept = [n for n in literals[literals >= 0] if not (cover & ~climber.cover(np.array([n]))).any()]
    return np.array(kept + [-1] * len(literals))[: len(literals)]


def _as_genomes(literals: list[Ints], like: Ints) -> Ints:
    rules = np.array(literals, int).reshape(-1, like.shape[1])
    genomes = np.zeros((len(rules), *like.shape[1:]), np.int32)
    head, tail = genome.head_and_tail(like.shape[2])
    genomes[:, :, head] = genome.GREATER
    genomes[:, :, SWITCH] = rules >= 0
    genomes[:, :, HEAD] = np.where(rules & 1, genome.LESS, genome.GREATER)
    genomes[:, :, tail.start] = rules.clip(0) >> 1
    return genomes
