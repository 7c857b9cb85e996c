"""Token competition: the thesis's small example, and runs with and without it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mlcore.evolution.token_competition import compete
from mlcore.kernels.bitsets import pack, unpack
from mlcore.kernels.threads import Workers
from mlcore.learners.gc import GCClassifier
from mlcore.lessons import garden
from mlcore.support.arrays import Flags, Floats

THESIS = np.array([[1, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]])
"""Rules x plots: who covers what in table 4.2 of Ávila Jiménez's thesis."""

COMMON, RARE = garden.SUNFLOWER, garden.BLUEBELL
BEDS = {COMMON: [garden.Box(left=5, bottom=2)], RARE: [garden.Box(0, 3, 6, 9)]}
ACROSS = 20


class TokenGame(NamedTuple):
    fitness: Floats
    """As in the thesis's example, the number of plots that a rule covers."""
    won: Flags
    """Rules x plots."""
    corrected: Floats


class Champions(NamedTuple):
    """A generation's fittest rule for each plant of `BEDS`."""

    covers: Flags
    fitness: Floats
    copies: float
    """The share of the population that covers the same plots as the common plant's champion."""


def play(covers: Sequence[int]) -> TokenGame:
    """Play for the plots' tokens, given rule by rule what each covers."""
    flags = np.reshape(covers, THESIS.shape).astype(bool)
    fitness, n_plots = flags.sum(axis=1), THESIS.shape[1]
    # A game for each single plot tells who wins it, and a last one is for them all.
    games = np.vstack([np.eye(n_plots, dtype=bool), np.ones(n_plots, bool)])
    in_each = fitness[:, None].repeat(len(games), axis=1).astype(np.float32)
    corrected, _ = compete(pack(flags), in_each, pack(games), Workers(), shared=False)
    return TokenGame(fitness, corrected[:-1].T > 0, corrected[-1])


@lru_cache(maxsize=16)
def published_run(competing: bool, seed: int) -> list[Champions]:
    """Run GC-1 as published, and return each generation's champions."""
    learner = GCClassifier.as_published(
        consequents="single", token_competition=competing, random_state=seed
    )
    X, found = garden.tiles(ACROSS), []
    for trainer in learner.fit_in_steps(X, garden.grown(X, BEDS)):
        population = trainer.population
        covers = population.covers[population.fitness.argmax(axis=0)]
        copies = (population.covers == covers[0]).all(axis=1)[population.rule_of].mean()
        found.append(Champions(unpack(covers, len(X)), population.fitness.max(axis=0), copies))
    return found
