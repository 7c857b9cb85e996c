"""What a cover is worth where rules give points: its gain under logistic loss, and boosting.

Gains are drops in deviance, as a Newton step foresees them. No other module knows how the table
of gradients is laid out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from mlcore.evolution.fitness import MOST_LABELS, ROWS, Aim, new_aim
from mlcore.evolution.settings import Settings
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE, Bits, Flags, Floats, Ints, int64
from mlcore.kernels.compiling import kernel, method, routine
from mlcore.kernels.heap import entry, pop, push
from mlcore.kernels.simd import prefetch

LONGEST_STEP, LEARNING_RATE = 2.0, 0.4
SUREST = 20.0
"""A kept rule's weight counts as at most this, so that odds stay finite."""
LEAST_PENALTY, BOOSTING_RIDGE = 0.1, 100.0
HIGHEST_ODDS, GRAINS = np.float32(1e30), np.float32(2**30)
CURVATURE = 4
"""The lane of a cover's sums where the labels' curvatures start."""
SIDE = MOST_LABELS
"""The term of an aim that says if its first label is voted for (1), against (-1) or either way."""


class Fit(NamedTuple):
    """How far the labels are explained. `truth` and `odds` are labels x rows.

    An unknown label is off, with odds of 0. So it has no gradient, and no step changes that.
    """

    truth: Ints
    odds: Floats
    everyone: Ints
    n_known: Ints
    ridge: float
    """A label's L2 penalty is worth this many of its average rows: noisy labels shrink most."""

    @staticmethod
    def of(label_rows: Bits, known_rows: Bits, odds: Floats, ridge: float) -> "Fit":
        everyone = np.arange(odds.shape[1], dtype=np.uint32)
        truth = bitsets.unpack(label_rows, len(everyone)).view(np.uint8)
        return Fit(truth, odds, everyone, bitsets.sizes(known_rows).clip(1), ridge)


def priors(label_rows: Bits, known_rows: Bits, n_rows: int) -> tuple[Floats, Floats]:
    """Return the labels' intercepts before any rule, and the odds that those give each row."""
    intercepts = logit((bitsets.sizes(label_rows) + 0.5) / (bitsets.sizes(known_rows) + 1))
    odds = np.exp(intercepts).astype(np.float32)
    return intercepts, odds[:, None] * bitsets.unpack(known_rows, n_rows)


def boosting_ridge(known_rows: Bits, copies: float) -> float:
    """The full penalty would silence every rule about a handful of rows."""
    return BOOSTING_RIDGE * min(copies, float(bitsets.sizes(known_rows).mean()) / 150)


