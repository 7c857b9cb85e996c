"""A thorough search for one label's rules, in which nothing is left to chance.

A rule is a list of literals. It is worth its hits, less a `bar` for each row that it newly gives
the label to, and less a price for each condition, which is higher for a rough threshold.
"""

from typing import NamedTuple

import numpy as np

from mlcore.features.comparisons import MISSING, Comparisons, literal_rows
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, int64
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.support.checking_in import check_in

ROUGH_PRICE, COARSE = 0.4, 0.5
"""What a unit of roughness adds to a price, and the roughest cuts that are always tried."""
N_STARTS = 3
"""From how many first conditions a new rule is grown."""


class Terrain(NamedTuple):
    comparisons: Comparisons
    costs: Floats
    features: Ints
    """Those that are searched."""
    allowed: Flags
    """For each literal."""
    wanted: Bits
    bar: float
    price: float
    longest: int


@inlined
def _counts(rows: Bits, rest: Bits, wanted: Bits) -> tuple[int, int]:
    hits, covered = 0, 0
    for w in range(len(rest)):
        word = rows[w] & rest[w]
        hits, covered = hits + bitsets.popcount(word & wanted[w]), covered + bitsets.popcount(word)
    return hits, covered


def costs_of(own: Comparisons) -> Floats:
    """Return how many prices each terminal costs. A gap seldom means anything, so it is dear."""
    is_dear = (np.arange(len(own.test)) >= own.first_law) | (own.test == MISSING)
    return 1.0 + is_dear + ROUGH_PRICE * own.roughness


@routine
def _best_of(f: int, roughest: float, rest: Bits, land: Terrain, rate: float) -> tuple[float, int]:
    """Return a feature's best literal in some rows: by its worth, or given a rate, its excess."""
    own, best, best_literal = land.comparisons, -np.inf, -1
    divided, all_hits, all_rows = -1, 0, 0
    for terminal in range(own.first[f], own.first[f + 1]):
        if own.roughness[terminal] > roughest:
            continue
        if own.known_of[terminal] != divided:
            divided = own.known_of[terminal]
            all_hits, all_rows = _counts(own.known[divided], rest, land.wanted)
        hits, rows = _counts(own.holds[terminal], rest, land.wanted)
        for literal in range(2 * terminal, 2 * terminal + 2):
            worth = hits - land.bar * rows - land.price * land.costs[terminal]
            if rate >= 0:
                worth = (hits - rate * rows) / np.sqrt(rows + 1)
            if worth > best and land.allowed[literal]:
                best, best_literal = worth, literal
            hits, rows = all_hits - hits, all_rows - rows
    return best, best_literal


@routine
def _without(
    rule: Ints, place: int, in_play: Bits, land: Terrain, rest: Bits, spare: Bits
) -> float:
    """Write the rows of all the other literals to `rest`, and return what those cost."""
    bitsets.assign(rest, in_play)
    spent = 0.0
    for other in range(len(rule)):
        if other != place and rule[other] >= 0:
            literal_rows(land.comparisons, rule[other], spare)
            bitsets.intersect(rest, spare)
            spent += land.price * land.costs[rule[other] >> 1]
    return spent


