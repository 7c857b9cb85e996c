"""Fitness where rules give points: the gain of a Newton step, on a rule's best three labels.

That takes the sums of a cover's residuals and Hessians, for all labels at once. The commonest
labels are *tabled*: a table has them for every row. For each other, *rare* label only its positive
rows are listed, and all other rows count alike. That gives an estimate, which tells the few rare
labels that are worth working out. No other module knows how this is laid out.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness.aim import MOST_LABELS, MOST_TABLED_LABELS, NO_LABEL, ROWS, Aim
from mlcore.evolution.fitness.logistic import (
    expected_in,
    expected_in_all_rows,
    newton_gain,
)
from mlcore.evolution.settings import Settings
from mlcore.features.derived import MOST_CONDITIONS
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE
from mlcore.kernels.compiling import inlined, kernel, method, routine
from mlcore.kernels.heap import enter_among_best
from mlcore.kernels.simd import prefetch
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Flags, Floats, Ints

# A label that is fully explained has a Hessian of 0, and gains would divide by that.
LEAST_PENALTY = 0.1
# The estimates of rare labels read about this many of a cover's entries. A label that gains much
# from a large cover shows in a sample of it too.
RARE_ENTRIES_READ = 2000
# A rare label whose estimate is under this share of the best gain so far is not worked out.
LEAST_ESTIMATE = 0.2
# As for `HitScoring`. Gains are shrunk by a penalty, and residuals vary more than hits do.
FINENESS_PRICE = np.float32(0.3)
SAMPLE_SIZE = 256

# The lanes of a sum have the labels' residuals from 0, and their Hessians from here.
HESSIAN_LANES = MOST_LABELS
# `Aim.parameters` has each label's penalty, and here the sign that the first label's weight must
# have, or 0 if it may have either.
REQUIRED_SIGN = MOST_LABELS

_FLOATS_IN_A_CACHE_LINE = 16
# Rows of the table are fetched this far ahead, so that they have arrived when they are added.
_ROWS_AHEAD = 16
# Greater than any real sum of residuals.
_UNBEATABLE = 1e15


def gradient_bytes(n_rows: int, n_labels: int) -> int:
    """Foresee the memory of a search's and its selection's odds and tables.

    That is three arrays of odds, and two tables with two floats for each tabled label.
    """
    return 4 * n_rows * (3 * n_labels + 4 * min(n_labels, MOST_TABLED_LABELS))


class RareLabels(NamedTuple):
    """An *entry* is a row in which a rare label is on. They are listed row after row."""

    row_starts: Ints
    """Row r has the entries from `row_starts[r]` up to `row_starts[r + 1]`."""
    labels: Ints
    """Shape (n_entries,), as have the next two."""
    residuals: Floats
    by_label: Ints
    """The entries again, label after label."""
    label_starts: Ints
    """Where each label begins in `by_label`. Shape (n_labels + 1,)."""
    total_residuals: Floats
    """The sum over each label's entries. Shape (n_labels,)."""

    @staticmethod
    def of(label_rows: Bits) -> "RareLabels":
        row_starts, labels = bitsets.sets_by_row(label_rows)
        by_label = labels.argsort(kind="stable")
        return RareLabels(
            row_starts=row_starts,
            labels=labels,
            residuals=np.zeros(len(labels), np.float32),
            by_label=by_label,
            label_starts=labels[by_label].searchsorted(np.arange(len(label_rows) + 1)),
            total_residuals=np.zeros(len(label_rows), np.float32),
        )


