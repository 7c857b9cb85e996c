"""The evolutionary loop: a step breeds one generation."""

import numpy as np

from mlcore.data.bitsets import Bits, Flags, Floats, Ints
from mlcore.data.comparisons import compare_all
from mlcore.data.encoding import Table
from mlcore.evolution.any_voting import AnyVoting
from mlcore.evolution.genome import express, gene_length, signatures
from mlcore.evolution.operators import Rates, breed, randomise
from mlcore.evolution.path import RulePath
from mlcore.evolution.population import Population
from mlcore.evolution.search import Goals, improve, search_width
from mlcore.evolution.settings import Settings
from mlcore.evolution.state import State
from mlcore.evolution.tokens import compete
from mlcore.evolution.weighted_voting import WeightedVoting
from mlcore.evolution.workers import Workers

NEWCOMER_SHARE, SEARCHED_SHARE = 0.1, 0.05
"""Shares of the population: made anew in each generation, and children that search."""
NEWCOMER_TRIES, CHILD_TRIES = 5, 2

_GOLDEN = 0.6180339887498949


class Evolution:
    """A run on some training rows. Once made, it stands at generation 0, or where `state` was."""

    def __init__(
        self,
        table: Table,
        Y: Flags,
        labels: tuple[str, ...],
        settings: Settings,
        state: State,
        n_jobs: int | None = None,
    ) -> None:
        self.settings, self.state, self._labels = settings, state, labels
        self._workers = Workers(n_jobs)
        self._shape = settings.n_genes, gene_length(settings.head_length)
        self._rates = Rates(*(getattr(settings, f"{name}_rate") for name in Rates._fields))
        self._vocabulary, self._comparisons = compare_all(table, settings.quantile_thresholds)
        self._width = search_width(self._comparisons, len(labels))
        kind = AnyVoting if settings.voting == "any" else WeightedVoting
        self._voting = kind(Y, self._comparisons, settings, self._workers)
        if state.population is None:
            state.memory = self._voting.first_memory()
        self._voting.recall(state.memory)
        if state.population is None:
            self.step()

    @property
    def generation(self) -> int:
        return len(self.state.history) - 1

    def step(self) -> None:
        """Breed and evaluate the next generation."""
        state, last = self.state, self.state.population
        random = np.random.default_rng([state.seed, len(state.history)])
        if last is None:
            genomes, aims = self._new_individuals(self.settings.population_size, random)
            aims, searched = aims[:0], slice(0)
        else:
            genomes, aims, searched = self._next_genomes(last, random)
        state.population = population = self._evaluate(genomes, last)
        fresh = population.phenotype[searched]
        winners = population.corrected.max(axis=0) > 0
        kept = winners.copy()
        kept[self._voting.learn(state.memory, population, fresh[: len(aims)], aims)] = True
        kept[fresh] |= self.settings.final_selection
        state.kept.append(population.signatures[kept])
        kept_genomes = genomes[population.first[kept]]
        for signature, genome in zip(state.kept[-1].tolist(), kept_genomes, strict=True):
            state.archive.setdefault(signature, genome)
        fitness = population.fitness.max(axis=1)[population.phenotype]
        state.history.append(
            {
                "generation": len(state.history),
                "best_fitness": float(fitness.max()),
                "mean_fitness": float(fitness.mean()),
                "diversity": len(population.first) / len(genomes),
                "token_winners": int(winners.sum()),
            }
        )

    def path(self, generation: int | None = None) -> RulePath:
        """Work out the rule sets of a generation so far, by default the latest."""
        stop = 1 + (self.generation if generation is None else generation)
        kept = self.state.kept[0 if self.settings.archive else stop - 1 : stop]
        found = [self.state.archive[s] for s in dict.fromkeys(np.concatenate(kept).tolist())]
        # With no gene on, a rule is always true.
        found += [np.zeros(self._shape, np.int32)] * len(self._voting.default_labels)
        genomes = np.array(found, np.int32).reshape(-1, *self._shape)
        sized = self._voting.select(*self._express(genomes, np.arange(len(genomes))))
        return RulePath(sized, genomes, self._vocabulary, self._labels, stop - 1)

    def _next_genomes(
        self, last: Population, random: np.random.Generator
    ) -> tuple[Ints, Ints, slice]:
        """Return the newcomers and the children, the newcomers' aims, and who has searched."""
        settings, size = self.settings, self.settings.population_size
        # Where there are hundreds of labels, each still needs a few newcomers in a run.
        n_new = int(min(max(size * NEWCOMER_SHARE, len(self._labels) / 6), size / 2))
        new, aims = self._new_individuals(n_new * settings.newcomers, random)
        children, parents = breed(
            last.genomes,
            self._standing(last),
            size - len(new),
            settings.tournament_size,
            self._rates,
            self._comparisons,
            settings.short_rules,
            _seed(random),
        )
        genomes = np.concatenate([new, children])
        parents = last.phenotype[parents[: int(size * SEARCHED_SHARE) * settings.local_search]]
        searched = slice(len(new) + len(parents))
        if settings.local_search:
            self._search(genomes[searched], aims, last, parents, random)
        return genomes, aims, searched

    def _standing(self, population: Population) -> Floats:
        """Return the fitness that selection goes by. A later copy of a rule wins no tokens."""
        if not self.settings.token_competition:
            return population.fitness.max(axis=1)[population.phenotype]
        standing = np.zeros(len(population.genomes), np.float32)
        standing[population.first] = population.corrected.max(axis=0)
        return standing

    def _new_individuals(self, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Return new genomes, and the consequent that each is aimed at."""
        genomes = np.empty((count, *self._shape), np.int32)
        randomise(genomes, self._comparisons, self.settings.short_rules, _seed(random))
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
        voting = self._voting
        inherited = (last.corrected[:, parents] + 1e-9 * last.fitness[parents].T).argmax(axis=0)
        in_play = (
            voting.rows_for_newcomers(self.state.memory, aims, random),
            voting.rows_for_children(last, parents, inherited, random),
        )
        tries = np.array([NEWCOMER_TRIES] * len(aims) + [CHILD_TRIES] * len(parents), np.int64)
        goals = Goals(
            np.concatenate([aims, inherited]), np.concatenate(in_play), tries, self._width
        )
        short, seed = self.settings.short_rules, _seed(random)
        self._workers.run(improve, genomes, goals, self._comparisons, voting.scoring, short, seed)

    def _express(self, genomes: Ints, chosen: Ints) -> tuple[Bits, Ints]:
        covers = np.empty((len(genomes), self._comparisons.known.shape[1]), np.uint64)
        lengths = np.empty(len(genomes), np.int64)
        self._workers.run(express, genomes, chosen, self._comparisons, covers, lengths)
        return covers, lengths

    def _evaluate(self, genomes: Ints, last: Population | None) -> Population:
        """Evaluate each distinct rule that the last generation lacked, and play for tokens."""
        own = signatures(genomes, self._comparisons.literal)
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
        self._voting.score(covers, lengths, stale, fitness)
        corrected = np.zeros(fitness.shape[::-1], np.float32)
        self._workers.run(compete, covers, fitness, belongs, corrected)
        return Population(
            genomes, phenotype, own[first], first, covers, lengths, fitness, corrected
        )


def _seed(random: np.random.Generator) -> int:
    return int(random.bit_generator.random_raw()) >> 1
