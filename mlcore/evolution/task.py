"""What rules are sought for: the labels, the settings and the guidance.

The search and the final selection share this, and no other state.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mlcore import chance
from mlcore.data.outcomes import OutcomeKind
from mlcore.data.statistics import distinct_sets
from mlcore.evolution import consequents
from mlcore.evolution.consequents import Consequents
from mlcore.evolution.fitness.counting import HitCounter
from mlcore.evolution.fitness.vote_test import VoteTest
from mlcore.evolution.guidance.guide import Guide
from mlcore.evolution.parts import Parts
from mlcore.evolution.settings import Settings
from mlcore.kernels.bitsets import count_rows, pack, unpack
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Flags, Floats, Ints

# Under label powerset, each label set costs as much as a label. The rarer ones have too few rows
# to learn a rule from.
MOST_LABEL_SETS = 256
# About how many conditions a noisy label has in all its rules, in the benchmarks.
USUAL_CONDITIONS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    """The labels to learn, and on what terms. Its arrays of numbers have shape (n_labels,)."""

    label_rows: Bits
    """The rows that have each label. Shape (n_labels, n_words)."""
    known_rows: Bits
    """The rows in which each label is known. No others count for or against a rule."""
    all_rows: Bits
    n_rows: int
    copies_of_row: Ints
    """How many times each row is there, because of its weight. Shape (n_rows,)."""
    n_tries: float
    """The independent comparisons that were tried. The more there are, the luckier is the best."""
    settings: Settings
    left_out_parts: frozenset[str]
    guide: Guide
    workers: Workers
    unlearnable: Mapping[int, str] = field(default_factory=dict)
    """The labels that no rule may vote on, each with the reason. The final selection finds them."""

    @cached_property
    def parts(self) -> Parts:
        return Parts.of(self.settings, self.left_out_parts)

    @property
    def n_labels(self) -> int:
        return len(self.label_rows)

    @property
    def Y(self) -> Flags:
        """Shape (n_rows, n_labels)."""
        return unpack(self.label_rows, self.n_rows).T

    @property
    def outcome(self) -> OutcomeKind:
        return self.guide.outcome

    @property
    def budget(self) -> int:
        """The conditions that the kept rules leave for learned ones."""
        return self.settings.budget(len(self.guide.labels)) - self.guide.n_kept_conditions

    @cached_property
    def n_positive(self) -> Ints:
        return count_rows(self.label_rows)

    @cached_property
    def n_known(self) -> Ints:
        return count_rows(self.known_rows)

    @cached_property
    def frequencies(self) -> Floats:
        return self.n_positive / self.n_known.clip(1)

    @cached_property
    def hit_counter(self) -> HitCounter:
        """Counts a cover's hits for each label."""
        return HitCounter.of(self.label_rows, self.known_rows, self.all_rows)

    def granted_rows(self) -> Bits:
        """Return the rows that kept rules give each label to. Shape (n_labels, n_words)."""
        granted = np.zeros_like(self.label_rows)
        np.bitwise_or.at(granted, self.guide.kept_votes.labels, self.guide.kept_votes.covers)
        return granted

    # The answers of `chance`, for these rows.

    @cached_property
    def copies(self) -> float:
        """How many of all the rows are as much evidence as one."""
        return float(self.copies_of_row.mean())

    def originals(self, rows: Bits) -> Ints:
        """Count the rows of some sets without their copies. `rows` has shape (n_sets, n_words)."""
        if self.copies == 1:
            return count_rows(rows)
        shares = 1 / self.copies_of_row
        return np.array([shares[unpack(each, self.n_rows)].sum() for each in rows]).round()

    @cached_property
    def vote_test(self) -> VoteTest:
        is_learnable = ~np.isin(np.arange(self.n_labels), list(self.unlearnable))
        return VoteTest.of(
            self.hit_counter, self.known_rows, is_learnable, self.copies_of_row, self.n_tries
        )

    @cached_property
    def condition_nats(self) -> float:
        """The evidence that one condition needs, as the rows count it with their copies."""
        return self.copies * self.vote_test.condition_bar

    @cached_property
    def lucky_hits(self) -> float:
        """The least that a condition owes to luck: what it would in a rule that is never wrong."""
        return float(chance.luck(self.copies, self.condition_nats))

    def condition_prices(self, hits: Floats, n_given: Floats) -> Floats:
        """Return for each label the hits that any one of its conditions must gain.

        The greedy learner and rule lists need such a flat price. It is the luck of fitting a usual
        number of conditions, shared among them, if the label is given to `n_given` rows with so
        many `hits`.
        """
        variance = self.vote_test.label_copies * chance.variance_of_hits(hits, n_given)
        shared_luck = chance.luck(variance, chance.ONE_TRY * USUAL_CONDITIONS) / USUAL_CONDITIONS
        return np.maximum(self.lucky_hits, shared_luck)

    @cached_property
    def foreseen_prices(self) -> Floats:
        """The same before any rule: as if a label were given as often as it is on, half rightly."""
        return self.condition_prices(self.n_positive / 2, self.n_positive)

    # Other tasks that follow from this one.

    def under(self, settings: Settings) -> "Task":
        return replace(self, settings=settings)

    def consequents(self) -> Consequents:
        """Return what rules compete to predict, in the rows where no kept rule does already."""
        is_open = ~self.granted_rows()
        positives, known = self.label_rows & is_open, self.known_rows & is_open
        if not (self.settings.combines and positives.any()):
            return consequents.single_labels(positives, known)
        Y = unpack(positives, self.n_rows).T
        if self.settings.contains_consequents:
            return consequents.labels_and_common_sets(Y, positives, known)
        return consequents.exact_sets(Y, known)

    def by_label_set(self) -> tuple[Flags, "Task"]:
        """Return the commonest label sets, and a task that has each of them as a label.

        The sets have shape (n_sets, n_labels), and the commonest is the first.
        """
        Y = self.Y
        example_rows, set_of_row, counts = distinct_sets(Y)
        commonest = np.argsort(-counts, kind="stable")[:MOST_LABEL_SETS]
        task = replace(
            self,
            label_rows=pack(set_of_row == commonest[:, None]),
            known_rows=np.tile(self.all_rows, (len(commonest), 1)),
            settings=replace(self.settings, consequents="single", objective="micro_f1"),
            unlearnable={},
        )
        return Y[example_rows[commonest]], task
