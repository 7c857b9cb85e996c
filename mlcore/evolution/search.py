"""One population's search for rules, a generation at a time."""

import numpy as np

from mlcore.evolution import progress
from mlcore.evolution.fitness.scoring import keep_only, score_covers
from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.guidance.forbidden import ForbiddenVotes, forbidden_consequents
from mlcore.evolution.lineage import birth_length, parents_in
from mlcore.evolution.population import Census, Population, number_rules
from mlcore.evolution.proposers.breeding import Brood, breed, first_brood
from mlcore.evolution.proposers.local_search import LocalSearch
from mlcore.evolution.proposers.proposal import Turn
from mlcore.evolution.settings import SHAPING, Settings
from mlcore.evolution.state import SearchState
from mlcore.evolution.subpopulations import Subpopulations
from mlcore.evolution.task import Task
from mlcore.evolution.token_competition import compete
from mlcore.evolution.voting.kinds import VOTINGS, Voting
from mlcore.kernels.bitsets import count_rows
from mlcore.support.arrays import Bits, Flags, Floats, Ints
from mlcore.support.errors import DataError

MISFIT = "The run's population does not fit its data and settings."


class Search:
    """One population and its archive, which it keeps in its `state`.

    A stretch of generations under the same settings is a *phase*.
    """

    def __init__(
        self, genome_kind: GenomeKind, forbidden: ForbiddenVotes, task: Task, state: SearchState
    ) -> None:
        """Begin under the task's settings, or go on where the state was left, under its own."""
        self._genome_kind = genome_kind
        self._forbidden = forbidden
        self.state = state
        self.population: Population | None = None
        if state.history:
            self._set_up(task.under(state.settings_at(state.generation)))
            self._check_state(task.settings)
        else:
            self._set_up(task)
            state.phases[0] = task.settings
            self._forget()
        self._recall()

    def breed_generation(self, settings: Settings) -> dict[str, float]:
        """Breed, evaluate and archive the next generation. Return its row for the history."""
        if settings.changes_from(self.task.settings):
            self._begin_phase(settings)
        brood = self._breed()
        population = self._evaluate(brood.genomes, last=self.population)
        newcomers = population.rule_of[brood.newcomers]
        useful = self.voting.learn(population, newcomers, brood.aims)
        self.voting.note_explained(population, self.state.explained)
        self._archive(brood, population, useful)

        self.population = population
        self.state.genomes = brood.genomes
        self.state.births = brood.births
        self.state.fitness = population.fitness
        return self._figures(population)

    def census(self) -> Census:
        """Judge the latest generation's rules."""
        population = self.population
        assert population is not None
        fittest_for = population.fitness.argmax(axis=1)
        positives = self.voting.positives[fittest_for]
        hits = count_rows(population.covers & positives)
        n_covered = count_rows(population.covers & self.voting.known[fittest_for])
        return Census(
            hits / n_covered.clip(1), hits / count_rows(positives).clip(1), population.is_winner
        )

    def token_winners(self) -> Ints:
        """Return the latest generation's wins, the fittest first. Shape (2, n_wins).

        Each is the place of a consequent, and the signature of a rule that is in the archive.
        """
        population = self.population
        assert population is not None
        consequents, rules = np.nonzero(population.wins)
        fittest_first = np.argsort(-population.fitness[rules, consequents], kind="stable")
        return np.array([consequents, population.signatures[rules]])[:, fittest_first]

    def voting_at(self, generation: int) -> Voting:
        """Return a new voting like a generation's, to read its consequents from."""
        settings = self.state.settings_at(generation)
        return VOTINGS[settings.voting](self.task.under(settings))

    # The steps of a generation.

    def _breed(self) -> Brood:
        generation = self.state.generation + 1
        random = np.random.default_rng([self.state.seed, generation])
        if self.population is None:
            return first_brood(self._genome_kind, self.task, self.subpopulations, random)
        turn = Turn(
            task=self.task,
            genome_kind=self._genome_kind,
            voting=self.voting,
            subpopulations=self.subpopulations,
            local_search=self._local_search,
            generation=generation,
            last=self.population,
            last_births=self.state.births,
            explained=self.state.explained,
            random=random,
        )
        return breed(turn)

    def _evaluate(
        self, genomes: Ints, last: Population | None, fitness: Floats | None = None
    ) -> Population:
        """Find the distinct rules, their covers and, unless it is given, their fitness.

        Then play for tokens. What the `last` generation knows of a rule is not worked out again.
        """
        signature_of_each = self.subpopulations.separated(self._genome_kind.signatures(genomes))
        of_last = last.signatures if last else signature_of_each[:0]
        rule_of, first_individual, place_in_last = number_rules(signature_of_each, of_last)
        signatures, distinct = signature_of_each[first_individual], genomes[first_individual]

        is_new = place_in_last < 0
        covers, lengths = self._genome_kind.express(distinct[is_new])
        if last:
            covers = _merged(covers, last.covers, place_in_last)
            lengths = _merged(lengths, last.lengths, place_in_last)
        forbidden = forbidden_consequents(self._forbidden.of(distinct, lengths), self.voting.sides)

        if fitness is None and last and self.voting.fitness_is_fixed:
            of_new_rules = self._score(covers[is_new], lengths[is_new], forbidden[is_new])
            fitness = _merged(of_new_rules, last.fitness, place_in_last)
        elif fitness is None:
            fitness = self._score(covers, lengths, forbidden)
        elif fitness.shape != (len(signatures), len(self.voting.positives)):
            raise DataError(MISFIT)
        fitness = keep_only(self.subpopulations.only_consequents(signatures), fitness)

        shared = self.task.parts.shared_tokens
        tokens = compete(covers, fitness, self.voting.positives, self.task.workers, shared=shared)
        return Population(
            genomes=genomes,
            rule_of=rule_of,
            signatures=signatures,
            first_individual=first_individual,
            lengths=lengths,
            covers=covers,
            forbidden=forbidden,
            fitness=fitness,
            corrected=tokens.corrected,
            wins=tokens.wins,
            is_winner=np.asarray(tokens.wins.any(axis=0)),
            best_fitness=_row_maxima(fitness),
            best_corrected=tokens.corrected.max(axis=0),
        )

    def _score(self, covers: Bits, lengths: Ints, forbidden: Flags) -> Floats:
        return score_covers(covers, lengths, self.voting.scoring, self.task.workers, forbidden)

    def _archive(self, brood: Brood, population: Population, useful: Ints) -> None:
        """Archive the token winners, the rules that the voting found useful, and searched ones."""
        is_archived = population.is_winner.copy()
        is_archived[useful] = True
        if self.task.parts.archive_searched:
            is_archived[population.rule_of[brood.searched]] = True
        signatures = population.signatures[is_archived]
        individuals = population.first_individual[is_archived]
        self.state.archive.add_generation(signatures, individuals, brood.genomes, brood.births)

    def _figures(self, population: Population) -> dict[str, float]:
        fitness = population.best_fitness[population.rule_of]
        made = progress.measure(self.state.explained, self.voting.entropy, self.task.condition_nats)
        return {
            "generation": self.state.generation + 1,
            "best_fitness": float(fitness.max()),
            "mean_fitness": float(fitness.mean()),
            "winners_fitness": float(population.best_corrected[population.is_winner].sum()),
            "diversity": len(population.signatures) / len(population.genomes),
            "token_winners": int(np.count_nonzero(population.is_winner)),
            **made._asdict(),
        }

    # Beginning a phase, and taking up a state.

    def _set_up(self, task: Task) -> None:
        self.task = task
        self.voting = VOTINGS[task.settings.voting](task)
        self.subpopulations = Subpopulations.of(task.settings, len(self.voting.positives))
        self._local_search = LocalSearch(self._genome_kind, self._forbidden, task, self.voting)

    def _begin_phase(self, settings: Settings) -> None:
        earlier_positives = self.voting.positives
        self._set_up(self.task.under(settings))
        # A new dict, since another thread may be reading the old one.
        self.state.phases = self.state.phases | {self.state.generation + 1: settings}
        if not np.array_equal(earlier_positives, self.voting.positives):
            self._forget()  # What it remembers is about other consequents.
        self._recall()

    def _forget(self) -> None:
        self.state.memory = self.voting.first_memory()
        self.state.explained = None

    def _recall(self) -> None:
        """Work out from the state what it does not hold."""
        state = self.state
        if state.explained is None:
            state.explained = np.zeros_like(self.voting.entropy)
        self.voting.use_memory(state.memory)
        if state.history:
            # Where the memory has moved on, the fitness as it was cannot be worked out again.
            fitness = None if self.voting.fitness_is_fixed else state.fitness.astype(np.float32)
            self.population = self._evaluate(state.genomes, last=None, fitness=fitness)

    def _check_state(self, settings: Settings) -> None:
        """The state may come from a stranger's file, and kernels check no bounds."""
        changes = [phase.changes_from(settings) for phase in self.state.phases.values()]
        has_one_shape = all(changed.keys().isdisjoint(SHAPING) for changed in changes)
        if not (has_one_shape and self._has_valid_genomes() and self._has_arrays_that_fit()):
            raise DataError(MISFIT)

    def _has_valid_genomes(self) -> bool:
        state, shape = self.state, self._genome_kind.shape
        genomes = [*state.genomes, *state.archive.genomes.values()]
        births = [*state.births, *state.archive.births.values()]
        return (
            {(genome.shape, genome.dtype.name) for genome in genomes} == {(shape, "int32")}
            and {birth.shape for birth in births} == {(birth_length(shape),)}
            and self._genome_kind.are_valid(np.array(genomes))
            and self._genome_kind.are_valid(parents_in(np.array(births), shape))
        )

    def _has_arrays_that_fit(self) -> bool:
        state, empty_memory = self.state, self.voting.first_memory()
        return (
            len(state.genomes) == len(state.births) > 0
            and len(state.genomes) % self.subpopulations.n == 0
            and (state.memory.shape, state.memory.dtype) == (empty_memory.shape, empty_memory.dtype)
            and (state.explained is None or state.explained.shape == self.voting.entropy.shape)
            and len(state.archive.by_generation) == len(state.history)
            and set(state.archive.signatures(slice(None))) <= state.archive.genomes.keys()
        )


def _row_maxima(values: Floats) -> Floats:
    """numpy finds the maxima of many short rows several times faster this way than with `max`."""
    return values[np.arange(len(values)), values.argmax(axis=1)]


def _merged(of_new_rules: Floats, of_last_rules: Floats, place_in_last: Ints) -> Floats:
    """Return each rule's value from the last generation, or if it was not there, its new one."""
    merged = of_last_rules[place_in_last]
    merged[place_in_last < 0] = of_new_rules
    return merged
