"""ENDER: gradient boosting whose base model is one rule, grown by the local search alone."""

from collections import Counter, defaultdict

import numpy as np

from mlcore.data.outcomes import outcome_of
from mlcore.evolution.fitness.boosting import boosting_ridge
from mlcore.evolution.fitness.gradients import Gradients, gradient_bytes, refresh, refresh_part
from mlcore.evolution.fitness.logistic import HIGHEST_ODDS, INTERCEPT_DAMPING, LONGEST_STEP, priors
from mlcore.evolution.fitness.scoring import score_covers
from mlcore.evolution.genomes.common import SearchPlan
from mlcore.evolution.genomes.kinds import GENOME_KINDS
from mlcore.evolution.guidance.guide import NO_LIMIT
from mlcore.evolution.settings import Settings
from mlcore.features.space import build_space
from mlcore.kernels.bitsets import pack, unpack
from mlcore.kernels.threads import Workers
from mlcore.learners.base import Training
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.expressions import Expression
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.support.arrays import Bits, Flags, Ints
from mlcore.support.memory import check_memory

# The rules that each step grows. One greedy rule from a sample is often poor, and the best of a
# few seldom is.
N_CANDIDATES = 3
# As for GC-k's newcomers. A rule starts empty, so its first try adds a condition either way.
CHANCE_OF_ADDING = 0.4
# The drop in deviance that a rule must bring: what Akaike's criterion charges for one parameter.
LEAST_BOOSTING_GAIN = 2.0
# It leaves a label that is fully explained some probability of being drawn, as all may be.
_LEAST_HESSIAN = 1e-9