class Gradients(NamedTuple):
    """Everything that a gain depends on. `publish` fills it in."""

    belongs: Bits
    """Consequent 2k votes for label k, and has its rows. 2k + 1 votes against it."""
    table: Floats
    """For each row, each label's residual and curvature side by side."""
    overall: Floats
    """The table's sums over all rows."""
    penalties: Floats
    is_guided: Flags
    """For each label, whether some rules may not vote on it as they like."""
    length_factor: Floats
    most_labels: int
    min_coverage: int
    fineness_price: np.float32 = np.float32(0.3)
    sample_size: int = 256

    @staticmethod
    def of(label_rows: Bits, known_rows: Bits, n_rows: int, settings: Settings) -> "Gradients":
        sides = np.stack([label_rows, label_rows ^ known_rows], axis=1)
        lengths = np.arange(settings.n_genes * (settings.head_length + 1) + 2)
        return Gradients(
            sides.reshape(-1, sides.shape[2]),
            np.zeros((n_rows, 2 * len(label_rows)), np.float32),
            np.zeros(2 * len(label_rows), np.float32),
            np.ones(len(label_rows), np.float32),
            np.zeros(len(label_rows), bool),
            (1 / lengths.clip(1)).astype(np.float32),
            MOST_LABELS if settings.consequents == "combinations" else 1,
            settings.min_coverage,
        )

    @property
    def doubt(self) -> Floats:
        """Each label's curvature over all rows."""
        return self.overall[1::2]

    def sums(self, label: int, rows: Flags | None = None) -> Floats:
        """Return a label's residual and curvature, over some rows or all."""
        own = slice(2 * label, 2 * label + 2)
        return self.overall[own] if rows is None else self.table[rows, own].sum(axis=0)

    @method
    def score(
        self, aim: Aim, cover: Bits, covered: int, length: int, barred: Flags, fitness: Floats
    ) -> None:
        """A cover's gain is its fitness for the labels that it would vote for, or against."""
        gain = weigh(cover, barred, self, aim) * self.length_factor[length]
        for label in aim.labels:
            if label >= 0:
                fitness[2 * label + (aim.totals[2 * label] < 0)] = gain

    @method
    def take_aim(self, aim: Aim, consequent: int, in_play: Bits) -> None:
        bitsets.assign(aim.wanted, self.belongs[consequent & ~1])
        bitsets.fill(aim.labels, -1)
        aim.labels[0] = consequent >> 1
        bitsets.fill(aim.terms, self.penalties[consequent >> 1])
        aim.terms[SIDE] = self.is_guided[consequent >> 1] * (1 - 2 * (consequent & 1))

    @method
    def widen_aim(self, aim: Aim, cover: Bits) -> None:
        """Let the labels that the cover says most about join the one that the search began with."""
        sum_gradients(cover, self, aim)
        for label in range(len(self.is_guided)):
            aim.totals[2 * label] *= not self.is_guided[label]
        aim.totals[2 * aim.labels[0]] = 1e15
        best_labels(self, aim)
        for j in range(MOST_LABELS):
            aim.terms[j] = self.penalties[aim.labels[j]]

    @method
    def sum_row(self, aim: Aim, row: int, weight: Any, sums: Floats) -> None:
        bitsets.fill(sums[:ROWS], 0)
        for j in range(MOST_LABELS):
            if aim.labels[j] >= 0:
                sums[j] += weight * self.table[row, 2 * aim.labels[j]]
                sums[CURVATURE + j] += weight * self.table[row, 2 * aim.labels[j] + 1]

    @method
    def sum_cover(self, aim: Aim, cover: Bits, sums: Floats) -> None:
        sums[ROWS] = n_rows = bitsets.list_rows(cover, aim.rows)
        for j in range(MOST_LABELS):
            if aim.labels[j] >= 0:
                slope, curvature = np.float32(0), np.float32(0)
                column = np.uint64(2 * aim.labels[j])
                for i in range(n_rows):
                    slope += self.table[aim.rows[i], column]
                    curvature += self.table[aim.rows[i], column + ONE]
                sums[j], sums[CURVATURE + j] = slope, curvature

    @method
    def merit_of(self, terms: Floats, sums: Any, length: int) -> Any:
        gain = np.float32(0)
        for j in range(MOST_LABELS):
            gain += newton_gain(sums[j], sums[CURVATURE + j], terms[j])
        return gain * self.length_factor[length] * np.float32(sums[0] * terms[SIDE] >= 0)


@routine
def newton_gain(slope: Any, curvature: Any, penalty: Any) -> Any:
    return slope * slope / (abs(curvature) + penalty)


@routine
def sum_gradients(cover: Bits, gradients: Gradients, aim: Aim) -> None:
    """Sum the covered rows' gradients into `aim.totals`."""
    rows, totals = aim.rows, aim.totals
    bitsets.fill(totals, 0)
    covered, n_rows = bitsets.count(cover), len(gradients.table)
    # A rule such as "lacks this word" covers nearly every row, so it is quicker to sum the others.
    broad = 2 * covered > n_rows
    bitsets.list_flipped(cover, ~np.uint64(0) if broad else np.uint64(0), rows)
    n_listed = min(covered, n_rows - covered)
    for i in range(n_listed):
        for j in range(0, min(len(totals), 64), 16):  # The first cache lines of a row to come.
            prefetch(gradients.table, rows[min(i + 16, n_listed - 1)], j)
        own = gradients.table[rows[i]]
        for j in range(len(totals)):
            totals[j] += own[j]
    for j in range(len(totals) if broad else 0):
        totals[j] = gradients.overall[j] - totals[j]


@routine
def best_labels(gradients: Gradients, aim: Aim) -> float:
    """Aim at the labels that gain most by `aim.totals`, with their gains as terms. -1 fills up."""
    totals, labels, gains = aim.totals, aim.labels, aim.terms
    bitsets.fill(labels, -1)
    bitsets.fill(gains[:MOST_LABELS], 0)
    for label in range(len(gradients.penalties)):
        gain = newton_gain(totals[2 * label], totals[2 * label + 1], gradients.penalties[label])
        place = gradients.most_labels
        while place and gains[place - 1] < gain:
            if place < gradients.most_labels:
                gains[place], labels[place] = gains[place - 1], labels[place - 1]
            place -= 1
        if place < gradients.most_labels:
            gains[place], labels[place] = gain, label
    return gains[0] + gains[1] + gains[2]