class Gradients(NamedTuple):
    """A model's odds, and all that follows from them. After changing the odds, `refresh` the rest.

    Arrays have shape (n_labels,), unless they say otherwise. `scoring.py` explains the methods.
    """

    positives: Bits
    """The rows with label k at 2k, and those without it at 2k + 1. Shape (n_sides, n_words)."""
    odds: Floats
    """Shape (n_labels, n_rows)."""
    place_in_table: Ints
    """-1 for a rare label."""
    table: Floats
    """Each tabled label's residual and Hessian, side by side. Shape (n_rows, 2 * n_tabled)."""
    rare: RareLabels
    total_residuals: Floats
    total_hessians: Floats
    penalty_shares: Floats
    penalties: Floats
    """The L2 penalty on weights: a share of the total Hessian, so noisy labels shrink most."""
    has_own_bans: Flags
    """Whether the guidance forbids some rules to vote on a label as they like."""
    per_condition: Floats
    """For each length of a rule, 1 / length. Fitness is the gain for each condition."""
    most_labels: int
    min_coverage: int
    fineness_price: np.float32 = FINENESS_PRICE
    sample_size: int = SAMPLE_SIZE

    @staticmethod
    def of(
        label_rows: Bits, known_rows: Bits, odds: Floats, ridge: float, settings: Settings
    ) -> "Gradients":
        """A label's penalty is the Hessian of `ridge` of its average rows. It is not yet fresh."""
        n_labels, n_words = label_rows.shape
        sides = np.stack([label_rows, known_rows ^ label_rows], axis=1)
        commonest_first = bitsets.count_rows(label_rows).argsort(kind="stable")[::-1]
        tabled = commonest_first[:MOST_TABLED_LABELS]
        place_in_table = np.full(n_labels, -1)
        place_in_table[tabled] = np.arange(len(tabled))
        rare_label_rows = label_rows.copy()
        rare_label_rows[tabled] = 0
        most_comparisons = settings.n_genes * ((settings.head_length + 1) // 2)
        lengths = np.arange(MOST_CONDITIONS * most_comparisons + 2)  # A search rates one more.
        return Gradients(
            positives=sides.reshape(2 * n_labels, n_words),
            odds=odds,
            place_in_table=place_in_table,
            table=np.zeros((odds.shape[1], 2 * len(tabled)), np.float32),
            rare=RareLabels.of(rare_label_rows),
            total_residuals=np.zeros(n_labels, np.float32),
            total_hessians=np.zeros(n_labels, np.float32),
            penalty_shares=(ridge / bitsets.count_rows(known_rows).clip(1)).astype(np.float32),
            penalties=np.ones(n_labels, np.float32),
            has_own_bans=np.zeros(n_labels, bool),
            per_condition=(1 / lengths.clip(1)).astype(np.float32),
            most_labels=MOST_LABELS if settings.consequents == "combinations" else 1,
            min_coverage=settings.min_coverage,
        )

    @method
    def score(
        self, aim: Aim, cover: Bits, n_covered: int, length: int, forbidden: Flags, fitness: Floats
    ) -> None:
        """A cover's whole gain is its fitness for each side that it would vote on."""
        gain = aim_at_best_labels(self, cover, forbidden, aim)
        for label in aim.labels:
            if label != NO_LABEL:
                fitness[_side(label, aim.residuals[label])] = gain * self.per_condition[length]

    @method
    def take_aim(self, aim: Aim, consequent: int, in_play: Bits) -> None:
        label = consequent // 2
        bitsets.assign(aim.positives, self.positives[2 * label])
        bitsets.fill(aim.labels, NO_LABEL)
        aim.labels[0] = label
        bitsets.fill(aim.parameters, self.penalties[label])
        aim.parameters[REQUIRED_SIGN] = 0
        if self.has_own_bans[label]:  # The search may use only what is allowed on this side.
            aim.parameters[REQUIRED_SIGN] = -1 if consequent % 2 else 1

    @method
    def widen_aim(self, aim: Aim, cover: Bits) -> None:
        """Let the labels that the cover says most about join the one that the search began with."""
        nothing_forbidden = self.has_own_bans[:0]
        sum_gradients(self, cover, nothing_forbidden, aim)
        for label in range(len(self.has_own_bans)):
            if self.has_own_bans[label]:
                aim.residuals[label] = 0
        aim.residuals[aim.labels[0]] = _UNBEATABLE
        _rank_labels(self, aim)
        for j in range(MOST_LABELS):
            aim.parameters[j] = self.penalties[aim.labels[j]]

    @method
    def sum_row(self, aim: Aim, row: int, weight: Any, lanes: Floats) -> None:
        bitsets.fill(lanes[:ROWS], 0)
        for j in range(MOST_LABELS):
            if aim.labels[j] != NO_LABEL:
                residual, hessian = _gradient_of_row(self, aim.labels[j], row)
                lanes[j] = weight * residual
                lanes[HESSIAN_LANES + j] = weight * hessian

    @method
    def sum_cover(self, aim: Aim, cover: Bits, lanes: Floats) -> None:
        rows = aim.rows[: bitsets.list_rows(cover, aim.rows)]
        lanes[ROWS] = len(rows)
        for j in range(MOST_LABELS):
            if aim.labels[j] != NO_LABEL:
                lanes[j], lanes[HESSIAN_LANES + j] = gradient_of(self, aim.labels[j], cover, rows)

    @method
    def merit(self, parameters: Floats, lanes: Any, length: int, to_beat: Any) -> Any:
        gain = np.float32(0)
        for j in range(MOST_LABELS):
            gain += newton_gain(lanes[j], lanes[HESSIAN_LANES + j], parameters[j])
        # A product and no branch, since this is the innermost step of the local search.
        has_required_sign = np.float32(lanes[0] * parameters[REQUIRED_SIGN] >= 0)
        return gain * self.per_condition[length] * has_required_sign


@inlined
def _side(label: int, residual: Any) -> int:
    """Return the side that rows with such a residual call for."""
    return 2 * label + 1 if residual < 0 else 2 * label


@inlined
def _gradient_of_row(gradients: Gradients, label: int, row: Any) -> tuple[Any, Any]:
    """Return a residual and a Hessian. Unsigned indices spare numba's test for negative ones."""
    is_on = bitsets.bit(gradients.positives[np.uint64(2 * label)], row)
    one = np.float32(1)
    against = one / (one + gradients.odds[np.uint64(label), np.uint64(row)])
    return np.float32(is_on) - one + against, against * (one - against)


@inlined
def gradient_of(gradients: Gradients, label: int, cover: Bits, rows: Ints) -> tuple[Any, Any]:
    """Return one label's sums of residuals and of Hessians over a cover, which has these rows."""
    expected, hessian = expected_in(gradients.odds[label], rows)
    return bitsets.count_both(cover, gradients.positives[2 * label]) - expected, hessian


# Finding a cover's best labels.


@routine
def aim_at_best_labels(gradients: Gradients, cover: Bits, forbidden: Flags, aim: Aim) -> np.float32:
    """Fill in the aim's labels, gains and sums for a cover, and return the sum of the gains.

    `forbidden` has shape (n_sides,), or (0,).
    """
    sum_gradients(gradients, cover, forbidden, aim)
    _rank_labels(gradients, aim)
    total = np.float32(0)
    for gain in aim.gains:
        total += gain
    return total


@routine
def _rank_labels(gradients: Gradients, aim: Aim) -> None:
    """Fill in the aim's labels and gains, from its sums."""
    bitsets.fill(aim.labels, NO_LABEL)
    bitsets.fill(aim.gains, 0)
    for label in range(len(gradients.penalties)):
        residual = aim.residuals[label]
        if residual:
            gain = newton_gain(residual, aim.hessians[label], gradients.penalties[label])
            enter_among_best(label, gain, aim.labels[: gradients.most_labels], aim.gains)


@routine
def sum_gradients(gradients: Gradients, cover: Bits, forbidden: Flags, aim: Aim) -> None:
    """Fill in the aim's sums for a cover. A forbidden vote gets 0, as may a rare label."""
    table = gradients.table
    bitsets.fill(aim.residuals, 0)
    bitsets.fill(aim.hessians, 0)
    # A rule such as "lacks this word" covers nearly every row, so it is quicker to sum the others.
    n_covered = bitsets.count(cover)
    is_broad = 2 * n_covered > len(table)
    bitsets.list_flipped(cover, ~np.uint64(0) if is_broad else np.uint64(0), aim.rows)
    rows = aim.rows[: min(n_covered, len(table) - n_covered)]

    sums = aim.table_sums[: table.shape[1]]
    bitsets.fill(sums, 0)
    for i in range(len(rows)):
        for j in range(0, len(sums), _FLOATS_IN_A_CACHE_LINE):
            prefetch(table, rows[min(i + _ROWS_AHEAD, len(rows) - 1)], j)
        gradients_of_row = table[rows[i]]
        for j in range(len(sums)):
            sums[j] += gradients_of_row[j]

    if len(gradients.rare.labels):
        _estimate_rare_labels(gradients, rows, is_broad, forbidden, aim)
        _work_out_rare_labels(gradients, cover, rows, is_broad, aim)
    for label in range(len(gradients.place_in_table)):
        place = gradients.place_in_table[label]
        if place < 0:
            continue
        residual, hessian = sums[2 * place], sums[2 * place + 1]
        aim.residuals[label] = gradients.total_residuals[label] - residual if is_broad else residual
        aim.hessians[label] = gradients.total_hessians[label] - hessian if is_broad else hessian
    for label in range(len(forbidden) // 2):
        if forbidden[_side(label, aim.residuals[label])]:
            aim.residuals[label] = 0


@routine
def _estimate_rare_labels(
    gradients: Gradients, rows: Ints, is_broad: bool, forbidden: Flags, aim: Aim
) -> None:
    """Fill in the aim's rare labels: those that a cover seems to speak for most.

    The cover has the `rows`, or if it `is_broad`, all the others.
    """
    rare, n_rows = gradients.rare, len(gradients.table)
    sampled = aim.residuals  # It serves as a buffer, and is 0 again at the end.
    stride = 1 + len(rows) * len(rare.labels) // (n_rows * RARE_ENTRIES_READ)
    for i in range(0, len(rows), stride):
        start, stop = rare.row_starts[rows[i]], rare.row_starts[rows[i] + 1]
        for entry in range(np.uint64(start), np.uint64(stop)):
            sampled[rare.labels[entry]] += rare.residuals[entry]

    bitsets.fill(aim.rare_labels, NO_LABEL)
    bitsets.fill(aim.rare_gains, 0)
    listed_share = np.float32(len(rows) / n_rows)
    covered_share = 1 - listed_share if is_broad else listed_share
    for label in range(len(sampled)):
        # A label's residuals add up to about 0. So if its negative rows are spread evenly, those
        # that are listed take away their share of what its positive rows add.
        residual = stride * sampled[label] - listed_share * rare.total_residuals[label]
        if is_broad:
            residual = -residual
        sampled[label] = 0
        if residual > 0 and not (len(forbidden) and forbidden[2 * label]):
            hessian = covered_share * gradients.total_hessians[label]
            gain = newton_gain(residual, hessian, gradients.penalties[label])
            enter_among_best(label, gain, aim.rare_labels, aim.rare_gains)


@routine
def _work_out_rare_labels(
    gradients: Gradients, cover: Bits, rows: Ints, is_broad: bool, aim: Aim
) -> None:
    """Fill in the exact sums of the aim's rare labels, as far as they may still be the best."""
    best_gain = 0.0
    for place in range(len(aim.rare_labels)):
        if aim.rare_gains[place] <= LEAST_ESTIMATE * best_gain:
            return
        label = aim.rare_labels[place]
        positives = gradients.positives[2 * label]
        expected, hessian = expected_in(gradients.odds[label], rows)
        if is_broad:
            expected = bitsets.count(positives) - gradients.total_residuals[label] - expected
            hessian = gradients.total_hessians[label] - hessian
        aim.residuals[label] = bitsets.count_both(cover, positives) - expected
        aim.hessians[label] = hessian
        gain = newton_gain(aim.residuals[label], hessian, gradients.penalties[label])
        best_gain = max(best_gain, gain)


# Following the odds.


def refresh(gradients: Gradients, workers: Workers) -> None:
    """Bring all that follows from the odds up to date."""
    workers.run(refresh_part, gradients)


@kernel
def refresh_part(gradients: Gradients, part: int, n_parts: int) -> None:
    """Refresh one stretch of the labels. With as many parts as labels, that is label `part`."""
    n_labels = len(gradients.odds)
    for label in range(n_labels * part // n_parts, n_labels * (part + 1) // n_parts):
        refresh_label(gradients, label)


@routine
def refresh_label(gradients: Gradients, label: int) -> None:
    odds, positives = gradients.odds[label], gradients.positives[2 * label]
    expected, hessian = expected_in_all_rows(odds)
    gradients.total_residuals[label] = bitsets.count(positives) - expected
    gradients.total_hessians[label] = hessian
    gradients.penalties[label] = LEAST_PENALTY + gradients.penalty_shares[label] * hessian
    if gradients.place_in_table[label] < 0:
        _refresh_entries(gradients.rare, label, odds, positives)
        return
    column = np.uint64(2 * gradients.place_in_table[label])
    for row in range(len(odds)):
        residual, row_hessian = _gradient_of_row(gradients, label, row)
        gradients.table[row, column] = residual
        gradients.table[row, column + ONE] = row_hessian


@routine
def _refresh_entries(rare: RareLabels, label: int, odds: Floats, positives: Bits) -> None:
    place = rare.label_starts[label]
    total = np.float32(0)
    for w in range(len(positives)):
        word = positives[w]
        while word:
            row = np.uint64(w * 64) + bitsets.lowest_bit(word)
            residual = np.float32(1) / (np.float32(1) + odds[row])
            rare.residuals[rare.by_label[place]] = residual
            total += residual
            place += 1
            word &= word - ONE
    rare.total_residuals[label] = total
