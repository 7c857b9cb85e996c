"""Learning rules whose points are added up."""

import numpy as np
from scipy.special import expit, logit

from mlcore.data.bitsets import Bits, Flags, Floats, Ints, pack, sizes, unpack
from mlcore.data.comparisons import Comparisons
from mlcore.evolution.merit import MOST_LABELS, Scoring, score_gains
from mlcore.evolution.path import Selection, by_size
from mlcore.evolution.points import Model, boost, recentre_all, settle_weights
from mlcore.evolution.population import Population
from mlcore.evolution.settings import Settings
from mlcore.evolution.tune import T
from mlcore.evolution.workers import Workers
from mlcore.rules.ruleset import POINTS_PER_LOGIT


class WeightedVoting:
    fitness_is_fixed = False

    def __init__(
        self, Y: Flags, comparisons: Comparisons, settings: Settings, workers: Workers
    ) -> None:
        self._settings, self._workers, self._all_rows = settings, workers, comparisons.known[0]
        self._truth = np.ascontiguousarray(Y.T, np.float32)
        n_rows, n_labels = Y.shape
        self._everyone = np.arange(n_rows, dtype=np.uint32)
        label_rows = pack(Y.T)
        belongs = np.stack([label_rows, label_rows ^ self._all_rows], axis=1).reshape(
            2 * n_labels, -1
        )
        longest = settings.n_genes * settings.head_length
        self.scoring = Scoring(
            True,
            belongs,
            sizes(belongs).astype(np.float32),
            np.ones(n_labels, np.float32),
            settings.min_coverage,
            int(T("sample", 256)),
            np.array(
                [
                    T("addfirst", 0.3),
                    T("l0", 0.3),
                    T("l1", 80),
                    T("lpow", 1),
                    T("extra", 1),
                    T("sweeps", 1),
                    T("redo", 1),
                    T("npow", 0),
                    T("bern", 0.1),
                ],
                np.float32,
            ),
            np.empty(0, np.int64),
            np.empty(0, np.uint32),
            np.float32(0),
            np.float32(0),
            np.zeros((n_rows, 2 * n_labels), np.float32),
            (np.arange(longest + 2).clip(1) ** -T("lenpow", 0.5)).astype(np.float32),
            MOST_LABELS if settings.consequents == "combinations" else 1,
        )
        self.needs = (
            np.repeat(sizes(label_rows) ** T("need", 0.5), 2)
            * np.tile([1, T("against", 0.3)], n_labels)
            + 1e-9
        )

    def _model(self, n_candidates: int) -> Model:
        n_rows = self._truth.shape[1]
        intercepts = logit((self._truth.sum(axis=1, dtype=np.float64) + 0.5) / (n_rows + 1))
        return Model(
            self._truth,
            np.repeat(np.exp(intercepts).astype(np.float32)[:, None], n_rows, axis=1),
            intercepts,
            np.full((n_candidates, MOST_LABELS), -1),
            np.zeros((n_candidates, MOST_LABELS)),
            np.full(n_candidates, np.inf),
            np.zeros(1, np.int64),
        )

    def first_memory(self) -> Model:
        return self._model(0)

    def recall(self, memory: Model) -> None:
        recentre_all(memory, self._everyone, self.scoring)

    def score(self, covers: Bits, lengths: Ints, chosen: Ints, fitness: Floats) -> None:
        self._workers.run(score_gains, covers, lengths, chosen, self.scoring, fitness)

    def rows_for_newcomers(self, memory, consequents: Ints, random: np.random.Generator) -> Bits:
        draw = lambda: random.bit_generator.random_raw((len(consequents), len(self._all_rows)))
        share = T("share", 2)
        return self._all_rows & (
            draw() if share == 1 else draw() | draw() if share == 2 else draw() | ~np.uint64(0)
        )

    def rows_for_children(self, last, parents, consequents, random) -> Bits:
        return self.rows_for_newcomers(None, consequents, random)

    def learn(
        self,
        memory: Model,
        population: Population,
        newcomers: Ints,
        consequents: Ints,
        winners: Ints,
        searched: Ints,
    ) -> Ints:
        n_steps = int(T("steps", 6) + T("stepsl", 0.3) * len(self._truth))
        stepped = boost(
            population.covers,
            population.lengths,
            population.fitness.max(axis=1),
            self.scoring,
            self._truth,
            memory.odds,
            T("rate", 0.4),
            n_steps,
        )
        self.recall(memory)
        self.teacher = memory
        keep = T("keep", 1)
        return (
            stepped
            if keep == 0
            else np.union1d(stepped, searched)
            if keep == 1
            else np.union1d(np.union1d(stepped, searched), winners)
        )

    def select(self, covers: Bits, lengths: Ints) -> tuple[list[Selection], int]:
        model, settings = self._model(len(covers)), self._settings
        if T("soft", 0):
            model = model._replace(
                truth=(
                    self._truth * (1 - T("soft", 0))
                    + T("soft", 0) * self.teacher.odds / (1 + self.teacher.odds)
                ).astype(np.float32)
            )
        tune = self.scoring.tune.copy()
        tune[1] *= T("sl0", 1)
        tune[2] *= T("sl1", 1)
        scoring = self.scoring._replace(
            gradients=np.empty_like(self.scoring.gradients),
            caution=self.scoring.caution.copy(),
            tune=tune,
        )
        recentre_all(model, self._everyone, scoring)
        model.hopes[(sizes(covers) < settings.min_coverage) | (lengths == 0)] = 0
        costs = np.maximum(lengths, 1) ** float(T("costpow", 1))
        budget = settings.budget(len(self._truth))
        fair = T("fair", 2.0)
        prices = fair * T("ratio", 0.6) ** np.arange(-40.0, 3 if T("full", 1) else 1)
        sized = [(0, self._selection(model, covers))]
        for price in prices[prices <= max(fair, len(self._everyone) / 8)]:
            settle_weights(model, covers, lengths, costs, scoring, price, budget, self._everyone)
            sized.insert(
                0 if price >= fair else len(sized),
                (int(model.spent[0]), self._selection(model, covers)),
            )
            if model.spent[0] >= budget:
                break
        return by_size(sized)

    def _selection(self, model: Model, covers: Bits) -> Selection:
        points = np.where(model.labels >= 0, np.round(model.weights * POINTS_PER_LOGIT), 0)
        members, places = np.nonzero(points)
        labels = model.labels[members, places]
        p = (model.odds / (1 + model.odds)).ravel()
        y = self._truth.ravel()
        grid = np.arange(-30, 8) / 10
        idx = np.searchsorted(expit(grid), p)
        n = np.bincount(idx, minlength=len(grid) + 1)[::-1].cumsum()[::-1][1:]
        tp = np.bincount(idx, y, minlength=len(grid) + 1)[::-1].cumsum()[::-1][1:]
        f = 2 * tp / (n + y.sum())
        if T("plug", 0):
            cut = logit(f.max() * T("plug", 0))
        else:
            cut = grid[np.convolve(f, [1, 2, 3, 2, 1], "same").argmax()] + T("shift", 0)
        marks = np.ceil((cut - model.intercepts) * POINTS_PER_LOGIT).astype(int)
        return Selection(members, labels, points[members, places], expit(model.intercepts), marks)
