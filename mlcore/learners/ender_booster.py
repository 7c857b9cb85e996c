"""ENDER: gradient boosting whose base model is one rule, grown by the local search alone."""

from collections import Counter, defaultdict

import numpy as np

from mlcore.data.outcomes import outcome_of
from mlcore.evolution.fitness.boosting import boosting_ridge
from mlcore.evolution.fitness.f_scores import score_covers
from mlcore.evolution.fitness.gradients import (
    HIGHEST_ODDS,
    LONGEST_STEP,
    Gradients,
    gradient_bytes,
    priors,
    publish,
)
from mlcore.evolution.genomes.common import Goals, Limits, search_width
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.comparisons.genome import express, gene_length
from mlcore.evolution.genomes.comparisons.local_search import improve
from mlcore.evolution.settings import Settings
from mlcore.features.comparisons import compare_all
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack, unpack
from mlcore.learners.base import Training
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.expressions import Expression
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.support.memory import check_memory

N_CANDIDATES = 3
LEAST_GAIN = 2.0
"""A rule that gains less than this on all the rows is taken for chance, and left out."""
_ALONE = 0, 1
"""The `part` and `n_parts` of a kernel that shares its work with no other thread."""


class Booster:
    """Each step may add a short rule against what the earlier ones still get wrong."""

    def __init__(
        self, training: Training, length: int, learning_rate: float, subsample: float, seed: int
    ) -> None:
        table, Y, labels, *_ = training
        self._length, self._learning_rate, self._subsample = length, learning_rate, subsample
        self._labels, self._random = labels, np.random.default_rng(seed)
        vocabulary, self._comparisons = compare_all(table, quantiles=True)
        check_memory(gradient_bytes(*Y.shape), "Use fewer rows or labels.")
        self._decoder = Decoder(vocabulary)
        self._width = search_width(self._comparisons, len(labels))
        self._outcome = outcome_of(labels, Y, training.known)
        label_rows, known_rows = pack(Y.T), pack(training.known.T)
        self._intercepts, odds = priors(label_rows, known_rows, len(Y))
        self._least_gain, self._truth = LEAST_GAIN * training.copies, Y.T
        shape, ridge = (
            Settings(n_genes=length, head_length=1),
            boosting_ridge(known_rows, training.copies),
        )
        self._scoring = Gradients.of(label_rows, known_rows, odds, ridge, shape)
        publish(self._scoring, False, *_ALONE)
        self._points: dict[Expression, Counter[str]] = defaultdict(Counter)

    def step(self) -> None:
        """Grow a few rules on samples of the rows, and add the one that is best on them all."""
        genomes, each = self._grow(), np.arange(N_CANDIDATES)
        covers = np.empty((N_CANDIDATES, self._comparisons.known.shape[1]), np.uint64)
        lengths = np.empty(N_CANDIDATES, np.int64)
        gains = np.empty((N_CANDIDATES, 2 * len(self._labels)), np.float32)
        express(genomes, each, self._comparisons, covers, lengths, *_ALONE)
        score_covers(
            covers, lengths, np.zeros((N_CANDIDATES, 0), bool), each, self._scoring, gains, *_ALONE
        )
        gains[(gains < self._least_gain) | (lengths == 0)[:, None]] = 0
        best = gains.max(axis=1).argmax()
        # With its genes in order, a rule that is found again reads the same.
        points = self._points[self._decoder.decode(np.unique(genomes[best], axis=0))[0]]
        for label in (np.flatnonzero(gains[best]) // 2).tolist():
            points[self._labels[label]] += self._vote(covers[best], label)

    def rules(self, objective: str) -> RuleSet:
        """Return the rules so far. One that was found again has the sum of its points."""
        rules = []
        for body, points in self._points.items():
            if own := sorted(filter(points.get, points), key=lambda label: -abs(points[label])):
                rules.append(Rule(body, tuple(own), tuple(float(points[label]) for label in own)))
        # Rules with one main label stand together, and the strongest lead.
        places = {label: place for place, label in enumerate(self._labels)}
        rules.sort(key=lambda rule: (places[rule.labels[0]], -abs(rule.weights[0])))
        odds, columns = self._scoring.odds, self._decoder.columns
        terms = tuned(odds, self._truth, self._intercepts, objective, self._outcome)[:2]
        baselines, marks = (tuple(own.tolist()) for own in terms)
        model = RuleSet(tuple(rules), columns, self._labels, baselines, "weighted", marks)
        return model.suited_to(self._outcome)

    def _grow(self) -> Ints:
        """Aim each candidate at a label, more often at one that is still in doubt."""
        random, doubt = self._random, np.sqrt(self._scoring.doubt.clip(1e-9), dtype=float)
        aims = 2 * random.choice(len(doubt), N_CANDIDATES, p=doubt / doubt.sum())
        samples = random.random((N_CANDIDATES, self._truth.shape[1])) < self._subsample
        limits = Limits.none(N_CANDIDATES, self._comparisons)
        goals = Goals(aims, pack(samples), self._length + 1, self._width, limits)
        # A rule is a genome with one comparison in each gene.
        genomes = np.zeros((N_CANDIDATES, self._length, gene_length(1)), np.int32)
        seed = int(random.integers(2**62))
        improve(genomes, goals, self._comparisons, self._scoring, True, seed, *_ALONE)
        return genomes

    def _vote(self, cover: Bits, label: int) -> int:
        """Take a shrunken Newton step for the covered rows, in whole points, and return those."""
        scoring, rows = self._scoring, unpack(cover, self._truth.shape[1])
        chances = 1 - 1 / (1 + scoring.odds[label, rows])
        sums = np.array([self._truth[label, rows] - chances, chances * (1 - chances)]).sum(axis=1)
        step = self._learning_rate * _newton(sums, scoring.penalties[label])
        points = round(step * POINTS_PER_LOGIT)
        self._raise(label, rows, points / POINTS_PER_LOGIT)
        # The default score follows, damped for a label that is never or always on.
        shift = _newton(scoring.overall[2 * label :], 0.5)
        self._intercepts[label] += shift
        self._raise(label, slice(None), shift)
        return points

    def _raise(self, label: int, rows: Flags | slice, step: float) -> None:
        odds = self._scoring.odds[label]
        odds[rows] = np.minimum(odds[rows] * np.float32(np.exp(step)), HIGHEST_ODDS)
        publish(self._scoring, False, label, len(self._labels))  # One part of n is one label.


def _newton(sums: Floats, penalty: float) -> float:
    return float(np.clip(sums[0] / (sums[1] + penalty), -LONGEST_STEP, LONGEST_STEP))
