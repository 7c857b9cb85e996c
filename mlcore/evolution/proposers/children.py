"""Children: parents are picked by tournament, and their copies crossed, mutated and transposed."""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import Rates
from mlcore.evolution.lineage import CHANGES, SEARCHED, child_births
from mlcore.evolution.population import Population
from mlcore.evolution.proposers.local_search import Effort
from mlcore.evolution.proposers.proposal import Proposal, SearchRequest, Turn
from mlcore.evolution.token_competition import remove_claimed
from mlcore.evolution.tournament import pick_parents
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import kernel
from mlcore.kernels.rng import kernel_seed
from mlcore.support.arrays import Bits, Floats, Ints

# The children that get a local search, as a share of the population. Each search costs as much as
# scoring twenty children.
SEARCHED_SHARE = 0.05
# A child is near a good rule already. It mostly begins by adding a condition, since breeding
# seldom finds a useful one.
EFFORT = Effort(tries=2, chance_of_adding=0.8)
# Small enough that plain fitness decides only among consequents for which a rule won nothing.
_TIE_BREAK = 1e-9


class _Litter(NamedTuple):
    genomes: Ints
    parents: Ints
    """Each child's first parent, as an individual of the last generation."""
    births: Ints

    def only(self, chosen: Ints | slice) -> "_Litter":
        return _Litter(self.genomes[chosen], self.parents[chosen], self.births[chosen])


def children(turn: Turn, room: int) -> Proposal:
    subpopulations = turn.subpopulations
    litters = [
        _litter(turn, turn.alive[subpopulation :: subpopulations.n], room // subpopulations.n)
        for subpopulation in range(subpopulations.n)
    ]
    litter = _interleaved(litters)

    n_searched, search = 0, None
    if turn.task.settings.local_search:
        wanted = subpopulations.rounded_up(int(subpopulations.total_size * SEARCHED_SHARE))
        n_searched = min(wanted, len(litter.genomes))
        if turn.task.parts.novel_children and n_searched:
            litter = _most_novel_first(turn, litter, n_searched // 2)
        search = _search_request(turn, litter.only(slice(n_searched)))

    # A child that says just what its parent says is the same rule, and keeps that rule's birth.
    is_unchanged = litter.births[:, CHANGES] == 0
    litter.births[is_unchanged] = turn.last_births[litter.parents[is_unchanged]]
    return Proposal(litter.genomes, litter.births, n_searched=n_searched, search=search)


def _litter(turn: Turn, eligible: Ints, count: int) -> _Litter:
    """Breed so many children from some individuals of the last generation."""
    settings, last, random = turn.task.settings, turn.last, turn.random
    picked, streams = pick_parents(
        turn.standing[eligible], count, settings.tournament_size, kernel_seed(random)
    )
    parents = eligible[picked]
    if turn.task.parts.mating_by_consequent:
        # Rules for one consequent have more to offer each other.
        consequents = last.corrected.argmax(axis=0)[last.rule_of[parents]]
        pairs = parents[np.argsort(consequents, kind="stable")].reshape(-1, 2)
        parents = pairs[random.permutation(len(pairs))].ravel()
    parent_genomes = last.genomes[parents]
    genomes = parent_genomes.copy()
    changes = turn.genome_kind.vary(genomes, streams, Rates.of(settings), settings.short_rules)
    births = child_births(turn.generation, changes, parent_genomes)
    return _Litter(genomes, parents, births).only(slice(count))


def _interleaved(litters: list[_Litter]) -> _Litter:
    """Put child i of each subpopulation side by side, so that each stays in its own."""
    if len(litters) == 1:
        return litters[0]
    return _Litter._make(
        np.stack(arrays, axis=1).reshape(-1, *arrays[0].shape[1:])
        for arrays in zip(*litters, strict=True)
    )


def _most_novel_first(turn: Turn, litter: _Litter, count: int) -> _Litter:
    """Put first so many children that stray furthest from a fit parent into unclaimed rows.

    They are often one condition short of a rule for those rows, which a search then adds.
    """
    subpopulations = turn.subpopulations
    covers, _ = turn.genome_kind.express(litter.genomes)
    novelty = _novelty(covers, turn.last, turn.last.rule_of[litter.parents])
    whole_rounds = count - count % subpopulations.n
    is_novel = np.zeros(len(covers))
    is_novel[subpopulations.ranked(novelty)[:whole_rounds]] = 1
    return litter.only(subpopulations.ranked(is_novel))


@kernel
def _novelty(covers: Bits, last: Population, parent_rules: Ints) -> Floats:
    """Return each child's share of unclaimed rows that its parent lacks, × √(parent's fitness)."""
    novelty = np.zeros(len(covers), np.float32)
    new_rows = np.empty(covers.shape[1], np.uint64)
    for child in range(len(covers)):
        parent = parent_rules[child]
        bitsets.assign(new_rows, covers[child])
        bitsets.subtract(new_rows, last.covers[parent])
        if not bitsets.count(new_rows):
            continue
        consequent = 0
        for other in range(len(last.corrected)):
            if last.corrected[other, parent] > last.corrected[consequent, parent]:
                consequent = other
        remove_claimed(last, parent, consequent, new_rows)
        larger_cover = max(bitsets.count(covers[child]), bitsets.count(last.covers[parent]))
        share = bitsets.count(new_rows) / larger_cover
        novelty[child] = share * np.sqrt(last.fitness[parent, consequent])
    return novelty


def _search_request(turn: Turn, litter: _Litter) -> SearchRequest:
    """Ask to improve each child for the consequent that its parent did best for."""
    last = turn.last
    parent_rules = last.rule_of[litter.parents]
    aims = turn.subpopulations.only_consequents(last.signatures[parent_rules])
    if aims is None:
        merit = last.corrected[:, parent_rules] + _TIE_BREAK * last.fitness[parent_rules].T
        aims = merit.argmax(axis=0)
    births = litter.births.copy()
    births[:, CHANGES] |= SEARCHED
    return SearchRequest(aims, EFFORT, parent_rules, births_if_changed=births)