@kernel
def climb(rule: Ints, in_play: Bits, land: Terrain) -> float:
    """Change, add or drop the literal that gains most, while any does. -1 is a free place."""
    own, rest, spare = land.comparisons, np.empty_like(in_play), np.empty_like(in_play)
    spent = _without(rule, int64(-1), in_play, land, rest, spare)
    hits, rows = _counts(rest, rest, land.wanted)
    worth, changed = hits - land.bar * rows - spent, -1
    while True:
        best_place, best_literal, length, has_added = -1, -1, 0, False
        for literal in rule:
            length += (literal >= 0) + (literal >> 1 >= own.first_law)
        for place in range(len(rule)):
            old = rule[place]
            if (old < 0 and has_added) or (old >= 0 and place == changed):
                continue
            has_added |= old < 0
            spent = _without(rule, place, in_play, land, rest, spare)
            hits, rows = _counts(rest, rest, land.wanted)
            best, new = hits - land.bar * rows, -1
            room = land.longest - length + (old >= 0) + (old >> 1 >= own.first_law)
            most, most_hopeful = -np.inf, -1
            for f in land.features:
                if room > (own.first[f] >= own.first_law):
                    is_own = old >= 0 and f == own.feature[old >> 1]
                    found, literal = _best_of(f, np.inf if is_own else COARSE, rest, land, -1.0)
                    best, new = (found, literal) if found > best else (best, new)
                    if found > most and not is_own:
                        most, most_hopeful = found, f
            if most_hopeful >= 0:
                found, literal = _best_of(most_hopeful, np.inf, rest, land, -1.0)
                best, new = (found, literal) if found > best else (best, new)
            if best - spent > worth + 1e-6:
                worth, best_place, best_literal = best - spent, place, new
        if best_place < 0:
            return worth
        rule[best_place], changed = best_literal, best_place


@kernel
def first_conditions(in_play: Bits, land: Terrain) -> tuple[Ints, Ints]:
    """Return each feature's literal that has the surest excess of hits, with that excess."""
    hits, rows = _counts(in_play, in_play, land.wanted)
    literals, excesses = np.empty(len(land.features), np.int64), np.empty(len(land.features))
    for place in range(len(literals)):
        excesses[place], literals[place] = _best_of(
            land.features[place], COARSE, in_play, land, hits / max(rows, 1)
        )
    return literals, excesses


class Climber:
    """Improves a set of rules, each a row of `n_places` literals."""

    def __init__(self, land: Terrain, in_play: Bits, n_places: int) -> None:
        self._land, self._in_play, self._n_places = land, in_play, n_places

    def cover(self, rule: Ints) -> Bits:
        own, literals = self._land.comparisons, rule[rule >= 0]
        flips = own.known[own.known_of[literals >> 1]] * (literals[:, None] & 1).astype(np.uint64)
        return own.known[0] & np.bitwise_and.reduce(own.holds[literals >> 1] ^ flips)

    def worth(self, given: Bits, literals: Ints) -> float:
        land = self._land
        costs = land.costs[literals[literals >= 0] >> 1].sum()
        hits, rows = bitsets.sizes(np.array([given & land.wanted, given]) & self._in_play)
        return float(hits - land.bar * rows - land.price * costs)

    def settled(self, start: list[Ints]) -> tuple[float, list[Ints]]:
        """Climb with each rule in the rows that the others leave, and add new ones that pay."""
        rules, best = [(rule.copy(), self.cover(rule)) for rule in start], -np.inf
        while True:
            for _ in range(len(rules)):
                rule, _ = rules.pop(0)
                if climb(rule, self._left(rules), self._land) > 0:
                    rules.append((rule, self.cover(rule)))
            while (new := self._grown(self._left(rules))) is not None:
                rules.append((new, self.cover(new)))
            literals = np.array([rule for rule, _ in rules], np.int64)
            if (worth := self.worth(~self._left(rules), literals)) <= best + 1e-6:
                return worth, [rule for rule, _ in rules]
            best = worth

    def _left(self, rules: list[tuple[Ints, Bits]]) -> Bits:
        left = self._in_play.copy()
        for _, cover in rules:
            left &= ~cover
        return left

    def _grown(self, in_play: Bits) -> Ints | None:
        check_in()
        literals, excesses = first_conditions(in_play, self._land)
        starts = literals[np.argsort(-excesses, kind="stable")[:N_STARTS]]
        rules = np.full((len(starts), self._n_places), -1)
        rules[:, 0] = starts
        worths = [climb(rule, in_play, self._land) for rule in rules]
        return rules[np.argmax(worths)] if max(worths, default=0) > 0 else None
