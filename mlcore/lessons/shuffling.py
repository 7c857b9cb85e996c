"""Could it be chance? A run on shuffled labels, or on the real ones, and the test of its rules."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlcore import chance
from mlcore.kernels.bitsets import unpack
from mlcore.learners.gc import GCClassifier
from mlcore.learners.gc_trainer import Trainer
from mlcore.lessons import garden
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.expressions import Expression, conditions
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Flags, Floats

BED = garden.Box(left=5, bottom=4)
# The share of the plots whose record is wrong, so that a real rule is not perfect either.
NOISE = 0.1
# Plots along a side: few enough to count the dots, and enough new ones to tell a rule's true worth.
ACROSS = 12
NEW_ACROSS = 100
# By then the fittest rules seldom change.
N_GENERATIONS = 15
# As many rules as the picture has room for.
N_SHOWN = 3


class EvolvedRule(NamedTuple):
    """An evolved rule, before the final selection."""

    body: Expression
    n_plots: int
    """The training plots that it covers."""
    n_hits: int
    """Those of them that have a flower."""
    evidence: float
    bar: float
    """The evidence that a rule of this length needs, before its label counts as learnable."""
    new_precision: float
    """The share of the new plots that it covers which have a flower."""

    @property
    def precision(self) -> float:
        return self.n_hits / self.n_plots

    @property
    def passes(self) -> bool:
        return self.evidence > self.bar


class Experiment(NamedTuple):
    X: pd.DataFrame
    grows: Flags
    """Whether each training plot has a flower. Shape (ACROSS ** 2,)."""
    new_share: float
    """The share of all new plots that have one."""
    by_generation: list[list[EvolvedRule]]
    """The fittest first."""
    model: RuleSet
    """What the learner keeps in the end."""


@lru_cache(maxsize=16)
def experiment(is_shuffled: bool, seed: int) -> Experiment:
    random = np.random.RandomState(seed)
    X = garden.scattered(ACROSS, random)
    new = garden.scattered(NEW_ACROSS, random)
    grows = _noisy_records(X, random)
    new_grows = _noisy_records(new, random)
    if is_shuffled:
        grows, new_grows = random.permutation(grows), random.permutation(new_grows)

    # With genes of one condition and no laws, each rule is a rectangle.
    learner = GCClassifier(
        head_length=1, laws=False, objective="hamming", generations=N_GENERATIONS, random_state=seed
    )
    steps = learner.fit_in_steps(X, pd.DataFrame({garden.SUNFLOWER: grows}))
    by_generation = [_findings(trainer, grows, new, new_grows) for trainer in steps]
    return Experiment(
        X=X,
        grows=grows,
        new_share=float(new_grows.mean()),
        by_generation=by_generation,
        model=learner.rules_,
    )


def _noisy_records(plots: pd.DataFrame, random: np.random.RandomState) -> Flags:
    is_wrong = random.rand(len(plots)) < NOISE
    return BED.holds(plots).to_numpy() ^ is_wrong


def _findings(
    trainer: Trainer, grows: Flags, new: pd.DataFrame, new_grows: Flags
) -> list[EvolvedRule]:
    """Test the fittest rules of the latest generation, here and on the new plots."""
    population, genome_kind = trainer.population, trainer.genome_kind
    decoder = genome_kind.decoder(genome_kind.space.vocabulary)
    new_plots = CoverCache(new, decoder.columns)
    condition_bar = trainer.vote_test.condition_bar
    margin = float(chance.margin(n_searches=1, rank=1))  # There is one label.
    covers = unpack(population.covers, len(grows))

    findings = []
    for rule in _fittest_apart(population.fitness[:, 0], covers):
        body, _ = decoder.decode(population.genomes[population.first_individual[rule]])
        n_plots = int(covers[rule].sum())
        n_hits = int(grows[covers[rule]].sum())
        (new_cover,) = new_plots.covers([body])
        finding = EvolvedRule(
            body=body,
            n_plots=n_plots,
            n_hits=n_hits,
            evidence=float(chance.evidence(n_hits, n_plots, grows.sum(), len(grows))),
            bar=condition_bar * len(list(conditions(body))) + margin,
            new_precision=float(new_grows[new_cover].mean()),
        )
        findings.append(finding)
    return findings


def _fittest_apart(fitness: Floats, covers: Flags) -> list[int]:
    """Pick the fittest rules that share no plot, since most of a population are near copies.

    `fitness` has shape (n_rules,), and `covers` (n_rules, n_plots).
    """
    picked: list[int] = []
    for rule in np.argsort(-fitness, kind="stable").tolist():
        if len(picked) == N_SHOWN or fitness[rule] <= 0:
            break
        if not (covers[picked] & covers[rule]).any():
            picked.append(rule)
    return picked
