"""Making a generation's genomes: survivors, newcomers and children."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mlcore.evolution.genomes.common import SWITCH, Goals, Limits, Rates, pick_parents
from mlcore.evolution.genomes.comparisons.operators import guess
from mlcore.evolution.genomes.kinds import Genomes
from mlcore.evolution.guidance.forbidden import Bars, barred_consequents
from mlcore.evolution.lineage import CHANGES, SEARCHED, bred_births, new_births, probe_births
from mlcore.evolution.population import Population
from mlcore.evolution.progress import blank_labels
from mlcore.evolution.proposers.probes import AFRESH, plan_probes
from mlcore.evolution.state import State
from mlcore.evolution.task import Task
from mlcore.evolution.token_competition import novelty
from mlcore.evolution.voting.kinds import Voting
from mlcore.kernels.bitsets import Bits, Floats, Ints

NEWCOMER_SHARE, SEARCHED_SHARE = 0.1, 0.05
"""Shares of the population: made anew in each generation, and children that search."""
NEWCOMER_TRIES, CHILD_TRIES = 5, 2
CHILD_ADDS = 0.8
"""The chance that a child's search begins by adding a condition, since breeding seldom does."""
PROBE_SHARE, PROBE_GAP = 0.2, 2
"""The share of the population that probes, and at most in every how many generations."""
FEW_FEATURES, BLANK_WORTH = 24, 3
"""Probes come less often with more features than this, unless many labels are blank."""
SEARCH_WORK = 20
"""A search around one genome takes about as long as scoring this many rules."""
LEAST_FOR_A_LABEL = 10
"""The size of a label's own population, however many labels share `population_size`."""

_GOLDEN = 0.6180339887498949


class Brood(NamedTuple):
    """Any survivors come first, then newcomers, probes, children that searched, and the rest."""

    genomes: Ints
    births: Ints
    aims: Ints
    """The consequent that each newcomer was aimed at."""
    searched: slice
    """The newcomers, the probes and the children that searched."""


