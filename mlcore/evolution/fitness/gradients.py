"""What a cover is worth where rules give points: its gain under logistic loss.

Gains are drops in deviance, as a Newton step foresees them. A cover is judged for all labels at
once. The commonest labels have a table of gradients for that. For each *rare* one, only the rows
that have it are listed, and all others count alike, which tells the few that are worth working out.
No other module knows how this is laid out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from mlcore.evolution.fitness.f_scores import MOST_IN_TABLE, MOST_LABELS, ROWS, Aim, by_row
from mlcore.evolution.settings import Settings
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE, Bits, Flags, Floats, Ints, int64
from mlcore.kernels.compiling import inlined, kernel, method, routine
from mlcore.kernels.simd import prefetch

LONGEST_STEP = 2.0
SUREST = 20.0
"""A kept rule's weight counts as at most this, so that odds stay finite."""
LEAST_PENALTY = 0.1
SAMPLED_CELLS, FAINTEST_HOPE = 2000, 0.2
"""How many of a cover's rare cells are read, and the share of the best gain worth a look."""
HIGHEST_ODDS, GRAINS = np.float32(1e30), np.float32(2**30)
CURVATURE = 4
"""The lane of a cover's sums where the labels' curvatures start."""
SIDE = MOST_LABELS
"""The term of an aim that says if its first label is voted for (1), against (-1) or either way."""


def gradient_bytes(n_rows: int, n_labels: int) -> int:
    """Foresee the odds and tables of a search and of its selection, with their working copies."""
    return n_rows * (12 * n_labels + 16 * min(n_labels, MOST_IN_TABLE))


def priors(label_rows: Bits, known_rows: Bits, n_rows: int) -> tuple[Floats, Floats]:
    """Return the labels' intercepts before any rule, and the odds that those give each row."""
    intercepts = logit((bitsets.sizes(label_rows) + 0.5) / (bitsets.sizes(known_rows) + 1))
    odds = np.exp(intercepts).astype(np.float32)
    return intercepts, bitsets.unpack(known_rows, n_rows) * odds[:, None]


class Rare(NamedTuple):
    """The cells in which a rare label is on, row after row."""

    row_starts: Ints
    labels: Ints
    residuals: Floats
    label_starts: Ints
    cells: Ints
    """For each label, the places of its cells."""
    totals: Floats
    """For each label, the sum of its residuals here."""

    @staticmethod
    def of(label_rows: Bits) -> "Rare":
        starts, labels = by_row(label_rows)
        cells = labels.argsort(kind="stable")
        own_starts = labels[cells].searchsorted(np.arange(len(label_rows) + 1))
        residuals, totals = (np.zeros(len(own), np.float32) for own in (labels, label_rows))
        return Rare(starts, labels, residuals, own_starts, cells, totals)


