"""Learning rules whose points are added up."""

import numpy as np
from scipy.special import expit, logit

from mlcore.decision.thresholds import best_cuts
from mlcore.evolution.binning import Comparisons
from mlcore.evolution.fitness import MOST_LABELS, Scoring, score_gains
from mlcore.evolution.population import Population
from mlcore.evolution.rule_path import Selection, Sized, reading_order
from mlcore.evolution.selection.logistic import Fit, Votes, add_rules, boost, publish
from mlcore.evolution.settings import Settings, usual_budget
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack, sizes
from mlcore.kernels.threads import Workers
from mlcore.rules.decision_tuning import points_needed
from mlcore.rules.voting import POINTS_PER_LOGIT

BOOSTING_RIDGE, SELECTION_RIDGE = 100.0, 400.0
FAIR_PRICE, PRICE_RATIO = 0.5, 0.6
SURE_PRICE, SLIGHT_RIDGE = 10.0, 5.0
NOISY, CLEAN_SHARE = 0.6, 0.4
"""The doubt that sure rules leave in noisy labels, and the share of the penalty for clean ones."""
WORTHWHILE, ENOUGH_POSITIVES = 0.1, 20_000
"""A condition must raise the training score by this much, over the number of labels that are on."""
AGAINST_SHARE = 0.3
"""How many newcomers look for evidence against a label, for each that looks for evidence for it."""


