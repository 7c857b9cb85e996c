"""Which of the main parameters matter on some data: each is tried lower and higher, by itself."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.evaluation.gaps import Gap
from mlcore.evaluation.sweep_values import scaled, sweepable
from mlcore.evaluation.sweeps import Outcomes, Sweep
from mlcore.evolution.settings import PARAMETERS, Settings

# These make 90 runs under five seeds, which is what fits into half a minute on the samples.
MAIN_PARAMETERS = (
    "max_conditions",
    "generations",
    "population_size",
    "n_genes",
    "head_length",
    "tournament_size",
    "mutation_rate",
    "crossover_rate",
    "token_competition",
)
# A half seldom shows an effect, and four times as much would take most of the study's time.
LOWER, HIGHER = 1 / 4, 2
# The study is a first look, so its time must not grow with the table. Every sample has fewer.
MOST_ROWS = 10_000


class Effect(NamedTuple):
    """What one other value of a parameter gains over the current one."""

    name: str
    value: Any
    gap: Gap


def knob_values(settings: Settings, n_labels: int) -> dict[str, list[Any]]:
    """Return the other values to try, of each main parameter that applies."""
    applying, values = sweepable(settings, n_labels), {}
    for name in (name for name in MAIN_PARAMETERS if name in applying):
        kind = PARAMETERS[name].type
        if kind is int:
            ends = [scaled(settings, name, n_labels, factor) for factor in (LOWER, HIGHER)]
        else:  # A rate at both of its ends, or a switch off and on.
            ends = [kind(0), kind(1)]
        values[name] = [value for value in ends if value != getattr(settings, name)]
    return values


class Knobs(Sweep):
    """A sweep that changes one parameter at a time. Its first point changes none."""

    @property
    def n_points(self) -> int:
        return len(self.points)

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        return [{}, *({name: value} for name, values in self.values.items() for value in values)]

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        return np.sort(np.random.default_rng(0).permutation(self.split.train)[:MOST_ROWS])

    def effects(self, outcomes: Outcomes) -> list[Effect]:
        """Return those that are in, with the parameter that has the largest first.

        A parameter's effects stay together, the lower value's before the higher's.
        """
        effects, largest = [], dict.fromkeys(self.values, 0.0)
        for point, gap in self.gaps(0, outcomes).items():
            ((name, value),) = self.points[point].items()
            effects.append(Effect(name, value, gap))
            largest[name] = max(largest[name], abs(gap.gain))
        return sorted(effects, key=lambda effect: -largest[effect.name])