class Gradients(NamedTuple):
    """How far the labels are explained, and all that follows from it. `publish` fills that in."""

    belongs: Bits
    """Consequent 2k votes for label k, and has its rows. 2k + 1 votes against it."""
    odds: Floats
    """Labels x rows. An unknown label is off, with odds of 0, so it never has a gradient."""
    ridges: Floats
    """A label's L2 penalty is this share of its curvature: noisy labels shrink most."""
    places: Ints
    """Each label's place in the table, or -1 for a rare one."""
    table: Floats
    """For each row, each common label's residual and curvature side by side."""
    rare: Rare
    overall: Floats
    """Each label's residual and curvature over all rows, side by side."""
    penalties: Floats
    is_guided: Flags
    """For each label, whether some rules may not vote on it as they like."""
    length_factor: Floats
    most_labels: int
    min_coverage: int
    fineness_price: np.float32 = np.float32(0.3)
    sample_size: int = 256

    @staticmethod
    def of(
        label_rows: Bits, known_rows: Bits, odds: Floats, ridge: Any, settings: Settings
    ) -> "Gradients":
        """A penalty is worth `ridge` of its label's average rows."""
        sides = np.stack([label_rows, label_rows ^ known_rows], axis=1)
        lengths = np.arange(settings.n_genes * (settings.head_length + 1) + 2)
        places = bitsets.sizes(label_rows).argsort(kind="stable")[::-1].argsort()
        places[places >= MOST_IN_TABLE] = -1
        return Gradients(
            sides.reshape(-1, sides.shape[2]),
            odds,
            (ridge / bitsets.sizes(known_rows).clip(1)).astype(np.float32),
            places,
            np.zeros((odds.shape[1], 2 * (places.max() + 1)), np.float32),
            Rare.of(label_rows * (places < 0)[:, None]),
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
        sum_gradients(cover, self.is_guided[:0], self, aim)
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
                slope, curvature = _gradient(self, aim.labels[j], row)
                sums[j], sums[CURVATURE + j] = weight * slope, weight * curvature

    @method
    def sum_cover(self, aim: Aim, cover: Bits, sums: Floats) -> None:
        sums[ROWS] = n_rows = bitsets.list_rows(cover, aim.rows)
        for j in range(MOST_LABELS):
            if aim.labels[j] >= 0:
                sums[j], sums[CURVATURE + j] = slope_of(
                    self, aim.labels[j], cover, aim.rows[:n_rows]
                )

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
def newton_step(slope: Any, curvature: Any) -> float:
    return min(max(slope / curvature, -LONGEST_STEP), LONGEST_STEP)


@inlined
def _gradient(gradients: Gradients, label: int, row: Any) -> tuple[Any, Any]:
    own, at = np.uint64(label), np.uint64(row)
    is_on = gradients.belongs[own + own, at >> np.uint64(6)] >> (at & np.uint64(63)) & ONE
    against = np.float32(1) / (np.float32(1) + gradients.odds[own, at])
    return np.float32(is_on) - np.float32(1) + against, against * (np.float32(1) - against)


@inlined
def _in_grains(odds: Any) -> tuple[int, int]:
    """Sums of whole numbers can be taken in any order, so the compiler vectorises their loops."""
    against = np.float32(1) / (np.float32(1) + odds)
    chance = np.float32(1) - against
    return int64(np.int32(GRAINS * chance)), int64(np.int32(GRAINS * chance * against))


@routine
def _expected(odds: Floats, rows: Ints) -> tuple[Any, Any]:
    """Return how many of some rows are expected to have a label, and the curvature."""
    expected, curvature = 0, 0
    for i in range(len(rows)):
        chance, own = _in_grains(odds[rows[i]])
        expected, curvature = expected + chance, curvature + own
    return expected / GRAINS, curvature / GRAINS


@routine
def _expected_in_all(odds: Floats) -> tuple[Any, Any]:
    expected, curvature = 0, 0
    for row in range(len(odds)):
        chance, own = _in_grains(odds[row])
        expected, curvature = expected + chance, curvature + own
    return expected / GRAINS, curvature / GRAINS


@inlined
def slope_of(gradients: Gradients, label: int, cover: Bits, rows: Ints) -> tuple[Any, Any]:
    """Return a label's residual and curvature over a cover, which has these rows."""
    expected, curvature = _expected(gradients.odds[label], rows)
    return bitsets.count_both(cover, gradients.belongs[2 * label]) - expected, curvature


@routine
def sum_gradients(cover: Bits, barred: Flags, gradients: Gradients, aim: Aim) -> None:
    """Sum the covered rows' gradients into `aim.totals`. An unpromising rare label gets 0."""
    totals, common, table = aim.totals, aim.common[: gradients.table.shape[1]], gradients.table
    bitsets.fill(totals, 0)
    bitsets.fill(common, 0)
    covered = bitsets.count(cover)
    # A rule such as "lacks this word" covers nearly every row, so it is quicker to sum the others.
    broad = 2 * covered > len(table)
    bitsets.list_flipped(cover, ~np.uint64(0) if broad else np.uint64(0), aim.rows)
    rows = aim.rows[: min(covered, len(table) - covered)]
    for i in range(len(rows)):
        for j in range(0, len(common), 16):  # The cache lines of a row to come.
            prefetch(table, rows[min(i + 16, len(rows) - 1)], j)
        own = table[rows[i]]
        for j in range(len(common)):
            common[j] += own[j]
    if len(gradients.rare.labels):
        _sum_rare(cover, rows, broad, barred, gradients, aim)
    for label in range(len(gradients.places)):
        for j in range(2 if gradients.places[label] >= 0 else 0):
            total = common[2 * gradients.places[label] + j]
            totals[2 * label + j] = gradients.overall[2 * label + j] - total if broad else total


@routine
def _sum_rare(
    cover: Bits, rows: Ints, broad: bool, barred: Flags, gradients: Gradients, aim: Aim
) -> None:
    """Work out the rare labels that a cover seems to speak for. If `broad`, it lacks the `rows`."""
    rare, totals, hopefuls, hopes = gradients.rare, aim.totals, aim.hopefuls, aim.hopes
    # A label that gains much from a large cover shows in a sample of it too.
    stride = 1 + len(rows) * len(rare.labels) // (len(gradients.table) * SAMPLED_CELLS)
    for i in range(0, len(rows), stride):
        for cell in range(
            np.uint64(rare.row_starts[rows[i]]), np.uint64(rare.row_starts[rows[i] + 1])
        ):
            totals[2 * rare.labels[cell]] += rare.residuals[cell]
    bitsets.fill(hopefuls, -1)
    bitsets.fill(hopes, 0)
    listed = np.float32(len(rows) / len(gradients.table))
    share, sign = (1 - listed, -1) if broad else (listed, 1)
    for label in range(len(rare.totals)):
        slope, totals[2 * label] = (
            sign * (stride * totals[2 * label] - listed * rare.totals[label]),
            0,
        )
        if slope > 0 and not (len(barred) and barred[2 * label]):
            curvature = share * gradients.overall[2 * label + 1]
            _rank(label, newton_gain(slope, curvature, gradients.penalties[label]), hopefuls, hopes)
    best = 0.0
    for place in range(len(hopefuls)):
        label = hopefuls[place]
        if hopes[place] > FAINTEST_HOPE * best:
            expected, curvature = _expected(gradients.odds[label], rows)
            on = gradients.belongs[2 * label]
            if broad:
                expected = bitsets.count(on) - gradients.overall[2 * label] - expected
                curvature = gradients.overall[2 * label + 1] - curvature
            totals[2 * label] = bitsets.count_both(cover, on) - expected
            totals[2 * label + 1] = curvature
            best = max(best, newton_gain(totals[2 * label], curvature, gradients.penalties[label]))


@inlined
def _rank(label: int, gain: Any, labels: Ints, gains: Floats) -> None:
    """Enter a label in a list of the best few."""
    place = len(labels)
    while place and gains[place - 1] < gain:
        if place < len(labels):
            gains[place], labels[place] = gains[place - 1], labels[place - 1]
        place -= 1
    if place < len(labels):
        gains[place], labels[place] = gain, label


@routine
def best_labels(gradients: Gradients, aim: Aim) -> float:
    """Aim at the labels that gain most by `aim.totals`, with their gains as terms. -1 fills up."""
    totals, labels, gains = aim.totals, aim.labels[: gradients.most_labels], aim.terms
    bitsets.fill(aim.labels, -1)
    bitsets.fill(gains[:MOST_LABELS], 0)
    for label in range(len(gradients.penalties)):
        if totals[2 * label]:
            gain = newton_gain(totals[2 * label], totals[2 * label + 1], gradients.penalties[label])
            _rank(label, gain, labels, gains)
    return gains[0] + gains[1] + gains[2]


@routine
def weigh(cover: Bits, barred: Flags, gradients: Gradients, aim: Aim) -> float:
    """Aim at the labels that gain most from a cover, by votes that are not barred."""
    sum_gradients(cover, barred, gradients, aim)
    for label in range(len(barred) // 2):
        aim.totals[2 * label] *= not barred[2 * label + (aim.totals[2 * label] < 0)]
    return best_labels(gradients, aim)


@routine
def scale_odds(odds: Floats, rows: Ints, step: float) -> None:
    factor = np.float32(np.exp(step))
    for i in range(len(rows)):
        odds[rows[i]] = min(odds[rows[i]] * factor, HIGHEST_ODDS)


@routine
def recentre(gradients: Gradients, label: int) -> float:
    """Move a label's intercept, and return by how much."""
    odds = gradients.odds[label]
    expected, curvature = _expected_in_all(odds)
    # Damped, for a label that is never or always on.
    step = newton_step(bitsets.count(gradients.belongs[2 * label]) - expected, curvature + 0.5)
    factor = np.float32(np.exp(step))
    for row in range(len(odds)):
        odds[row] = min(odds[row] * factor, HIGHEST_ODDS)
    return step


@routine
def publish_label(gradients: Gradients, label: int) -> None:
    """Bring all that follows from a label's odds up to date."""
    odds, on, rare = gradients.odds[label], gradients.belongs[2 * label], gradients.rare
    expected, curvature = _expected_in_all(odds)
    gradients.overall[2 * label] = bitsets.count(on) - expected
    gradients.overall[2 * label + 1] = curvature
    gradients.penalties[label] = LEAST_PENALTY + gradients.ridges[label] * curvature
    if gradients.places[label] >= 0:
        column = np.uint64(2 * gradients.places[label])
        for row in range(len(odds)):
            slope, own = _gradient(gradients, label, row)
            gradients.table[row, column], gradients.table[row, column + ONE] = slope, own
        return
    cell, total = rare.label_starts[label], np.float32(0)
    for w in range(len(on)):
        word = on[w]
        while word:
            residual = np.float32(1) / (
                np.float32(1) + odds[np.uint64(w * 64) + bitsets.lowest_bit(word)]
            )
            rare.residuals[rare.cells[cell]] = residual
            cell, total, word = cell + 1, total + residual, word & (word - ONE)
    rare.totals[label] = total


@kernel
def publish(gradients: Gradients, recentres: bool, part: int, n_parts: int) -> None:
    n_labels = len(gradients.odds)
    for label in range(n_labels * part // n_parts, n_labels * (part + 1) // n_parts):
        if recentres:
            recentre(gradients, label)
        publish_label(gradients, label)


@kernel
def expected_hits(odds: Floats, given: Bits) -> Floats:
    """Return how many of the rows that are given each label are expected to have it."""
    hits, rows = np.empty(len(odds)), np.empty(given.shape[1] * 64, np.uint32)
    for label in range(len(odds)):
        hits[label] = _expected(odds[label], rows[: bitsets.list_rows(given[label], rows)])[0]
    return hits
