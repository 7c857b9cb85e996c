"""The evolutionary loop: a step breeds one generation."""

from math import prod

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.data.outcomes import outcome_of
from mlcore.evolution.fitness import score_covers
from mlcore.evolution.genomes.common import Goals, Rates, pick_parents
from mlcore.evolution.genomes.kinds import GENOMES
from mlcore.evolution.memory_estimate import run_bytes
from mlcore.evolution.population import Census, Population
from mlcore.evolution.rule_path import RulePath
from mlcore.evolution.selection.kinds import select_rules
from mlcore.evolution.selection.pool import Pool, Selector
from mlcore.evolution.settings import SHAPING, Settings
from mlcore.evolution.state import State
from mlcore.evolution.task import Task
from mlcore.evolution.token_competition import play, unclaimed_rows
from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack, sizes
from mlcore.kernels.threads import Workers
from mlcore.support.errors import DataError
from mlcore.support.memory import check_memory

NEWCOMER_SHARE, SEARCHED_SHARE = 0.1, 0.05
"""Shares of the population: made anew in each generation, and children that search."""
NEWCOMER_TRIES, CHILD_TRIES = 5, 2
ADD, PICK = 0.8, 2
WIN, LEASTFIT, LEASTC = 0.3, 0.0, 0.0
SEARCH_WORK = 20
"""A search around one genome takes about as long as scoring this many rules."""
LEAST_FOR_A_LABEL = 10
"""The size of a label's own population, however many labels share `population_size`."""

_LESS_MEMORY = "Use fewer rows or labels, a smaller population, fewer generations, or 'any' voting."
_GOLDEN = 0.6180339887498949