@routine
def weigh(cover: Bits, barred: Flags, gradients: Gradients, aim: Aim) -> float:
    """Aim at the labels that gain most from a cover, by votes that are not barred."""
    sum_gradients(cover, gradients, aim)
    for label in range(len(barred) // 2):
        aim.totals[2 * label] *= not barred[2 * label + (aim.totals[2 * label] < 0)]
    return best_labels(gradients, aim)


@routine
def newton_step(slope: Any, curvature: Any) -> float:
    return min(max(slope / curvature, -LONGEST_STEP), LONGEST_STEP)


@routine
def scale_odds(odds: Floats, rows: Ints, step: float) -> None:
    factor = np.float32(np.exp(step))
    for i in range(len(rows)):
        odds[rows[i]] = min(odds[rows[i]] * factor, HIGHEST_ODDS)


@routine
def _publish(fit: Fit, label: int, rows: Ints, gradients: Gradients) -> tuple[float, float]:
    """Write some rows' gradients for a label, and return their sums."""
    odds, truth, slopes, curvatures = fit.odds[label], fit.truth[label], 0.0, 0.0
    for i in range(len(rows)):
        row = rows[i]
        against = np.float32(1) / (np.float32(1) + odds[row])
        slope = np.float32(truth[row]) - np.float32(1) + against
        curvature = against * (np.float32(1) - against)
        gradients.table[row, 2 * label] = slope
        gradients.table[row, 2 * label + 1] = curvature
        slopes, curvatures = slopes + slope, curvatures + curvature
    return slopes, curvatures


@routine
def publish_label(fit: Fit, label: int, gradients: Gradients) -> None:
    slope, curvature = _publish(fit, label, fit.everyone, gradients)
    gradients.overall[2 * label], gradients.overall[2 * label + 1] = slope, curvature
    gradients.penalties[label] = LEAST_PENALTY + fit.ridge * curvature / fit.n_known[label]


@kernel
def publish(fit: Fit, gradients: Gradients, part: int, n_parts: int) -> None:
    """Bring the table, its sums and the penalties up to date."""
    n_labels = len(fit.odds)
    for label in range(n_labels * part // n_parts, n_labels * (part + 1) // n_parts):
        publish_label(fit, label, gradients)


@routine
def recentre(fit: Fit, label: int) -> float:
    """Move a label's intercept, and return by how much."""
    odds, truth = fit.odds[label], fit.truth[label]
    # Sums of whole numbers can be taken in any order, so the compiler vectorises this loop.
    slope, curvature = 0, 0
    for row in range(len(odds)):
        against = np.float32(1) / (np.float32(1) + odds[row])
        slope += int64(np.int32(GRAINS * (np.float32(truth[row]) - np.float32(1) + against)))
        curvature += int64(np.int32(GRAINS * against * (np.float32(1) - against)))
    # Damped, for a label that is never or always on.
    step = newton_step(slope / GRAINS, curvature / GRAINS + 0.5)
    factor = np.float32(np.exp(step))
    for row in range(len(odds)):
        odds[row] = min(odds[row] * factor, HIGHEST_ODDS)
    return step


@kernel
def boost(
    fit: Fit,
    covers: Bits,
    lengths: Ints,
    barred: Flags,
    hopes: Floats,
    gradients: Gradients,
    n_steps: int,
) -> Ints:
    """Let the best covers each take a short step against the residuals. Return those that did."""
    queue, stepped = np.empty(len(covers), np.int64), np.empty(n_steps, np.int64)
    aim = new_aim(gradients.belongs)
    rows, totals = aim.rows, aim.totals
    n_queued, n_stepped = 0, 0
    for i in range(len(covers)):
        if hopes[i] > 0:
            n_queued = push(queue, n_queued, entry(hopes[i], i))
    while n_queued and n_stepped < n_steps:
        i, n_queued = pop(queue, n_queued)
        gain = weigh(covers[i], barred[i], gradients, aim) * gradients.length_factor[lengths[i]]
        if n_queued and entry(gain, i) < queue[0]:
            n_queued = push(queue, n_queued, entry(gain, i))
            continue
        own = rows[: bitsets.list_rows(covers[i], rows)]
        for label in aim.labels:
            if label >= 0:
                curvature = totals[2 * label + 1] + gradients.penalties[label]
                step = newton_step(LEARNING_RATE * totals[2 * label], curvature)
                scale_odds(fit.odds[label], own, step)
                slope, curvature = _publish(fit, label, own, gradients)
                gradients.overall[2 * label] += slope - totals[2 * label]
                gradients.overall[2 * label + 1] += curvature - totals[2 * label + 1]
        stepped[n_stepped] = i
        n_stepped += 1
    for label in range(len(fit.odds)):
        recentre(fit, label)
    return stepped[:n_stepped]
