"""What rules are sought for. Fitness and the final selection share this, and nothing else."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlcore.data.outcomes import Outcome
from mlcore.data.statistics import distinct_sets
from mlcore.evolution.consequents import Consequents, find_consequents
from mlcore.evolution.guidance.guide import Guide
from mlcore.evolution.settings import Settings
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack, sizes, unpack
from mlcore.kernels.threads import Workers

OPTIMISM, LEAST_USEFUL_PRECISION = 0.54, 0.12
NOISE_SHARE = 0.18
FEW_ROWS, RARE_SHARE = 0.1, 0.25
"""A rule covers at least this much of the root of the rows, or else of its label's rows."""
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
    guide: Guide
    copies: float = 1.0
    """Under weights, how many of the rows are as much evidence as one that is no copy."""

    @property
    def outcome(self) -> Outcome:
        return self.guide.outcome

    @property
    def budget(self) -> int:
        """The conditions that the kept rules leave."""
        return self.settings.budget(len(self.guide.labels)) - self.guide.n_kept_conditions

    @property
    def least_rows(self) -> Ints:
        """For each label, the rows that a chosen rule must cover. Fewer will do for a rare one."""
        few = FEW_ROWS * (self.copies * self.n_rows) ** 0.5
        least = np.minimum(few, RARE_SHARE * sizes(self.label_rows))
        return np.ceil(least).astype(np.int64).clip(self.settings.min_coverage)

    @property
    def Y(self) -> Flags:
        return unpack(self.label_rows, self.n_rows).T

    @property
    def n_positives(self) -> float:
        """The labels that are on, in all rows together."""
        return max(1.0, sizes(self.label_rows).sum() / self.copies)

    @property
    def frequencies(self) -> Floats:
        return sizes(self.label_rows) / sizes(self.known_rows).clip(1)

    @property
    def naming(self) -> float:
        """The information, in nats, that it takes to name one comparison or its opposite."""
        return self.copies * float(np.log(2 * self.n_comparisons))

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

    def noise(self, given: Bits) -> Floats:
        """Return the hits that a condition must gain, for the gain to recur in other rows.

        It is a share of the standard deviation of each label's hits, were the rows drawn again.
        """
        hits, rows = sizes(given & self.label_rows), sizes(given & self.known_rows)
        return NOISE_SHARE * np.sqrt(self.copies * hits * (rows - hits) / rows.clip(1))

    def beside_kept(self) -> "Task":
        """Return the task of giving the labels where no kept rule does."""
        left = ~self.guide.granted(self.label_rows)
        return self._replace(label_rows=self.label_rows & left, known_rows=self.known_rows & left)

    def by_label_set(self) -> tuple[Flags, "Task"]:
        """Return the commonest label sets, and a task that has each of them as a label."""
        Y = self.Y
        examples, own_set, counts = distinct_sets(Y)
        classes = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
        settings = replace(self.settings, consequents="single", objective="micro_f1")
        class_rows = pack(own_set == classes[:, None])
        known = np.tile(self.all_rows, (len(classes), 1))
        return Y[examples[classes]], self._replace(
            label_rows=class_rows, known_rows=known, settings=settings
        )
