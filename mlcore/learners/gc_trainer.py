"""The evolutionary loop: a step breeds one generation."""

from copy import copy
from dataclasses import replace
from functools import partial
from math import prod

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.fitness.f_scores import score_covers
from mlcore.evolution.genomes.kinds import GENOMES
from mlcore.evolution.guidance.forbidden import Bars, barred_consequents
from mlcore.evolution.guidance.guide import Guide
from mlcore.evolution.lineage import birth_length, parents_in
from mlcore.evolution.population import Census, Population
from mlcore.evolution.progress import figures
from mlcore.evolution.proposers.breeding import LEAST_FOR_A_LABEL, Breeder
from mlcore.evolution.settings import SHAPING, Settings
from mlcore.evolution.state import State
from mlcore.evolution.task import Task
from mlcore.evolution.token_competition import play
from mlcore.evolution.voting.kinds import VOTINGS
from mlcore.features.laws.columns import are_laws, with_laws
from mlcore.features.laws.search import find_laws
from mlcore.kernels.bitsets import Flags, Floats, Ints, pack, sizes
from mlcore.kernels.threads import Workers
from mlcore.learners.gc_memory import run_bytes
from mlcore.selection.choose import Chooser
from mlcore.selection.pool import Selector
from mlcore.selection.rule_path import RulePath
from mlcore.selection.selectors.cover import trade_offs
from mlcore.support.errors import DataError
from mlcore.support.memory import check_memory

_LESS_MEMORY = "Use fewer rows or labels, a smaller population, fewer generations, or 'any' voting."