class Booster:
    """Each step may add a short rule against what the earlier ones still get wrong."""

    def __init__(
        self,
        training: Training,
        rule_length: int,
        learning_rate: float,
        subsample: float,
        seed: int,
    ) -> None:
        self._training = training
        self._rule_length = rule_length
        self._learning_rate = learning_rate
        self._subsample = subsample
        self._random = np.random.default_rng(seed)
        self._workers = Workers()
        space = build_space(training.table, self._workers)
        check_memory(gradient_bytes(*training.Y.shape), "Use fewer rows or labels.")
        # A rule is a genome with one comparison in each gene.
        settings = Settings(n_genes=rule_length, head_length=1)
        self._genome_kind = GENOME_KINDS[settings.genome](space, rule_length, 1, self._workers)
        self._decoder = self._genome_kind.decoder(space.vocabulary)

        label_rows, known_rows = pack(training.Y.T), pack(training.known.T)
        self._intercepts, odds = priors(label_rows, known_rows, space.n_rows)
        ridge = boosting_ridge(known_rows, training.copies)
        self._gradients = Gradients.of(label_rows, known_rows, odds, ridge, settings)
        refresh(self._gradients, self._workers)
        self._points: dict[Expression, Counter[str]] = defaultdict(Counter)
        """For the body of each rule so far, its points by label."""

    def step(self) -> None:
        """Grow a few rules on samples of the rows, and add the one that is best on them all."""
        genomes = self._grow()
        covers, lengths = self._genome_kind.express(genomes)
        gains = score_covers(covers, lengths, self._gradients, self._workers)
        # `gains` has two columns for each label: of a vote for it, and of one against it.
        gains[gains < LEAST_BOOSTING_GAIN * self._training.copies] = 0
        gains[lengths == 0] = 0
        best = gains.max(axis=1).argmax()
        # With its genes in order, a rule that is found again reads the same.
        body, _ = self._decoder.decode(np.unique(genomes[best], axis=0))
        points = self._points[body]
        for column in np.flatnonzero(gains[best]).tolist():
            label = column // 2
            points[self._training.labels[label]] += self._vote(covers[best], label)

    def rules(self, objective: str) -> RuleSet:
        """Return the rules so far. One that was found again has the sum of its points."""
        labels, Y = self._training.labels, self._training.Y
        rules = [
            _rule(body, points) for body, points in self._points.items() if any(points.values())
        ]
        # Rules with one main label stand together, and the strongest lead.
        places = {label: place for place, label in enumerate(labels)}
        rules.sort(key=lambda rule: (places[rule.labels[0]], -abs(rule.weights[0])))
        outcome = outcome_of(labels, Y, self._training.known)
        baselines, marks = tuned(self._gradients.odds, Y.T, self._intercepts, objective, outcome)
        return RuleSet(
            rules=tuple(rules),
            columns=self._decoder.columns,
            labels=labels,
            baselines=tuple(baselines.tolist()),
            voting="weighted",
            pass_marks=tuple(marks.tolist()),
        ).suited_to(outcome)

    def _grow(self) -> Ints:
        """Return the genomes of some candidates, each grown on a sample of the rows.

        Each aims at a label, more often at one that has much left to explain.
        """
        random, kind = self._random, self._genome_kind
        n_labels = len(self._training.labels)
        unexplained = np.sqrt(self._gradients.total_hessians.clip(_LEAST_HESSIAN), dtype=float)
        labels = random.choice(n_labels, N_CANDIDATES, p=unexplained / unexplained.sum())
        samples = random.random((N_CANDIDATES, kind.space.n_rows)) < self._subsample
        plan = SearchPlan(
            aims=2 * labels,
            in_play=pack(samples),
            tries=self._rule_length + 1,
            chance_of_adding=CHANCE_OF_ADDING,
            is_random_start=False,
            width=kind.search_width(n_labels),
            # All literals are in one group, which is forbidden nothing.
            group_of_literal=np.zeros(2 * len(kind.space.vocabulary.test), np.int32),
            forbidden_groups=np.zeros((N_CANDIDATES, 1), bool),
            longest=NO_LIMIT,
        )
        genomes = np.zeros((N_CANDIDATES, *kind.shape), np.int32)
        kind.improve(genomes, plan, self._gradients, short=True, seed=int(random.integers(2**62)))
        return genomes

    def _vote(self, cover: Bits, label: int) -> int:
        """Take a shrunken Newton step for the covered rows, in whole points, and return those."""
        gradients = self._gradients
        rows = unpack(cover, len(self._training.Y))
        probabilities = 1 - 1 / (1 + gradients.odds[label, rows])
        residual = (self._training.Y[rows, label] - probabilities).sum()
        hessian = (probabilities * (1 - probabilities)).sum()
        step = self._learning_rate * _newton_step(residual, hessian + gradients.penalties[label])
        points = round(step * POINTS_PER_LOGIT)
        self._add_weight(label, rows, points / POINTS_PER_LOGIT)

        # The vote has moved the label's mean probability, so the intercept takes a step too.
        total_hessian = gradients.total_hessians[label] + INTERCEPT_DAMPING
        intercept_step = _newton_step(gradients.total_residuals[label], total_hessian)
        self._intercepts[label] += intercept_step
        self._add_weight(label, slice(None), intercept_step)
        return points

    def _add_weight(self, label: int, rows: Flags | slice, weight: float) -> None:
        """Add to a label's log odds in some rows, and bring its gradients up to date."""
        odds = self._gradients.odds[label]
        odds[rows] = np.minimum(odds[rows] * np.float32(np.exp(weight)), HIGHEST_ODDS)
        refresh_part(self._gradients, label, len(self._intercepts))


def _rule(body: Expression, points: Counter[str]) -> Rule:
    """Return a rule with the labels that have points, the strongest first."""
    labels = [label for label in points if points[label]]
    labels.sort(key=lambda label: -abs(points[label]))
    weights = tuple(float(points[label]) for label in labels)
    return Rule(body=body, labels=tuple(labels), weights=weights)


def _newton_step(residual: float, hessian: float) -> float:
    return float(np.clip(residual / hessian, -LONGEST_STEP, LONGEST_STEP))