class Breeder:
    """Breeds under one task's settings.

    Where each of n labels has a population of its own, individual i is at home in the one numbered
    i % n, and so is its signature. One shared population is the case n = 1.
    """

    def __init__(self, kind: Genomes, task: Task, voting: Voting, bars: Bars) -> None:
        self._kind, self._task, self._voting, self._bars = kind, task, voting, bars
        self._barred_kinds = barred_consequents(bars.by_kind, voting.sides).T
        self._width = kind.search_width(len(task.label_rows))
        self.n_homes, self._size = 1, task.settings.population_size
        if task.settings.populations == "per_label":
            self.n_homes = len(voting.scoring.belongs)
            self._size = self.n_homes * max(self._size // self.n_homes, LEAST_FOR_A_LABEL)

    def first(self, random: Generator) -> Brood:
        genomes = self._random_genomes(self._size, random)
        return Brood(genomes, new_births(0, genomes), np.empty(0, np.int64), slice(0))

    def next(self, last: Population, state: State, random: Generator) -> Brood:
        births, memory, generation = state.births, state.memory, len(state.history)
        settings, size, n = self._task.settings, self._size, self.n_homes
        # Where there are hundreds of labels, each still needs a few newcomers in a run.
        n_new = int(min(max(size * NEWCOMER_SHARE, len(self._task.label_rows) / 3), size / 2))
        n_new, n_searched = (-(-count // n) * n for count in (n_new, int(size * SEARCHED_SHARE)))
        new = self._random_genomes(n_new * settings.newcomers, random)
        aims = self._aims(len(new), generation)
        probes, probed = self._probes(last, state, random)
        standing = self._standing(last)
        alive = self._ranked(standing)[:size] if settings.survival else np.arange(len(standing))
        children, parents, born = self._children(
            last, alive, standing, len(new) + len(probes), generation, random
        )
        n_searched = min(n_searched * settings.local_search, len(children))
        if settings.survival and n_searched:
            order = self._novel_first(children, last, parents, n_searched // 2 // n * n)
            children, parents, born = children[order], parents[order], born[order]
        if settings.local_search:
            unsearched, own = children[:n_searched].copy(), last.phenotype[parents[:n_searched]]
            self._search(new, aims, children[:n_searched], last, own, memory, random)
            is_changed = (unsearched != children[:n_searched]).any(axis=(1, 2))
            born[:n_searched, CHANGES] |= SEARCHED * is_changed
        copies = born[:, CHANGES] == 0
        born[copies] = births[parents[copies]]
        arrived = new_births(generation, new)
        arrived[:, CHANGES] |= SEARCHED * settings.local_search
        old = alive[: len(alive) * settings.survival]
        return Brood(
            np.concatenate([last.genomes[old], new, probes, children]),
            np.concatenate([births[old], arrived, probed, born]),
            aims,
            slice(len(old), len(old) + len(new) + len(probes) + n_searched),
        )

    def express(self, genomes: Ints, chosen: Ints | None = None) -> tuple[Bits, Ints]:
        """Return covers and numbers of conditions. Only those of the chosen are filled in."""
        covers = np.empty((len(genomes), len(self._task.all_rows)), np.uint64)
        lengths, kind = np.empty(len(genomes), np.int64), self._kind
        chosen = np.arange(len(genomes)) if chosen is None else chosen
        self._task.workers.run(
            kind.express, genomes, chosen, kind.terminals, covers, lengths, n_rules=len(chosen)
        )
        return covers, lengths

    def _ranked(self, values: Floats) -> Ints:
        """Order the individuals of each home from the highest value down, keeping them at home."""
        n = self.n_homes
        return (
            np.argsort(-values.reshape(-1, n), axis=0, kind="stable") * n + np.arange(n)
        ).ravel()

    def _standing(self, last: Population) -> Floats:
        """Return the fitness that selection goes by. A later copy of a rule wins no tokens."""
        settings = self._task.settings
        own = last.corrected.max(axis=0) if settings.token_competition else last.fitness.max(axis=1)
        if not (settings.token_competition or settings.survival):
            return own[last.phenotype]
        standing = np.zeros(len(last.genomes), np.float32)
        standing[last.first] = own
        return standing

    def _children(
        self,
        last: Population,
        alive: Ints,
        standing: Floats,
        n_new: int,
        generation: int,
        random: Generator,
    ) -> tuple[Ints, Ints, Ints]:
        """Return children, each of parents from its own home, their first parents and births."""
        settings, kind, n = self._task.settings, self._kind, self.n_homes
        rates = Rates(*(getattr(settings, f"{name}_rate") for name in Rates._fields))
        count, homes = (self._size - n_new) // n, []
        for home in range(n):
            own = alive[home::n]
            picked, streams = pick_parents(
                standing[own], count, settings.tournament_size, _seed(random)
            )
            parents = own[picked]
            if settings.survival:  # Rules for one consequent have more to offer each other.
                niches = last.corrected.argmax(axis=0)[last.phenotype[parents]]
                pairs = parents[np.argsort(niches, kind="stable")].reshape(-1, 2)
                parents = random.permutation(pairs).ravel()
            children = last.genomes[parents]
            changes = kind.vary(children, streams, rates, kind.terminals, settings.short_rules)
            homes.append(
                (children, parents, bred_births(generation, changes, last.genomes[parents]))
            )
        children, parents, births = (
            np.stack(parts, axis=1)[:count].reshape(-1, *parts[0].shape[1:])
            for parts in zip(*homes, strict=True)
        )
        return children, parents, births

    def _novel_first(self, children: Ints, last: Population, parents: Ints, count: int) -> Ints:
        """Put first the children that stray furthest from a fit parent into unclaimed rows.

        They are often one condition short of a rule for those rows, which a search then adds.
        """
        promise = novelty(self.express(children)[0], last, last.phenotype[parents])
        is_novel = np.zeros(len(children))
        is_novel[self._ranked(promise)[:count]] = 1
        return self._ranked(is_novel)

    def _random_genomes(self, count: int, random: Generator) -> Ints:
        genomes, kind = np.empty((count, *self._kind.shape), np.int32), self._kind
        kind.randomise(genomes, kind.terminals, self._task.settings.short_rules, _seed(random))
        return genomes

    def _aims(self, count: int, generation: int) -> Ints:
        if self.n_homes > 1:
            return np.arange(count) % self.n_homes
        # Multiples of the golden ratio give every consequent its turn sooner than chance would.
        turns = (generation * count + np.arange(count)) * _GOLDEN % 1
        shares = self._voting.needs.cumsum()
        return shares.searchsorted(turns * shares[-1])

    def _probes(self, last: Population, state: State, random: Generator) -> tuple[Ints, Ints]:
        """Return probes and their births. The more features there are, the rarer is a lucky one."""
        voting, kind, task = self._voting, self._kind, self._task
        settings, whole = task.settings, voting.uncertainty
        blank = whole[blank_labels(state.explained, whole, task.naming)].sum() / (whole.sum() or 1)
        worth = min(1, FEW_FEATURES / len(kind.comparisons.usual_bin) + BLANK_WORTH * blank)
        is_due = len(state.history) % round(PROBE_GAP / worth) == 0
        count = int(PROBE_SHARE * self._size) * (settings.probes and is_due)
        if not (count and (plan := plan_probes(count, last, voting, task.naming, random))):
            return last.genomes[:0], state.births[:0]
        genomes, is_fresh = last.genomes[last.first[plan.bases]], plan.bases == AFRESH
        births = probe_births(state.generation + 1, genomes, is_fresh)
        genomes[is_fresh, :, SWITCH] = 0
        guess(genomes, plan.n_guesses, kind.comparisons, random)
        goals = self._goals(plan.aims, plan.in_play, CHILD_TRIES, adding=1.0)
        self._improve(genomes, goals, voting.scoring, random)
        return genomes, births

    def _search(
        self,
        new: Ints,
        aims: Ints,
        children: Ints,
        last: Population,
        parents: Ints,
        memory: Any,
        random: Generator,
    ) -> None:
        """Improve the newcomers for their aims, and then children for what their parents won."""
        voting = self._voting
        inherited = (last.corrected[:, parents] + 1e-9 * last.fitness[parents].T).argmax(axis=0)
        if self.n_homes > 1:
            inherited = last.signatures[parents] % self.n_homes
        in_play = voting.rows_in_play(memory, last, parents, np.append(aims, inherited), random)
        for_new = self._goals(aims, in_play[: len(new)], NEWCOMER_TRIES, is_new=True)
        for_children = self._goals(inherited, in_play[len(new) :], CHILD_TRIES, adding=CHILD_ADDS)
        self._improve(new, for_new, voting.newcomer_scoring, random)
        self._improve(children, for_children, voting.scoring, random)

    def _goals(self, aims: Ints, in_play: Bits, tries: int, **more: Any) -> Goals:
        barred = np.ascontiguousarray(self._barred_kinds[aims])
        limits = Limits(self._bars.kinds, barred, self._bars.longest)
        return Goals(aims, in_play, tries, self._width, limits, **more)

    def _improve(self, genomes: Ints, goals: Goals, scoring: Any, random: Generator) -> None:
        kind, short = self._kind, self._task.settings.short_rules
        self._bars.repair(genomes, goals.limits.barred)
        arguments = genomes, goals, kind.terminals, scoring, short, _seed(random)
        self._task.workers.run(kind.improve, *arguments, n_rules=SEARCH_WORK * len(genomes))


def _seed(random: Generator) -> int:
    return int(random.bit_generator.random_raw()) >> 1
