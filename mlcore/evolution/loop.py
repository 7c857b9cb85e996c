"""The evolutionary loop: a state, and a step that breeds one generation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlcore.data.bitsets import Bits, Flags, Floats, Ints
from mlcore.data.comparisons import compare_all
from mlcore.data.encoding import Table
from mlcore.evolution.any_voting import AnyVoting
from mlcore.evolution.genome import SWITCH, express, gene_length, signatures
from mlcore.evolution.operators import Rates, breed, guide, randomise
from mlcore.evolution.path import RulePath
from mlcore.evolution.population import Population
from mlcore.evolution.search import Goals, improve
from mlcore.evolution.settings import Settings
from mlcore.evolution.tokens import compete
from mlcore.evolution.tune import T
from mlcore.evolution.workers import Workers
from mlcore.rules.ruleset import RuleSet

_GOLDEN = 0.6180339887498949


@dataclass
class State:
    """All that a run needs, besides its data and settings, to go on or to recall a generation."""

    seed: int
    """Each generation's random numbers follow from this and the generation's number."""
    population: Population | None = None
    memory: Any = None
    """What the kind of voting carries from one generation to the next."""
    archive: dict[int, Ints] = field(default_factory=dict)
    """The genome of every rule that was ever worth keeping, by its signature."""
    kept: list[Ints] = field(default_factory=list)
    """For each generation, the signatures of the rules that were worth keeping."""
    history: list[dict[str, float]] = field(default_factory=list)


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
        self._vocabulary, self._comparisons = compare_all(table, settings.quantile_thresholds)
        if settings.voting == "any":
            kind = AnyVoting
        else:
            from mlcore.evolution.weighted_voting import WeightedVoting as kind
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
        state, settings, last = self.state, self.settings, self.state.population
        random = np.random.default_rng([state.seed, len(state.history)])
        size = settings.population_size
        if last is None:
            genomes, aims = self._new_individuals(size, random)
            newcomers = searched = aims = aims[:0]
        else:
            standing = self._standing(last)
            n_elite = (
                min(np.count_nonzero(standing), int(size * T("elite", 0.4)))
                if settings.elitism
                else 0
            )
            elite = last.genomes[np.argsort(-standing, kind="stable")[:n_elite]]
            n_new = int(size * T("new", 0.1)) if settings.newcomers else 0
            new, aims = self._new_individuals(n_new, random)
            children, parents = self._children(last, standing, size - n_elite - n_new, random)
            genomes = np.concatenate([elite, new, children])
            newcomers = searched = np.arange(n_elite, n_elite + n_new)
            if settings.local_search:
                parents = last.phenotype[parents[: int(size * T("ls", 0.05))]]
                searched = np.arange(n_elite, n_elite + n_new + len(parents))
                self._search(
                    genomes[n_elite : n_elite + len(searched)], aims, last, parents, random
                )
        state.population = population = self._evaluate(genomes, last)
        winners = np.flatnonzero(population.corrected.any(axis=0))
        own = population.phenotype
        kept = self._voting.learn(
            state.memory, population, own[newcomers], aims, winners, own[searched]
        )
        state.kept.append(population.signatures[kept])
        genomes = genomes[population.first[kept]]
        for signature, genome in zip(state.kept[-1].tolist(), genomes, strict=True):
            state.archive.setdefault(signature, genome)
        fitness = population.fitness.max(axis=1)[own]
        state.history.append(
            {
                "generation": len(state.history),
                "best_fitness": float(fitness.max()),
                "mean_fitness": float(fitness.mean()),
                "diversity": len(population.first) / size,
                "token_winners": len(winners),
            }
        )

    def path(self, generation: int | None = None) -> RulePath:
        """Work out the rule sets of a generation so far, by default the latest."""
        stop = 1 + (self.generation if generation is None else generation)
        kept = self.state.kept[0 if self.settings.archive else stop - 1 : stop]
        found = [self.state.archive[s] for s in dict.fromkeys(np.concatenate(kept).tolist())]
        always = np.zeros(
            (1, self.settings.n_genes, gene_length(self.settings.head_length)), np.int32
        )
        genomes = np.array(
            [*found, *always] if self.settings.short_rules else found, np.int32
        ).reshape(-1, *always.shape[1:])
        if T("prune", 0):
            variants = [genomes]
            for g in range(genomes.shape[1]):
                v = genomes[(genomes[:, g, SWITCH] == 1) & (genomes[:, :, SWITCH].sum(axis=1) > 1)]
                v[:, g, SWITCH] = 0
                variants.append(v)
            genomes = np.concatenate(variants)
            genomes = genomes[
                np.sort(
                    np.unique(signatures(genomes, self._comparisons.literal), return_index=True)[1]
                )
            ]
        covers, lengths = self._express(genomes, np.arange(len(genomes)))
        if isinstance(self._voting, AnyVoting) and not self.settings.final_selection:
            selections, chosen = [self._voting.keep_winners(covers, lengths)], 0
        else:
            selections, chosen = self._voting.select(covers, lengths)
        return RulePath(selections, chosen, genomes, self._vocabulary, self._labels)

    def _standing(self, population: Population) -> Floats:
        """Return the fitness that selection goes by. A later copy of a rule wins no tokens."""
        if not self.settings.token_competition:
            return population.fitness.max(axis=1)[population.phenotype]
        standing = np.zeros(len(population.genomes), np.float32)
        standing[population.first] = population.corrected.max(axis=0)
        return standing

    def _new_individuals(self, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Return new genomes, and the consequent that each is aimed at."""
        settings, voting = self.settings, self._voting
        genomes = np.empty((count, settings.n_genes, gene_length(settings.head_length)), np.int32)
        randomise(genomes, self._comparisons, settings.short_rules, _seed(random))
        # Multiples of the golden ratio give every consequent its turn sooner than chance would.
        turns = (len(self.state.history) * count + np.arange(count)) * _GOLDEN % 1
        shares = np.cumsum(voting.needs)
        aims = np.searchsorted(shares, turns * shares[-1])
        if settings.guided_start:
            wanted = voting.scoring.belongs[aims] & voting.rows_for_newcomers(
                self.state.memory, aims, random
            )
            guide(genomes, wanted, self._comparisons, settings.short_rules, _seed(random))
        return genomes, aims

    def _children(
        self, last: Population, standing: Floats, count: int, random: np.random.Generator
    ) -> tuple[Ints, Ints]:
        settings = self.settings
        rates = Rates(*(getattr(settings, f"{operator}_rate") for operator in Rates._fields))
        return breed(
            last.genomes,
            standing,
            count,
            settings.tournament_size,
            rates,
            self._comparisons,
            settings.short_rules,
            _seed(random),
        )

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
        goals = Goals(
            np.concatenate([aims, inherited]),
            np.concatenate(
                [
                    voting.rows_for_newcomers(self.state.memory, aims, random),
                    voting.rows_for_children(last, parents, inherited, random),
                ]
            ),
            np.repeat(
                [int(T("tries_new", 5)), int(T("tries_child", 2))], [len(aims), len(parents)]
            ),
        )
        self._workers.run(
            improve,
            genomes,
            goals,
            self._comparisons,
            voting.scoring,
            self.settings.short_rules,
            _seed(random),
        )

    def _express(self, genomes: Ints, chosen: Ints) -> tuple[Bits, Ints]:
        covers = np.empty((len(genomes), self._comparisons.known.shape[1]), np.uint64)
        lengths = np.empty(len(genomes), np.int64)
        self._workers.run(express, genomes, chosen, self._comparisons, covers, lengths)
        return covers, lengths

    def _evaluate(self, genomes: Ints, last: Population | None) -> Population:
        """Evaluate each distinct rule that the last generation did not have, and play for tokens."""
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
        self._voting.score(
            covers,
            lengths,
            new if self._voting.fitness_is_fixed else np.arange(len(first)),
            fitness,
        )
        corrected = np.zeros(fitness.shape[::-1], np.float32)
        self._workers.run(compete, covers, fitness, belongs, corrected)
        return Population(
            genomes, phenotype, own[first], first, covers, lengths, fitness, corrected
        )


def _seed(random: np.random.Generator) -> int:
    return int(random.bit_generator.random_raw()) >> 1