class Evolution:
    """A run on some training rows. Once made, it stands at generation 0, or where `state` was.

    Where each of n labels has a population of its own, individual i is at home in the one numbered
    i % n, and so is its signature. One shared population is the case n = 1.
    """

    def __init__(
        self,
        table: EncodedFeatures,
        Y: Flags,
        known: Flags,
        labels: tuple[str, ...],
        settings: Settings,
        state: State,
        n_jobs: int | None = None,
    ) -> None:
        self.state, self._labels = state, labels
        first = state.phases.get(0, settings)
        stored = state.vocabulary and state.vocabulary._replace(columns=table.columns)
        if stored and not stored.fits(table):
            raise DataError("The run's comparisons do not fit its data.")
        self._kind = kind = GENOMES[first.genome](table, first, stored)
        state.vocabulary, self._shape = kind.vocabulary, kind.shape
        self._workers = Workers(n_jobs, len(Y) * (len(labels) + prod(kind.shape)))
        all_rows, n_comparisons = kind.comparisons.known[0], len(kind.comparisons.holds)
        outcome = outcome_of(labels, Y, known)
        self._task = Task(
            pack(Y.T), pack(known.T), all_rows, len(Y), n_comparisons, first, self._workers, outcome
        )
        """Its settings are those that the latest generation was bred under."""
        self.population: Population | None = None
        if state.history:
            self._resume()
            self.change(settings)
        else:
            self.settings = settings
            self._begin_phase()
            self.step()

    @property
    def generation(self) -> int:
        return self.state.generation

    @property
    def nbytes(self) -> int:
        """About how much memory it holds beyond its state."""
        groups = (self._kind.comparisons, self._kind.terminals, self._task, self._voting.scoring)
        parts = {id(part): part for group in (*groups, self.population or ()) for part in group}
        return sum(getattr(part, "nbytes", 0) for part in parts.values())

    def change(self, settings: Settings) -> None:
        """Breed and choose rules under other settings from now on."""
        changes = settings.changes_from(self._task.settings)
        if fixed := [name for name in changes if name in SHAPING]:
            raise ValueError(f"{fixed[0]} cannot change during a run. Start a new one.")
        self.settings = settings

    def step(self) -> None:
        """Breed and evaluate the next generation. If a check-in ends that, discard this object."""
        state = self.state
        if self.settings.changes_from(self._task.settings):
            self._begin_phase()
        last = self.population
        random = np.random.default_rng([state.seed, len(state.history)])
        if last is None:
            genomes, aims = self._new_individuals(self._size, random)
            aims, searched = aims[:0], slice(0)
        else:
            genomes, aims, searched = self._next_genomes(last, random)
        self.population = population = self._evaluate(genomes, last)
        state.genomes, state.fitness = genomes, population.fitness
        fresh = population.phenotype[searched]
        winners = (population.corrected.T > WIN * self.settings.survival * population.fitness).any(axis=1)
        if self.settings.survival:
            winners &= population.corrected.max(axis=0) > LEASTFIT + LEASTC * population.lengths
        kept = winners.copy()
        kept[self._voting.learn(state.memory, population, fresh[: len(aims)], aims)] = True
        kept[fresh] |= self.settings.final_selection
        state.kept.append(population.signatures[kept])
        kept_genomes = genomes[population.first[kept]]
        for signature, genome in zip(state.kept[-1].tolist(), kept_genomes, strict=True):
            state.archive.setdefault(signature, genome)
        if last is None: self.best = np.zeros(len(self._voting.scoring.belongs))
        self._voting.explain(self.best, population)
        fitness = population.fitness.max(axis=1)[population.phenotype]
        state.history.append(
            {
                "generation": len(state.history),
                "best_fitness": float(fitness.max()),
                "mean_fitness": float(fitness.mean()),
                "diversity": len(population.first) / len(genomes),
                "explained": self.best.sum() / self._voting.entropy.sum(),
                "blank": self._voting.entropy[self.best < 0.01 * self._voting.entropy].sum() / self._voting.entropy.sum(),
                "token_winners": int(winners.sum()),
            }
        )

    def path(self, generation: int | None = None, select: Selector | None = None) -> RulePath:
        """Work out a generation's rule sets as they were, or the latest's under `settings`.

        `select` stands in for the voting's own final selection. Another thread may step meanwhile.
        """
        settings = self.settings if generation is None else self.state.settings_at(generation)
        generation = self.generation if generation is None else generation
        kept = self.state.kept[0 if settings.archive else generation : generation + 1]
        signatures = list(dict.fromkeys(np.concatenate(kept).tolist()))
        found = [self.state.archive[signature] for signature in signatures]
        genomes = np.array(found, np.int32).reshape(-1, *self._shape)
        homes = self._homes(np.array(signatures, np.int64))
        pool = Pool(*self._express(genomes, np.arange(len(genomes))), homes)
        sized = (select or select_rules)(pool, self._task._replace(settings=settings))
        # Joined rules could fall short of a precision that each of them has.
        coverages = None if settings.min_precision else sizes(pool.covers)
        return RulePath(sized, genomes, self._kind.decoder(), self._labels, generation, coverages)

    def census(self) -> Census:
        """Judge the latest generation's distinct rules."""
        population = self.population
        assert population is not None
        fittest_for = population.fitness.argmax(axis=1)
        wanted, known = self._voting.scoring.belongs[fittest_for], self._voting.known[fittest_for]
        hits = sizes(population.covers & wanted)
        precision, recall = (
            hits / sizes(rows).clip(1) for rows in (population.covers & known, wanted)
        )
        return Census(precision, recall, population.corrected.max(axis=0) > 0)

    def _homes(self, numbers: Ints) -> Ints | None:
        return numbers % self._n_homes if self._task.settings.populations == "per_label" else None

    def _adopt(self, settings: Settings) -> None:
        task = self._task._replace(settings=settings)
        least = LEAST_FOR_A_LABEL * len(self._labels) * (settings.populations == "per_label")
        needed = run_bytes(task, max(settings.population_size, least), self._shape)
        check_memory(needed, _LESS_MEMORY)
        self._task, self._voting = task, VOTINGS[settings.voting](task)
        self._n_homes, self._size = 1, settings.population_size
        if settings.populations == "per_label":
            self._n_homes = len(self._voting.scoring.belongs)
            self._size = self._n_homes * max(self._size // self._n_homes, LEAST_FOR_A_LABEL)

    def _begin_phase(self) -> None:
        """Record the settings that the next generation is the first to be bred under."""
        state = self.state
        earlier = self._voting.scoring.belongs if state.history else None
        self._adopt(self.settings)
        state.phases = state.phases | {len(state.history): self.settings}
        if earlier is None or not np.array_equal(earlier, self._voting.scoring.belongs):
            state.memory = self._voting.first_memory()
        self._recall()

    def _resume(self) -> None:
        """Take up a state under the settings that it was left with. It may be a stranger's."""
        state, settings = self.state, self.state.settings_at(self.generation)
        self._adopt(settings)
        empty, genomes = self._voting.first_memory(), [*state.genomes, *state.archive.values()]
        changed = {name for own in state.phases.values() for name in own.changes_from(settings)}
        if not (
            {(genome.shape, genome.dtype.name) for genome in genomes} == {(self._shape, "int32")}
            and self._kind.are_valid(np.array(genomes))
            and (state.memory.shape, state.memory.dtype) == (empty.shape, empty.dtype)
            and set(np.concatenate(state.kept).tolist()) <= state.archive.keys()
            and len(state.kept) == len(state.history)
            and len(state.genomes) >= self._n_homes
            and changed.isdisjoint(SHAPING)
        ):
            raise DataError("The run's population does not fit its data and settings.")
        self._recall()

    def _recall(self) -> None:
        """Derive from the state what it does not hold."""
        state = self.state
        self._voting.recall(state.memory)
        if state.history:
            as_bred = None if self._voting.fitness_is_fixed else state.fitness
            self.population = self._evaluate(state.genomes, None, as_bred)

    def _next_genomes(
        self, last: Population, random: np.random.Generator
    ) -> tuple[Ints, Ints, slice]:
        """Return the newcomers and the children, the newcomers' aims, and who has searched."""
        settings, size, n = self.settings, self._size, self._n_homes
        # Where there are hundreds of labels, each still needs a few newcomers in a run.
        n_new = int(min(max(size * NEWCOMER_SHARE, len(self._labels) / 6), size / 2))
        n_new, n_searched = (-(-count // n) * n for count in (n_new, int(size * SEARCHED_SHARE)))
        new, aims = self._new_individuals(n_new * settings.newcomers, random)
        standing = self._standing(last)
        alive = np.arange(len(standing))
        if settings.survival:
            alive = (np.argsort(-standing.reshape(-1, n), axis=0, kind="stable")[: size // n] * n + np.arange(n)).ravel()
        children, parents = self._breed(last, alive, standing[alive], size - len(new), random)
        if PICK and n == 1 and settings.survival:
            covers, _ = self._express(children, np.arange(len(children)))
            own = last.phenotype[parents]
            aim = last.corrected[:, own].argmax(axis=0)
            free = unclaimed_rows(last, own, aim, self._task.all_rows)
            fit = last.fitness[own, aim]
            c = sizes(covers); pc = sizes(last.covers[own])
            novelty = sizes(covers & free & ~last.covers[own]) / np.maximum(np.maximum(c, pc), 1)
            key = novelty * fit ** (0.5 * (PICK > 1)) * (random.random(len(fit)) if PICK > 2 else 1)
            order = np.argsort(-key, kind="stable")
            half = order[: n_searched // 2]
            order = np.r_[half, np.setdiff1d(np.arange(len(fit)), half)]
            children, parents = children[order], parents[order]
        old = last.genomes[alive[: len(alive) * settings.survival]]
        genomes = np.concatenate([old, new, children])
        parents = last.phenotype[parents[: n_searched * settings.local_search]]
        searched = slice(len(old), len(old) + len(new) + len(parents))
        if settings.local_search:
            self._search(genomes[searched], aims, last, parents, random)
        return genomes, aims, searched

    def _breed(
        self, last: Population, alive: Ints, standing: Floats, count: int, random: np.random.Generator
    ) -> tuple[Ints, Ints]:
        """Return children, each of parents from its own population, and the parents' places."""
        children, parents = np.empty((count, *self._shape), np.int32), np.empty(count, np.int64)
        settings, n = self.settings, self._n_homes
        rates = Rates(*(getattr(settings, f"{name}_rate") for name in Rates._fields))
        for home in range(n):
            fitness, size = standing[home::n].copy(), settings.tournament_size
            picked, streams = pick_parents(fitness, count // n, size, _seed(random))
            picked = alive[picked * n + home]
            own = last.genomes[picked]
            self._kind.vary(own, streams, rates, self._kind.terminals, settings.short_rules)
            children[home::n], parents[home::n] = own[: count // n], picked[: count // n]
        return children, parents

    def _standing(self, population: Population) -> Floats:
        """Return the fitness that selection goes by. A later copy of a rule wins no tokens."""
        if not self.settings.token_competition:
            return population.fitness.max(axis=1)[population.phenotype]
        standing = np.zeros(len(population.genomes), np.float32)
        standing[population.first] = population.corrected.max(axis=0)
        return standing

    def _new_individuals(self, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Return new genomes, and the consequent that each is aimed at."""
        genomes, kind = np.empty((count, *self._shape), np.int32), self._kind
        kind.randomise(genomes, kind.terminals, self.settings.short_rules, _seed(random))
        if self._n_homes > 1:
            return genomes, np.arange(count) % self._n_homes
        # Multiples of the golden ratio give every consequent its turn sooner than chance would.
        turns = (len(self.state.history) * count + np.arange(count)) * _GOLDEN % 1
        shares = self._voting.needs.cumsum()
        aims = shares.searchsorted(turns * shares[-1])
        return genomes, aims

    def _search(
        self,
        genomes: Ints,
        aims: Ints,
        last: Population,
        parents: Ints,
        random: np.random.Generator,
    ) -> None:
        """Improve the newcomers for their aims, and then children for what their parents won."""
        voting, kind = self._voting, self._kind
        inherited = (last.corrected[:, parents] + 1e-9 * last.fitness[parents].T).argmax(axis=0)
        if self._n_homes > 1:
            inherited = last.signatures[parents] % self._n_homes
        every_aim = np.concatenate([aims, inherited])
        in_play = voting.rows_in_play(self.state.memory, last, parents, every_aim, random)
        tries = np.array([NEWCOMER_TRIES] * len(aims) + [CHILD_TRIES] * len(parents), np.int64)
        width, short = kind.search_width(len(self._labels)), self.settings.short_rules
        for own, scoring, n_new in ((slice(len(aims)), voting.greed, len(aims)), (slice(len(aims), None), voting.scoring, 0)):
            goals = Goals(every_aim[own], in_play[own], tries[own], width, n_new, ADD)
            arguments = genomes[own], goals, kind.terminals, scoring, short, _seed(random)
            self._workers.run(kind.improve, *arguments, n_rules=SEARCH_WORK * len(goals.tries))

    def _express(self, genomes: Ints, chosen: Ints) -> tuple[Bits, Ints]:
        covers = np.empty((len(genomes), len(self._task.all_rows)), np.uint64)
        lengths, kind = np.empty(len(genomes), np.int64), self._kind
        self._workers.run(
            kind.express, genomes, chosen, kind.terminals, covers, lengths, n_rules=len(chosen)
        )
        return covers, lengths

    def _evaluate(
        self, genomes: Ints, last: Population | None, as_bred: Floats | None = None
    ) -> Population:
        """Evaluate each distinct rule that the last generation lacked, and play for tokens."""
        own, n = self._kind.signatures(genomes), self._n_homes
        own += np.arange(len(own)) % n - own % n
        places: dict[int, int] = {}
        phenotype = np.array([places.setdefault(s, len(places)) for s in own.tolist()])
        first = np.unique(phenotype, return_index=True)[1]
        before = {} if last is None else {s: i for i, s in enumerate(last.signatures.tolist())}
        source = np.array([before.get(s, -1) for s in places])
        new, old = np.flatnonzero(source < 0), np.flatnonzero(source >= 0)
        covers, lengths = self._express(genomes[first], new)
        belongs = self._voting.scoring.belongs
        fitness = np.empty((len(first), len(belongs)), np.float32)
        if last is not None:
            covers[old], lengths[old] = last.covers[source[old]], last.lengths[source[old]]
            fitness[old] = last.fitness[source[old]]
        stale = new if self._voting.fitness_is_fixed else np.arange(len(first))
        if as_bred is None:
            self._workers.run(
                score_covers,
                covers,
                lengths,
                stale,
                self._voting.scoring,
                fitness,
                n_rules=len(stale),
            )
        else:
            fitness[:] = as_bred
        corrected = play(covers, fitness, belongs, self._homes(first), self._workers, self._task.settings.survival)
        return Population(
            genomes, phenotype, own[first], first, covers, lengths, fitness, corrected
        )


def _seed(random: np.random.Generator) -> int:
    return int(random.bit_generator.random_raw()) >> 1
