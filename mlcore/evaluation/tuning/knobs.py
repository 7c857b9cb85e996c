"""Which of the main parameters matter on some data: each is tried lower and higher, by itself."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.tuning.gaps import Gap
from mlcore.evaluation.tuning.sweep_values import scaled, sweepable
from mlcore.evaluation.tuning.sweeps import QuickSweep, TrialOutcomes
from mlcore.evolution.settings import PARAMETERS, Settings
from mlcore.trials.runner import Trial

# These make 90 runs under five seeds, which is what two cores do in half a minute on the samples.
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


class Effect(NamedTuple):
    """What one other value of a parameter gains over the current one."""

    name: str
    """The parameter's."""
    value: Any
    gap: Gap


def knob_values(settings: Settings, data: Dataset) -> dict[str, list[Any]]:
    """Return the other values to try, of each main parameter that applies."""
    applicable = sweepable(settings, data)
    n_labels = data.Y.shape[1]
    values = {}
    for name in MAIN_PARAMETERS:
        if name not in applicable:
            continue
        kind = PARAMETERS[name].type
        if kind is int:
            ends = [scaled(settings, name, n_labels, factor) for factor in (LOWER, HIGHER)]
        else:  # A rate at both of its ends, or a switch off and on.
            ends = [kind(0), kind(1)]
        values[name] = [value for value in ends if value != getattr(settings, name)]
    return values


class Knobs(QuickSweep):
    """A sweep that changes one parameter at a time. Its first point changes none."""

    @property
    def n_points(self) -> int:
        return len(self.points)

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        changes = [{name: value} for name, values in self.values.items() for value in values]
        return [{}, *changes]

    def effects(self, outcomes: TrialOutcomes) -> list[Effect]:
        """Return the effects that are known so far, with the parameter of the largest first.

        A parameter's effects stay together, the lower value's before the higher's.
        """
        effects = []
        largest_change = dict.fromkeys(self.values, 0.0)
        for point, gap in self.gaps(current=0, outcomes=outcomes).items():
            ((name, value),) = self.points[point].items()
            effects.append(Effect(name=name, value=value, gap=gap))
            largest_change[name] = max(largest_change[name], abs(gap.gain))
        return sorted(effects, key=lambda effect: -largest_change[effect.name])

    def _make_trials(self) -> list[Trial]:
        """Give each trial a process, so that several can run at once, and send it only `rows`."""
        data = self.data.of_rows(self.rows)
        trials = []
        for trial in super()._make_trials():
            assert trial.bundles is not None
            split = Split(
                train=np.searchsorted(self.rows, trial.split.train),
                test=np.searchsorted(self.rows, trial.split.test),
            )
            bundles = trial.bundles[self.rows]
            trials.append(trial._replace(data=data, split=split, bundles=bundles).in_subprocess())
        return trials
