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
BEDS = {COMMON: [garden.Box(left=5, bottom=2)], RARE: [garden.Box(right=3, bottom=6, top=9)]}
# Tiles along a side of the map.
ACROSS = 20


class TokenGame(NamedTuple):
    fitness: Floats
    """As in the thesis's example, the number of plots that a rule covers."""
    won: Flags
    """Whether each rule wins each plot's token. Shape (n_rules, n_plots)."""
    corrected: Floats
    """The fitness after the competition. Shape (n_rules,), as has `fitness`."""


class Champions(NamedTuple):
    """A generation's fittest rule for each plant of `BEDS`."""

    covers: Flags
    """Shape (n_plants, n_tiles)."""
    fitness: Floats
    """Shape (n_plants,)."""
    copies: float
    """The share of the population that covers the same plots as the common plant's champion."""


def play(covers: Sequence[int]) -> TokenGame:
    """Play for the plots' tokens, given rule by rule what each covers."""
    flags = np.reshape(covers, THESIS.shape).astype(bool)
    fitness = flags.sum(axis=1)
    n_plots = THESIS.shape[1]
    # A game for each single plot tells who wins it, and a last one is for them all.
    games = np.vstack([np.eye(n_plots, dtype=bool), np.ones(n_plots, bool)])
    fitness_by_game = fitness[:, None].repeat(len(games), axis=1).astype(np.float32)
    corrected, _ = compete(pack(flags), fitness_by_game, pack(games), Workers(), shared=False)
    return TokenGame(fitness=fitness, won=corrected[:-1].T > 0, corrected=corrected[-1])


@lru_cache(maxsize=16)
def published_run(competing: bool, seed: int) -> list[Champions]:
    """Run GC-1 as published, and return each generation's champions."""
    learner = GCClassifier.as_published(
        consequents="single", token_competition=competing, random_state=seed
    )
    X = garden.tiles(ACROSS)
    by_generation = []
    for trainer in learner.fit_in_steps(X, garden.grown(X, BEDS)):
        population = trainer.population
        covers = population.covers[population.fitness.argmax(axis=0)]
        is_like_champion = (population.covers == covers[0]).all(axis=1)  # By rule.
        champions = Champions(
            covers=unpack(covers, len(X)),
            fitness=population.fitness.max(axis=0),
            copies=is_like_champion[population.rule_of].mean(),
        )
        by_generation.append(champions)
    return by_generation
