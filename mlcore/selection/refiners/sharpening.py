"""Exact thresholds: moving those of chosen rules to where the real values part best.

The search knows only some cuts of each column. Here a threshold may move to anywhere among the
neighbouring cuts, if the label changes so sharply there that it cannot be chance.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlcore.chance import doubt
from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.genomes.common import SWITCH, karva
from mlcore.evolution.genomes.comparisons import genome
from mlcore.features.comparisons import ABOVE, Comparisons, Vocabulary, movable, own_literals
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack, sizes, unpack
from mlcore.support.checking_in import check_in

MOST_ROUNDS = 3
REACH = 3
"""How many cuts away a threshold may move."""
LEAST_GAIN, CHANCE = 2.5, 1.0
"""The nats that a move must gain: some, and more for the root of the doubt that it leaves."""
LEAST_PRECISION = 0.5
"""A rule that is mostly wrong has no sharp edge."""


class Sharpened(NamedTuple):
    vocabulary: Vocabulary
    """It has the new thresholds as further terminals, and serves only for decoding."""
    places: Ints
    """Which of the rules changed."""
    genomes: Ints
    covers: Bits


def sharpen(
    genomes: Ints,
    wanted: Bits,
    in_play: Bits,
    table: EncodedFeatures,
    vocabulary: Vocabulary,
    comparisons: Comparisons,
) -> Sharpened:
    """Move each rule's thresholds, so that it parts its wanted rows from the others in play."""
    places, changed, covers, moves = [], [], [], list[tuple[int, float, float]]()
    can_move = movable(comparisons)
    for place, own in enumerate(genomes):
        check_in()
        rule = _Rule(own, comparisons, table, vocabulary)
        slots = [slot for slot, terminal in enumerate(rule.terminals) if can_move[terminal]]
        for _ in range(MOST_ROUNDS):
            if not sum(rule.move(slot, wanted[place], in_play[place]) for slot in slots):
                break
        if rule.cuts:
            new = own.copy()
            for slot, cut in rule.cuts.items():
                new[rule.sites[slot]] = len(vocabulary.literal) + len(moves)
                moves.append((vocabulary.column[rule.terminals[slot]], *cut))
            places.append(place)
            changed.append(new)
            covers.append(rule.cover())
    return Sharpened(
        vocabulary.with_cuts(moves), np.array(places, int), np.array(changed), np.array(covers)
    )


class _Rule:
    """A genome in which each expressed terminal has a *slot*, with rows that can be replaced."""

    def __init__(
        self, genes: Ints, comparisons: Comparisons, table: EncodedFeatures, vocabulary: Vocabulary
    ) -> None:
        self._comparisons, self._table, self._vocabulary = comparisons, table, vocabulary
        self.sites = list(_expressed_sites(genes))
        self.terminals = [comparisons.literal[genes[site], 0] // 2 for site in self.sites]
        self.cuts: dict[int, tuple[float, float]] = {}
        """For a slot that has moved, the values on either side of its threshold."""
        self._genomes = genes[None].copy()
        for slot, site in enumerate(self.sites):
            self._genomes[0][site] = slot
        self._slots = comparisons._replace(
            holds=comparisons.holds[self.terminals],
            known_of=comparisons.known_of[self.terminals],
            literal=own_literals(np.arange(len(self.sites))),
        )

    def cover(self) -> Bits:
        covers, first = np.empty_like(self._slots.known[:1]), np.zeros(1, np.int64)
        genome.express(self._genomes, first, self._slots, covers, first.copy(), 0, 1)
        return covers[0]

    def move(self, slot: int, wanted: Bits, in_play: Bits) -> bool:
        """Move one threshold if that pays, and say if it did."""
        terminal, holds = self.terminals[slot], self._slots.holds
        now, above = self.cover(), holds[slot].copy()
        n_covered, n_hits = sizes(np.array([now, now & wanted]) & in_play)
        if n_hits < LEAST_PRECISION * n_covered:
            return False
        ends = []
        for rows in self._reach(terminal):
            holds[slot] = rows
            ends.append(self.cover())
        holds[slot], (lowest, highest) = above, ends
        sets = np.array([lowest & highest, ~(lowest | highest), now, ~now]) & in_play
        inside, outside, *as_now = np.array([sizes(sets & wanted), sizes(sets)]).T
        at_stake, is_wanted = unpack(
            np.array([(lowest ^ highest) & in_play, wanted]), self._table.matrix.shape[0]
        )
        values = self._table.values(self._vocabulary.column[terminal])
        beyond = (outside, inside) if (lowest & ~highest).any() else (inside, outside)
        before = float(sum(doubt(*counts) for counts in as_now))
        cut = _best_cut(values[at_stake], is_wanted[at_stake], beyond, before)
        if cut:
            self.cuts[slot], holds[slot] = cut, pack(values[None] > cut[0])[0]
        return bool(cut)

    def _reach(self, terminal: int) -> tuple[Bits, Bits]:
        """Return the rows above the lowest threshold within reach, and above the highest."""
        own = self._comparisons
        first, stop = own.first[own.feature[terminal] :][:2]
        low, high, known = terminal - REACH, terminal + REACH, own.known[own.known_of[terminal]]
        is_cut = high < stop and own.test[high] == ABOVE
        return own.holds[low] if low >= first else known, own.holds[high] if is_cut else 0 * known


def _expressed_sites(genes: Ints) -> Iterator[tuple[int, int]]:
    head, tail = genome.head_and_tail(genes.shape[1])
    for g in np.flatnonzero(genes[:, SWITCH]).tolist():
        nodes = karva(genes[g, head].tolist(), genome.ARITY.__getitem__)
        yield from ((g, tail.start + n) for n in range(sum(not below for below in nodes)))


def _best_cut(
    values: Floats, wanted: Flags, beyond: tuple[Ints, Ints], before: float
) -> tuple[float, float] | None:
    """Return the values on either side of the cut that leaves least doubt, if it is sure to help.

    `beyond` counts the hits and rows that go with the lowest values, and with the highest.
    """
    order = np.argsort(values)
    values, places = values[order], np.flatnonzero(np.diff(values[order]))
    if not len(places):
        return None
    below = np.array([wanted[order].cumsum()[places], places + 1])
    above = np.array([[wanted.sum()], [len(wanted)]]) - below
    doubts = doubt(*(below + beyond[0][:, None])) + doubt(*(above + beyond[1][:, None]))
    best = doubts.argmin()
    blur = (doubt(*below[:, best]) + doubt(*above[:, best])).clip(0)
    is_sure = before - doubts[best] > LEAST_GAIN + CHANCE * np.sqrt(blur)
    return (values[places[best]], values[places[best] + 1]) if is_sure else None
