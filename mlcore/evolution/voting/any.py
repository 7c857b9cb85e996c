"""Learning rules that each give their labels by themselves."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.binning import Comparisons
from mlcore.evolution.consequents import find_consequents
from mlcore.evolution.fitness import Scoring, score_covers
from mlcore.evolution.population import Population
from mlcore.evolution.rule_path import Selection, Sized, reading_order
from mlcore.evolution.selection.set_cover import (
    MOST_OPTIONS,
    Choice,
    Problem,
    Terms,
    list_options,
    settle,
)
from mlcore.evolution.settings import Settings
from mlcore.evolution.token_competition import compete, unclaimed_rows
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack, sizes
from mlcore.kernels.threads import Workers

OPTIMISM = 0.5
COMBINATION_SHARE = 0.3
"""How many newcomers aim at a combination, for each that aims at an equally common label."""
LEAST_USEFUL_PRECISION = 0.12
FALLING_PRECISION = (0.8, 0.65, 0.5, 0.4, 0.3, 0.0)
"""Precise rules are chosen first: a broad one, chosen early, would leave them nothing to gain."""


class AnyVoting:
    """Fitness is an F-score. Newcomers aim at the rows that earlier ones left uncovered.

    The memory holds, for each consequent, the rows that newcomers have dealt with.
    """

    fitness_is_fixed = True

    def __init__(
        self, Y: Flags, comparisons: Comparisons, settings: Settings, workers: Workers
    ) -> None:
        if settings.populations == "per_label":
            settings = replace(settings, consequents="single")
        self._settings, self._workers, self._all_rows = settings, workers, comparisons.known[0]
        self._n_rows, self._n_comparisons = len(Y), len(comparisons.holds)
        self._label_rows = pack(Y.T)
        combine = settings.consequents == "combinations"
        self._consequents = find_consequents(
            Y, self._label_rows, combine, settings.contains_consequents
        )
        labels, belongs = self._consequents
        self.scoring = Scoring.for_any(belongs, self._optimism(belongs), settings)
        self._label_scoring = Scoring.for_any(self._label_rows, np.empty(0), settings)
        self._floor = least = max(settings.min_precision, LEAST_USEFUL_PRECISION)
        offered = settings.short_rules and settings.final_selection
        self.default_labels = np.flatnonzero(offered & (sizes(self._label_rows) / len(Y) >= least))
        """The labels that are common enough to be given to every row. Each gets a candidate."""
        single = labels.sum(axis=1) == 1
        self.needs = np.sqrt(sizes(belongs)) * np.where(single, 1, COMBINATION_SHARE)

    def first_memory(self) -> Bits:
        return np.zeros_like(self.scoring.belongs)

    def recall(self, memory: Bits) -> None:
        memory &= self._all_rows  # One that comes from a file may name rows that are not there.

    def score(self, covers: Bits, lengths: Ints, chosen: Ints, fitness: Floats) -> None:
        self._workers.run(score_covers, covers, lengths, chosen, self.scoring, fitness)

    def rows_for_newcomers(
        self, memory: Bits, consequents: Ints, random: np.random.Generator
    ) -> Bits:
        return self._all_rows ^ memory[consequents]

    def rows_for_children(
        self, last: Population, parents: Ints, consequents: Ints, random: np.random.Generator
    ) -> Bits:
        return unclaimed_rows(last, parents, consequents, self._all_rows)

    def learn(
        self, memory: Bits, population: Population, newcomers: Ints, consequents: Ints
    ) -> Ints:
        """Set aside the rows of the useful newcomers, and return those newcomers.

        A consequent for which nothing useful was left to find starts again from all rows.
        """
        covers, belongs = population.covers[newcomers], self.scoring.belongs[consequents]
        new = covers & ~memory[consequents]
        useful = sizes(new & belongs) > 0.25 * sizes(new) + self.scoring.caution[consequents]
        for consequent, cover in zip(consequents[useful].tolist(), covers[useful], strict=True):
            memory[consequent] |= cover
        memory[list(set(consequents.tolist()) - set(consequents[useful].tolist()))] = 0
        return newcomers[useful]

    def select(self, covers: Bits, lengths: Ints, homes: Ints | None = None) -> Sized:
        """Choose rule sets of several sizes. `homes` allows each candidate one consequent only."""
        if not self._settings.final_selection:
            yield 0, self._token_winners(covers, lengths, homes)
            return
        problem, hits = self._problem(covers, lengths, homes)
        choice, covered = Choice.empty(problem, self._n_rows), sizes(covers)
        budget, unlimited = self._settings.budget(len(self._label_rows)), int(lengths.sum())

        def settled(choice: Choice, terms: Terms) -> tuple[int, Selection]:
            settle(problem, choice, terms, True)
            in_use = np.flatnonzero(choice.heads)
            users, places = np.nonzero(choice.heads[in_use, None] >> np.arange(MOST_OPTIONS) & 1)
            members = in_use[users]
            labels = problem.options[members, places]
            doubt = problem.optimism[labels] * lengths[members]
            rule = members
            if self._settings.consequents == "combinations":  # One always-true rule is enough.
                rule = np.where(lengths[members] > 0, members, len(covers) - 1)
            return int(choice.spent[0]), self._selection(
                rule, labels, hits[members, places], covered[members], doubt, choice.given
            )

        for precision in FALLING_PRECISION:
            settle(problem, choice, Terms(0.0, 1.0, precision, unlimited), False)
        price = affordable = 0.0
        while choice.spent[0] > budget:
            affordable, price = price, _raised(price)
            settle(problem, choice, Terms(price, 1.0, 0.0, int(choice.spent[0])), False)
        if price:  # Fill what is left of the budget with the best rules that are still to be had.
            settle(problem, choice, Terms(affordable, 1.0, 0.0, budget), True)
        yield settled(choice, Terms(0.0, 1.0, 0.0, budget))
        larger = choice.copy()
        for doubt in () if price else (0.6, 0.3):
            yield settled(larger, Terms(0.0, doubt, 0.0, budget))
        while choice.spent[0]:
            price = _raised(price)
            yield settled(choice, Terms(price, 1.0, 0.0, int(choice.spent[0])))

    def _optimism(self, wanted: Bits) -> Floats:
        """Return how many hits a condition is expected to find by chance, for each set of rows.

        Choosing one of m comparisons takes log m of information, and a hit on a label with
        frequency p gives log 1/p. Where many labels are common, some of them fit any broad rule.
        """
        frequency = np.clip(sizes(wanted) / self._n_rows, 0.5 / self._n_rows, 0.3)
        n_common = np.count_nonzero(
            sizes(self._label_rows) / self._n_rows >= LEAST_USEFUL_PRECISION
        )
        crowding = 1 + 2 * frequency * np.log(max(1.0, float(n_common) / 8))
        return OPTIMISM * crowding * np.log(2 * self._n_comparisons) / -np.log(frequency)

    def _problem(self, covers: Bits, lengths: Ints, homes: Ints | None) -> tuple[Problem, Ints]:
        """Return the selection problem, and each candidate's hits for each of its options."""
        settings = self._settings
        options = np.empty((len(covers), MOST_OPTIONS), np.int64)
        hits = np.empty_like(options)
        self._workers.run(list_options, covers, self._label_scoring, self._floor, options, hits)
        if homes is not None:
            own = options == self._consequents.labels.argmax(axis=1)[homes, None]
            options[:, 0], hits[:, 0] = np.where(own, options, -1).max(1), (hits * own).max(1)
            options[:, 1:] = -1
        defaults = np.arange(len(covers) - len(self.default_labels), len(covers))
        options[lengths == 0] = -1
        if self._n_rows >= settings.min_coverage:
            options[defaults, 0] = self.default_labels
            hits[defaults, 0] = sizes(self._label_rows[self.default_labels])
        candidates, places = np.nonzero(options >= 0)
        labels = options[candidates, places]
        by_label = np.argsort(labels, kind="stable")
        problem = Problem(
            covers,
            lengths,
            options,
            labels[by_label].searchsorted(np.arange(len(self._label_rows) + 1)),
            candidates[by_label],
            self._label_rows,
            self._optimism(self._label_rows),
            OBJECTIVES.index(settings.objective),
            MOST_OPTIONS if settings.consequents == "combinations" else 1,
        )
        return problem, hits

    def _token_winners(self, covers: Bits, lengths: Ints, homes: Ints | None) -> Selection:
        """Return the thesis's classifier: each token winner, with all that it won for."""
        settings = self._settings
        fitness = np.empty((len(covers), len(self.scoring.belongs)), np.float32)
        corrected = np.zeros(fitness.shape[::-1], np.float32)
        self.score(covers, lengths, np.arange(len(covers)), fitness)
        if homes is not None:
            keep_at_home(fitness, homes)
        self._workers.run(compete, covers, fitness, self.scoring.belongs, corrected)
        order = np.argsort(-corrected.max(axis=0), kind="stable")
        if settings.max_conditions:
            order = order[np.cumsum(lengths[order]) <= settings.max_conditions]
        won = sparse.csr_array(corrected.T[order] > 0) @ self._consequents.labels
        places, labels = np.nonzero(won)
        members = order[places]
        hits, covered = sizes(covers[members] & self._label_rows[labels]), sizes(covers)[members]
        kept = hits / covered >= settings.min_precision
        members, labels = members[kept], labels[kept]
        given = np.zeros_like(self._label_rows)
        np.bitwise_or.at(given, labels, covers[members])
        return self._selection(
            members, labels, hits[kept], covered[kept], np.zeros(len(labels)), given
        )

    def _selection(
        self, members: Ints, labels: Ints, hits: Ints, covered: Ints, doubt: Floats, given: Bits
    ) -> Selection:
        """Estimate each vote's probability, and each label's where no rule gives it."""
        missed, left = sizes(self._label_rows & ~given), self._n_rows - sizes(given)
        baselines = (missed + 0.5) / (left + 1)
        confidence = (hits + 0.5 + doubt * baselines[labels]) / (covered + 1 + doubt)
        order = reading_order(members, labels, hits)
        return Selection(
            members[order], labels[order], confidence[order].round(4).clip(1e-4), baselines
        )


def keep_at_home(fitness: Floats, homes: Ints) -> None:
    """Leave each individual only its fitness for the consequent of its own population."""
    fitness *= homes[:, None] == np.arange(fitness.shape[1])


def _raised(price: float) -> float:
    return 1.5 * price + 0.25