class Evolution:
    """A run on some training rows. Once made, it stands at generation 0, or where `state` was."""

    def __init__(
        self,
        table: EncodedFeatures,
        Y: Flags,
        known: Flags,
        guide: Guide,
        settings: Settings,
        state: State,
        n_jobs: int | None = None,
        copies: float = 1.0,
    ) -> None:
        self.state, self._labels = state, guide.labels
        table, Y, known = guide.usable(table), Y[guide.rows], known[guide.rows]
        first = state.phases.get(0, settings)
        is_new = state.vocabulary is None  # A replay has its vocabulary and its laws already.
        self._adopt_genome(table, first)
        if is_new and first.laws and "laws" not in first.idle:
            state.laws = find_laws(table, self._kind.vocabulary, self._kind.comparisons, Y, known)
            if len(state.laws):
                state.vocabulary = None
                self._adopt_genome(table, first)
        kind = self._kind
        self._bars = Bars(guide, kind.vocabulary)
        self._workers = Workers(n_jobs, len(Y) * (len(guide.labels) + prod(kind.shape)))
        all_rows, n_comparisons = kind.comparisons.known[0], len(kind.comparisons.holds)
        rows = pack(Y.T), pack(known.T), all_rows, len(Y)
        self._task = Task(*rows, n_comparisons, first, self._workers, guide, copies)
        """Its settings are those that the latest generation was bred under."""
        self.population: Population | None = None
        self._companion: Evolution | None = None
        if VOTINGS[first.voting].companion and not state.history:
            state.companion = State(state.seed + 1, state.checksum, state.vocabulary)
        if state.companion:
            self._companion = other = copy(self)
            other.state = state.companion
            other._task = self._task._replace(settings=self._for_companion(first))
            other._take_up(self._for_companion(settings))
        self._take_up(settings)

    def _take_up(self, settings: Settings) -> None:
        if self.state.history:
            self._resume()
            self.change(settings)
        else:
            self.settings = settings
            self._begin_phase()
            self._breed()

    def _for_companion(self, settings: Settings) -> Settings:
        voting = VOTINGS[settings.voting].companion or settings.voting
        return replace(settings, voting=voting, contains_consequents=True, final_selection=True)

    @property
    def generation(self) -> int:
        return self.state.generation

    @property
    def nbytes(self) -> int:
        """About how much memory it holds beyond its state."""
        groups = (self._kind.comparisons, self._kind.terminals, self._task, self._voting.scoring)
        populations = (own.population or () for own in filter(None, [self, self._companion]))
        parts = {id(part): part for group in (*groups, *populations) for part in group}
        values = 12 * self._kind.table.matrix.nnz if self._kind.table else 0
        return values + sum(getattr(part, "nbytes", 0) for part in parts.values())

    def change(self, settings: Settings) -> None:
        """Breed and choose rules under other settings from now on."""
        changes = settings.changes_from(self._task.settings)
        if fixed := [name for name in changes if name in SHAPING]:
            raise ValueError(f"{fixed[0]} cannot change during a run. Start a new one.")
        self.settings = settings
        if self._companion:
            self._companion.change(self._for_companion(settings))

    def step(self) -> None:
        """Breed and evaluate the next generation. If a check-in ends that, discard this object."""
        if self._companion:
            self._companion.step()
        self._breed()

    def _breed(self) -> None:
        state = self.state
        if self.settings.changes_from(self._task.settings):
            self._begin_phase()
        last, generation = self.population, len(state.history)
        random = np.random.default_rng([state.seed, generation])
        if last is None:
            brood = self._breeder.first(random)
        else:
            brood = self._breeder.next(last, state, random)
        self.population = population = self._evaluate(brood.genomes, last)
        state.genomes, state.births, state.fitness = brood.genomes, brood.births, population.fitness
        voting, fresh = self._voting, population.phenotype[brood.searched]
        winners = population.winners
        kept = winners.copy()
        kept[voting.learn(state.memory, population, fresh[: len(brood.aims)], brood.aims)] = True
        kept[fresh] |= self.settings.final_selection
        state.keep(population.signatures[kept], population.first[kept])
        voting.explain(state.explained, population)
        fitness = population.fitness.max(axis=1)[population.phenotype]
        found = figures(state.explained, voting.uncertainty, self._task.naming)
        if state.companion:  # It goes on while either population finds things.
            others = state.companion.history[-1]
            explained = np.sqrt(found["explained"] * others["explained"])
            found = {"explained": float(explained), "blank": min(found["blank"], others["blank"])}
        state.history.append(
            {
                "generation": generation,
                "best_fitness": float(fitness.max()),
                "mean_fitness": float(fitness.mean()),
                "winners_fitness": float(population.corrected.max(axis=0)[winners].sum()),
                "diversity": len(population.first) / len(fitness),
                "token_winners": int(winners.sum()),
                **found,
            }
        )

    def path(self, generation: int | None = None, select: Selector | None = None) -> RulePath:
        """Work out a generation's rule sets as they were, or the latest's under `settings`.

        `select` stands in for the voting's own final selection. Another thread may step meanwhile.
        """
        latest = self.generation if generation is None else generation
        return self._chooser(generation).path(latest, select)

    def trade_offs(self, generation: int, label: str) -> RulePath:
        """Return rules for one label alone, from the most precise to the broadest."""
        place = self._labels.index(label)
        return self._chooser(generation).path(generation, partial(trade_offs, place), [place])

    def _chooser(self, generation: int | None) -> Chooser:
        settings = self.settings if generation is None else self.state.settings_at(generation)
        generation = self.generation if generation is None else generation
        owners: dict[int, State] = {}
        for state in filter(None, [self.state, self.state.companion]):
            kept = state.kept[0 if settings.archive else generation : generation + 1]
            owners = dict.fromkeys(np.concatenate(kept).tolist(), state) | owners
        found = [state.archive[signature] for signature, state in owners.items()]
        genomes = np.array(found, np.int32).reshape(-1, *self._shape)
        homes = self._homes(np.array(list(owners), np.int64))
        births = [state.archive_births[signature] for signature, state in owners.items()]
        task = self._task._replace(settings=settings)
        return Chooser(self._kind, self._breeder, self._bars, task, genomes, births, homes)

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
        return Census(precision, recall, population.winners)

    def _homes(self, numbers: Ints) -> Ints | None:
        has_homes = self._task.settings.populations == "per_label"
        return numbers % self._breeder.n_homes if has_homes else None

    def _adopt_genome(self, table: EncodedFeatures, settings: Settings) -> None:
        """Make the comparisons that the state has, or choose some."""
        state, misfit = self.state, DataError("The run's comparisons do not fit its data.")
        if not are_laws(state.laws, table.columns):
            raise misfit
        table = with_laws(table, state.laws)
        stored = state.vocabulary and state.vocabulary._replace(columns=table.columns)
        if stored and not stored.fits(table):
            raise misfit
        self._kind = GENOMES[settings.genome](table, settings, stored)
        state.vocabulary, self._shape = self._kind.vocabulary, self._kind.shape

    def _adopt(self, settings: Settings) -> None:
        task = self._task._replace(settings=settings)
        least = LEAST_FOR_A_LABEL * len(self._labels) * (settings.populations == "per_label")
        needed = run_bytes(task, max(settings.population_size, least), self._shape)
        check_memory(needed, _LESS_MEMORY)
        self._task, self._voting = task, VOTINGS[settings.voting](task)
        self._breeder = Breeder(self._kind, task, self._voting, self._bars)

    def _begin_phase(self) -> None:
        """Record the settings that the next generation is the first to be bred under."""
        state = self.state
        earlier = self._voting.scoring.belongs if state.history else None
        self._adopt(self.settings)
        state.phases = state.phases | {len(state.history): self.settings}
        if earlier is None or not np.array_equal(earlier, self._voting.scoring.belongs):
            state.memory = self._voting.first_memory()
            state.explained = np.zeros_like(self._voting.uncertainty)
        self._recall()

    def _resume(self) -> None:
        """Take up a state under the settings that it was left with. It may be a stranger's."""
        state, settings = self.state, self.state.settings_at(self.generation)
        self._adopt(settings)
        if state.explained is None:  # It was stored before progress was measured.
            state.explained = np.zeros_like(self._voting.uncertainty)
        empty, genomes = self._voting.first_memory(), [*state.genomes, *state.archive.values()]
        births = [*state.births, *state.archive_births.values()]
        changed = {name for own in state.phases.values() for name in own.changes_from(settings)}
        if not (
            {(genome.shape, genome.dtype.name) for genome in genomes} == {(self._shape, "int32")}
            and self._kind.are_valid(np.array(genomes))
            and (state.memory.shape, state.memory.dtype) == (empty.shape, empty.dtype)
            and set(np.concatenate(state.kept).tolist()) <= state.archive.keys()
            and len(state.kept) == len(state.history)
            and len(state.genomes) >= self._breeder.n_homes
            and len(state.genomes) % self._breeder.n_homes == 0
            and len(state.births) == len(state.genomes)
            and {birth.shape for birth in births} == {(birth_length(self._shape),)}
            and self._kind.are_valid(parents_in(np.array(births), self._shape))
            and state.explained.shape == self._voting.uncertainty.shape
            and changed.isdisjoint(SHAPING)
            and (state.companion or state).generation == state.generation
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

    def _evaluate(
        self, genomes: Ints, last: Population | None, as_bred: Floats | None = None
    ) -> Population:
        """Evaluate each distinct rule that the last generation lacked, and play for tokens."""
        own, n = self._kind.signatures(genomes), self._breeder.n_homes
        own += np.arange(len(own)) % n - own % n
        first = np.sort(np.unique(own, return_index=True)[1])
        signatures = own[first]
        phenotype = _places(own, signatures)
        source = np.full(len(first), -1) if last is None else _places(signatures, last.signatures)
        new, old = np.flatnonzero(source < 0), np.flatnonzero(source >= 0)
        covers, lengths = self._breeder.express(genomes[first], new)
        belongs = self._voting.scoring.belongs
        fitness = np.empty((len(first), len(belongs)), np.float32)
        if last is not None:
            covers[old], lengths[old] = last.covers[source[old]], last.lengths[source[old]]
            fitness[old] = last.fitness[source[old]]
        barred = barred_consequents(self._bars.of(genomes[first], lengths), self._voting.sides)
        stale = new if self._voting.fitness_is_fixed else np.arange(len(first))
        if as_bred is None:
            self._workers.run(
                score_covers,
                covers,
                lengths,
                barred,
                stale,
                self._voting.scoring,
                fitness,
                n_rules=len(stale),
            )
        else:
            fitness[:] = as_bred
        homes, shares = self._homes(first), self._task.settings.survival
        game = play(covers, fitness, belongs, homes, self._workers, shares)
        return Population(
            genomes, phenotype, signatures, first, covers, lengths, barred, fitness, *game
        )


def _places(wanted: Ints, among: Ints) -> Ints:
    """Return where each value stands among some distinct ones, or -1. pandas is slower at this."""
    order = among.argsort()
    places = order.take(among[order].searchsorted(wanted), mode="clip")
    return np.where(among[places] == wanted, places, -1)
