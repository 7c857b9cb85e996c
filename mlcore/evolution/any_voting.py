"""Learning rules that each give their labels by themselves."""

import copy

import numpy as np
from scipy import sparse

from mlcore.data.bitsets import Bits, Flags, Floats, Ints, pack, sizes, unpack
from mlcore.data.comparisons import Comparisons
from mlcore.evolution.consequents import find_consequents
from mlcore.evolution.merit import Scoring, score_covers, count_hits
from mlcore.evolution.path import Selection, by_size
from mlcore.evolution.population import Population
from mlcore.evolution.selection import (
    GIVEN,
    HITS,
    MOST_OPTIONS,
    TRUE,
    Choice,
    Problem,
    Terms,
    settle,
    list_options,
)
from mlcore.evolution.settings import OBJECTIVES, Settings
from mlcore.evolution.tokens import compete
from mlcore.evolution.workers import Workers
from mlcore.evolution.tune import T


class AnyVoting:
    """Fitness is an F-score. Newcomers aim at the rows that earlier ones left uncovered."""

    fitness_is_fixed = True

    def __init__(
        self, Y: Flags, comparisons: Comparisons, settings: Settings, workers: Workers
    ) -> None:
        self._settings, self._workers, self._all_rows = settings, workers, comparisons.known[0]
        self._n_rows, self._row_sizes = len(Y), np.count_nonzero(Y, axis=1)
        self._label_rows = pack(Y.T)
        self._label_sizes = sizes(self._label_rows)
        combine = settings.consequents == "combinations"
        self._consequents = find_consequents(
            Y, self._label_rows, combine, settings.contains_consequents
        )
        belongs = self._consequents.belongs
        self._n_comparisons = len(comparisons.holds)
        leaning = settings.precision_fitness
        self.scoring = Scoring.for_any(
            belongs,
            self._optimism(sizes(belongs)) * leaning * T("fit_opt", 1.0),
            beta_squared=T("beta", 0.25) if leaning else 1,
            min_precision=settings.min_precision,
            min_coverage=settings.min_coverage,
        )
        self._label_scoring = Scoring.for_any(
            self._label_rows, self._optimism(self._label_sizes), 1, 0, 1
        )
        single = self._consequents.labels.sum(axis=1) == 1
        self.needs = sizes(belongs) ** T("need", 0.5) * np.where(single, 1, T("combo", 0.3)) + 1e-9

    def _optimism(self, n_wanted: Ints) -> Floats:
        """Return how many hits a condition is expected to find by chance.

        Choosing one of m comparisons takes log m of information, and a hit on a label with
        frequency p gives log 1/p.
        """
        frequency = np.clip(n_wanted / self._n_rows, 0.5 / self._n_rows, T("pmax", 0.3))
        return T("kappa", 0.4) * np.log(2 * self._n_comparisons) / -np.log(frequency)

    def first_memory(self) -> Bits:
        """For each consequent, the rows that the current round of newcomers has dealt with."""
        return np.zeros_like(self.scoring.belongs)

    def recall(self, memory: Bits) -> None:
        pass

    def score(self, covers: Bits, lengths: Ints, chosen: Ints, fitness: Floats) -> None:
        self._workers.run(score_covers, covers, lengths, chosen, self.scoring, fitness)

    def rows_for_newcomers(
        self, memory: Bits, consequents: Ints, random: np.random.Generator
    ) -> Bits:
        return self._all_rows ^ memory[consequents]

    def rows_for_children(
        self, last: Population, parents: Ints, consequents: Ints, random: np.random.Generator
    ) -> Bits:
        """Leave out the rows of the token winners that are fitter than the parent."""
        own = last.fitness[parents, consequents]
        fitter = (last.corrected[consequents] > 0) & (last.fitness[:, consequents].T > own[:, None])
        rows = np.tile(self._all_rows, (len(parents), 1))
        if T("rivals", 1):
            for job, rival in zip(*np.nonzero(fitter), strict=True):
                rows[job] &= ~last.covers[rival]
        return rows

    def learn(
        self,
        memory: Bits,
        population: Population,
        newcomers: Ints,
        consequents: Ints,
        winners: Ints,
        searched: Ints,
    ) -> Ints:
        covers, belongs = population.covers[newcomers], self.scoring.belongs[consequents]
        new = covers & ~memory[consequents]
        useful = (
            sizes(new & belongs)
            > T("useful", 0.25) * sizes(new) + self.scoring.caution[consequents]
        )
        np.bitwise_or.at(memory, consequents[useful], covers[useful])
        memory[np.setdiff1d(consequents, consequents[useful])] = 0
        return np.union1d(winners, searched)

    def select(self, covers: Bits, lengths: Ints) -> tuple[list[Selection], int]:
        """Return rule sets of growing size, and the place of the one to recommend."""
        settings, n_labels = self._settings, len(self._label_rows)
        options, hits = self._options(covers)
        candidates, places = np.nonzero(options >= 0)
        by_label = np.argsort(options[candidates, places], kind="stable")
        rival_starts = np.searchsorted(
            options[candidates, places][by_label], np.arange(n_labels + 1)
        )
        optimism = self._optimism(self._label_sizes)
        problem = Problem(
            covers,
            lengths,
            options,
            rival_starts,
            candidates[by_label],
            self._label_rows,
            optimism,
            OBJECTIVES.index(settings.objective),
            MOST_OPTIONS if settings.consequents == "combinations" else 1,
        )
        choice = Choice(
            np.zeros(len(covers), np.int64),
            np.zeros_like(self._label_rows),
            np.zeros((n_labels + 1, 3), np.int64),
            np.zeros((self._n_rows, 3), np.int32),
            np.zeros(1, np.int64),
        )
        choice.by_label[:, TRUE] = [*self._label_sizes, self._label_sizes.sum()]
        choice.by_row[:, TRUE] = self._row_sizes
        covered = sizes(covers)
        budget, unlimited, swaps = (
            settings.budget(n_labels),
            int(lengths.sum()),
            bool(T("swaps", 1)),
        )

        def settled(choice: Choice, terms: Terms) -> tuple[int, Selection]:
            settle(problem, choice, terms, swaps)
            members, places = np.nonzero(choice.heads[:, None] >> np.arange(MOST_OPTIONS) & 1)
            labels = options[members, places]
            doubt = optimism[labels] * lengths[members]
            return int(choice.spent[0]), self._selection(
                members, labels, hits[members, places], covered[members], doubt, choice.given
            )

        for precision in T("anneal", (0.8, 0.65, 0.5, 0.4, 0.3, 0.0)):
            settle(problem, choice, Terms(0.0, 1.0, precision, unlimited), False)
        size, found = settled(choice, Terms(0.0, 1.0, 0.0, unlimited))
        sized: list[tuple[int, Selection]] = []
        if size <= budget:
            larger = copy.deepcopy(choice)
            sized = [
                (size, found),
                *(settled(larger, Terms(0.0, doubt, 0.0, budget)) for doubt in (0.6, 0.3)),
            ]
        price = 0.0
        while size:
            last, price = price, price * T("up", 1.5) + 0.25
            size, found = settled(choice, Terms(price, 1.0, 0.0, size))
            if size <= budget and not sized:
                sized.append(settled(copy.deepcopy(choice), Terms(last, 1.0, 0.0, budget)))
            if size <= budget:
                sized.append((size, found))
        return by_size(sized)

    def _options(self, covers: Bits) -> tuple[Ints, Ints]:
        options = np.empty((len(covers), MOST_OPTIONS), np.int64)
        hits = np.empty_like(options)
        floor = max(self._settings.min_precision, T("floor", 0.12))
        self._workers.run(
            list_options,
            covers,
            self._label_scoring,
            floor,
            self._settings.min_coverage,
            options,
            hits,
        )
        return options, hits

    def keep_winners(self, covers: Bits, lengths: Ints) -> Selection:
        """Return the thesis's classifier: each token winner, with all that it won for."""
        settings = self._settings
        fitness = np.empty((len(covers), len(self.scoring.belongs)), np.float32)
        corrected = np.zeros(fitness.shape[::-1], np.float32)
        self.score(covers, lengths, np.arange(len(covers)), fitness)
        self._workers.run(compete, covers, fitness, self.scoring.belongs, corrected)
        order = np.argsort(-corrected.max(axis=0), kind="stable")
        if settings.max_conditions:
            order = order[np.cumsum(lengths[order]) <= settings.max_conditions]
        won = sparse.csr_array(corrected.T[order] > 0) @ self._consequents.labels
        places, labels = np.nonzero(won)
        members = order[places]
        hits, covered = sizes(covers[members] & self._label_rows[labels]), sizes(covers)[members]
        kept = hits >= settings.min_precision * covered
        members, labels = members[kept], labels[kept]
        given = np.zeros_like(self._label_rows)
        np.bitwise_or.at(given, labels, covers[members])
        return self._selection(
            members, labels, hits[kept], covered[kept], np.zeros(len(labels)), given
        )

    def _selection(
        self, members: Ints, labels: Ints, hits: Ints, covered: Ints, doubt: Floats, given: Bits
    ) -> Selection:
        """Estimate the probabilities, and order the rules by label, the strongest first."""
        missed, left = sizes(self._label_rows & ~given), self._n_rows - sizes(given)
        baselines = (missed + 0.5) / (left + 1 + missed * 0)
        confidence = (hits + 0.5 + doubt * baselines[labels]) / (covered + 1 + doubt)
        _, starts, rule = np.unique(members, return_index=True, return_inverse=True)
        order = np.lexsort((members, -hits[starts][rule], labels[starts][rule]))
        return Selection(
            members[order], labels[order], confidence[order].round(4).clip(1e-4), baselines
        )