class WeightedVoting:
    """Fitness is the gain on what a boosted ensemble of earlier rules still gets wrong.

    Consequent 2k votes for label k, and 2k + 1 against it. The memory is the ensemble's odds.
    """

    fitness_is_fixed = False
    default_labels = ()  # The pass marks do the work of always-true rules.

    def __init__(
        self, Y: Flags, comparisons: Comparisons, settings: Settings, workers: Workers
    ) -> None:
        self._settings, self._workers, self._all_rows = settings, workers, comparisons.known[0]
        self._truth = np.ascontiguousarray(Y.T, np.uint8)
        self._everyone = np.arange(len(Y), dtype=np.uint32)
        label_rows = pack(Y.T)
        self._priors = logit((sizes(label_rows) + 0.5) / (len(Y) + 1))
        sides = np.stack([label_rows, label_rows ^ self._all_rows], axis=1)
        self.scoring = Scoring.for_weighted(sides.reshape(-1, sides.shape[2]), len(Y), settings)
        self.needs = np.outer(np.sqrt(sizes(label_rows)), [1, AGAINST_SHARE]).ravel()

    def first_memory(self) -> Floats:
        odds = np.exp(self._priors).astype(np.float32)
        return np.repeat(odds[:, None], len(self._everyone), axis=1)

    def recall(self, memory: Floats) -> None:
        self._workers.run(publish, self._ensemble(memory), self.scoring)

    def score(self, covers: Bits, lengths: Ints, chosen: Ints, fitness: Floats) -> None:
        self._workers.run(score_gains, covers, lengths, chosen, self.scoring, fitness)

    def rows_for_newcomers(
        self, memory: Floats, consequents: Ints, random: np.random.Generator
    ) -> Bits:
        return self._sample(len(consequents), random)

    def rows_for_children(
        self, last: Population, parents: Ints, consequents: Ints, random: np.random.Generator
    ) -> Bits:
        return self._sample(len(consequents), random)

    def learn(
        self, memory: Floats, population: Population, newcomers: Ints, consequents: Ints
    ) -> Ints:
        """Boost the ensemble with the generation's best rules, and return them."""
        stepped = boost(
            self._ensemble(memory),
            population.covers,
            population.lengths,
            population.fitness.max(axis=1),
            self.scoring,
            6 + len(self._truth) // 3,
        )
        self.recall(memory)
        return stepped

    def select(self, covers: Bits, lengths: Ints) -> Sized:
        """Choose rule sets of several sizes from the candidates."""
        budget = self._settings.budget(len(self._truth))
        # A larger budget is best spent on more rules that each say less.
        spread = float(np.clip(budget / usual_budget(len(self._truth)), 1, 10)) ** 0.75
        allowed = (sizes(covers) >= self._settings.min_coverage) & (lengths > 0)
        allowed &= _shortest_of_each(covers, lengths)
        ridge = self._selection_ridge(covers, lengths, allowed) * spread**0.65
        fit, votes, scoring = self._empty_model(allowed, ridge, spread)
        fair = FAIR_PRICE / spread
        prices = fair * PRICE_RATIO ** np.arange(-40, 3)
        points = [(0, np.inf, *self._selection(fit, votes))]
        for price in prices[prices <= max(fair, len(self._everyone) / 8)]:
            spent = points[-1][0]
            if added := add_rules(fit, votes, covers, lengths, scoring, price, budget - spent):
                points.append((spent + added, price, *self._selection(fit, votes)))
        # Of the sets whose rules all paid a fair price, recommend the best for its size.
        charge = WORTHWHILE / np.clip(np.count_nonzero(self._truth), 1, ENOUGH_POSITIVES)
        points.sort(key=lambda point: (point[1] < fair, charge * point[0] - point[3]))
        return iter([(size, selection) for size, _, selection, _ in points])

    def _ensemble(self, odds: Floats) -> Fit:
        return Fit(self._truth, odds, self._everyone, boosting_ridge(len(self._everyone)))

    def _empty_model(
        self, allowed: Flags, ridge: float, taper: float
    ) -> tuple[Fit, Votes, Scoring]:
        fit = Fit(self._truth, self.first_memory(), self._everyone, ridge)
        votes = Votes(
            np.full((len(allowed), MOST_LABELS), -1),
            np.zeros((len(allowed), MOST_LABELS)),
            self._priors.copy(),
            np.where(allowed, np.inf, 0),
            taper,
        )
        scoring = self.scoring._replace(
            gradients=np.empty_like(self.scoring.gradients),
            overall=self.scoring.overall.copy(),
            caution=self.scoring.caution.copy(),
        )
        self._workers.run(publish, fit, scoring)
        return fit, votes, scoring

    def _selection_ridge(self, covers: Bits, lengths: Ints, allowed: Flags) -> float:
        """Penalise a small data set by its rows, and less if a few sure rules explain it.

        Under the full penalty, clear-cut rules would be split into many that each say little.
        """
        n_rows = len(self._everyone)
        if n_rows * CLEAN_SHARE >= SELECTION_RIDGE:
            return SELECTION_RIDGE
        fit, votes, scoring = self._empty_model(allowed, SLIGHT_RIDGE, 1.0)
        doubt = scoring.overall[1::2]
        at_first = doubt.sum()
        for price in (2 * SURE_PRICE, SURE_PRICE):
            add_rules(fit, votes, covers, lengths, scoring, price, usual_budget(len(self._truth)))
        noise = doubt.sum() / at_first / NOISY
        return min(SELECTION_RIDGE, n_rows * float(np.clip(noise**2, CLEAN_SHARE, 1)))

    def _sample(self, count: int, random: np.random.Generator) -> Bits:
        """Draw sets of about three quarters of the rows, so that searches find different rules."""
        halves = random.bit_generator.random_raw((2, count, len(self._all_rows)))
        return self._all_rows & (halves[0] | halves[1])

    def _selection(self, fit: Fit, votes: Votes) -> tuple[Selection, float]:
        """Round the points, find how many each label needs, and score that on the training rows."""
        points = np.where(votes.labels >= 0, np.round(votes.weights * POINTS_PER_LOGIT), 0)
        members, places = np.nonzero(points)
        order = reading_order(members, votes.labels[members, places], abs(points[members, places]))
        members, places = members[order], places[order]
        cuts, score = best_cuts(fit.odds, fit.truth, self._settings.objective)
        selection = Selection(
            members,
            votes.labels[members, places],
            points[members, places],
            expit(votes.intercepts),
            points_needed(cuts, votes.intercepts),
        )
        return selection, score


def boosting_ridge(n_rows: int) -> float:
    """The full penalty would silence every rule about a handful of rows."""
    return BOOSTING_RIDGE * min(1, n_rows / 150)


def _shortest_of_each(covers: Bits, lengths: Ints) -> Flags:
    """Mark one candidate for each cover. Copies would share a weight, to dodge its penalty."""
    longest_first = np.argsort(lengths, kind="stable")[::-1].tolist()
    marked = np.zeros(len(covers), bool)
    marked[list({covers[i].tobytes(): i for i in longest_first}.values())] = True
    return marked
