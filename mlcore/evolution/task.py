"""What rules are sought for. Fitness and the final selection share this, and nothing else."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlcore.data.outcomes import Outcome
from mlcore.data.statistics import distinct_sets
from mlcore.evolution.consequents import Consequents, find_consequents
from mlcore.evolution.settings import Settings
from mlcore.kernels.bitsets import Bits, Flags, Floats, pack, sizes, unpack
from mlcore.kernels.threads import Workers

OPTIMISM, LEAST_USEFUL_PRECISION = 0.54, 0.12
MOST_CLASSES = 256


class Task(NamedTuple):
    label_rows: Bits
    known_rows: Bits
    """For each label, the rows in which it is known. No others count for or against a rule."""
    all_rows: Bits
    n_rows: int
    n_comparisons: int
    settings: Settings
    workers: Workers
    outcome: Outcome

    @property
    def Y(self) -> Flags:
        return unpack(self.label_rows, self.n_rows).T

    @property
    def frequencies(self) -> Floats:
        return sizes(self.label_rows) / sizes(self.known_rows).clip(1)

    @property
    def naming(self) -> float:
        """The information, in nats, that it takes to name one comparison or its opposite."""
        return float(np.log(2 * self.n_comparisons))

    def consequents(self) -> Consequents:
        combines, contains = self.settings.combines, self.settings.contains_consequents
        return find_consequents(self.Y, self.label_rows, self.known_rows, combines, contains)

    def optimism(self, wanted: Bits, known: Bits) -> Floats:
        """Return how many hits a condition is expected to find by chance, for each set of rows.

        Choosing one of m comparisons takes log m of information, and a hit on a label with
        frequency p gives log 1/p. Where many labels are common, some of them fit any broad rule.
        """
        n_known = sizes(known).clip(1)
        frequency = np.clip(sizes(wanted) / n_known, 0.5 / n_known, 0.3)
        n_common = np.count_nonzero(self.frequencies >= LEAST_USEFUL_PRECISION)
        crowding = 1 + 2 * frequency * np.log(max(1.0, float(n_common) / 8))
        return OPTIMISM * crowding * self.naming / -np.log(frequency)

    def by_label_set(self) -> tuple[Flags, "Task"]:
        """Return the commonest label sets, and a task that has each of them as a label."""
        Y = self.Y
        examples, own_set, counts = distinct_sets(Y)
        classes = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
        settings = replace(self.settings, consequents="single", objective="micro_f1")
        if settings.final_selection:  # The usual budget goes by the labels, not by the classes.
            settings = replace(settings, max_conditions=settings.budget(len(self.label_rows)))
        class_rows = pack(own_set == classes[:, None])
        known = np.tile(self.all_rows, (len(classes), 1))
        return Y[examples[classes]], self._replace(
            label_rows=class_rows, known_rows=known, settings=settings
        )
