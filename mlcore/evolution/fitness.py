"""What a cover is worth: its fitness for each consequent, under either kind of voting."""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.settings import Settings
from mlcore.kernels.bitsets import (
    Bits,
    Floats,
    Ints,
    count,
    count_both,
    fill,
    list_flipped,
    list_rows,
    sizes,
)
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.simd import prefetch

MOST_LABELS = 3
"""How many labels a weighted rule gives points for."""

CURVATURE, ROWS = 4, 7
"""Among a cover's sums, where the labels' curvatures start, and where its rows are counted."""


class Scoring(NamedTuple):
    """Everything that fitness depends on."""

    weighted: bool
    belongs: Bits
    """The rows that belong to each consequent."""
    sizes: Floats
    caution: Floats
    """Under `any`, the hits that a condition costs. Else, each label's L2 penalty."""
    min_coverage: int
    sample_size: int
    """How many rows with the label, and how many without, a local search looks at first."""
    # Under `any`:
    row_starts: Ints = np.empty(0, np.int64)
    row_consequents: Ints = np.empty(0, np.uint32)
    beta_squared: np.float32 = np.float32(1)
    min_precision: np.float32 = np.float32(0)
    # Under `weighted`:
    gradients: Floats = np.empty((0, 0), np.float32)
    """For each row, each label's residual and curvature side by side."""
    overall: Floats = np.empty(0, np.float32)
    """The gradients' sums over all rows."""
    length_factor: Floats = np.empty(0, np.float32)
    most_labels: int = 0

    @staticmethod
    def for_any(belongs: Bits, prices: Floats, settings: Settings) -> "Scoring":
        n_wanted = sizes(belongs)
        return Scoring(
            False,
            belongs,
            n_wanted.astype(np.float32),
            (prices * settings.precision_fitness).astype(np.float32),
            settings.min_coverage,
            128,
            *_by_row(belongs, n_wanted.sum()),
            beta_squared=np.float32(0.25 if settings.precision_fitness else 1),
            min_precision=np.float32(settings.min_precision),
        )

    @staticmethod
    def for_weighted(belongs: Bits, n_rows: int, settings: Settings) -> "Scoring":
        lengths = np.arange(settings.n_genes * settings.head_length + 2)
        return Scoring(
            True,
            belongs,
            sizes(belongs).astype(np.float32),
            np.ones(len(belongs) // 2, np.float32),
            settings.min_coverage,
            256,
            gradients=np.zeros((n_rows, len(belongs)), np.float32),
            overall=np.zeros(len(belongs), np.float32),
            length_factor=(lengths.clip(1) ** -0.7).astype(np.float32),
            most_labels=MOST_LABELS if settings.consequents == "combinations" else 1,
        )


@kernel
def _by_row(sets: Bits, n_members: int) -> tuple[Ints, Ints]:
    """List, row after row, the sets that each row is in."""
    n_rows = sets.shape[1] * 64
    starts, rows = np.empty(n_rows + 2, np.int64), np.empty(n_rows, np.uint32)
    listed = np.empty(n_members, np.uint32)
    fill(starts, 0)
    for s in range(len(sets)):
        for k in range(list_rows(sets[s], rows)):
            starts[rows[k] + 2] += 1
    for row in range(n_rows):
        starts[row + 2] += starts[row + 1]
    for s in range(len(sets)):
        for k in range(list_rows(sets[s], rows)):
            listed[starts[rows[k] + 1]] = s
            starts[rows[k] + 1] += 1
    return starts[:-1], listed


@inlined
def f_score(hits: Any, covered: Any, length: int, wanted: Any, price: Any, scoring: Scoring) -> Any:
    score = (
        (np.float32(1) + scoring.beta_squared)
        * (hits - price * np.float32(length))
        / (scoring.beta_squared * wanted + covered + np.float32(1e-9))
    )
    if scoring.min_precision and hits < scoring.min_precision * covered:
        # A steep slope, not a cliff, leads the search towards the precision that is demanded.
        shortfall = hits / (scoring.min_precision * covered)
        score *= np.float32(0.5) * shortfall * shortfall * shortfall
    return score


@routine
def newton_gain(slope: Any, curvature: Any, penalty: Any) -> Any:
    return slope * slope / (abs(curvature) + penalty)


@routine
def sum_gradients(cover: Bits, scoring: Scoring, rows: Ints, totals: Floats) -> int:
    """Sum the covered rows' gradients, and return the number of those rows."""
    fill(totals, 0)
    covered, n_rows = count(cover), len(scoring.gradients)
    # A rule such as "lacks this word" covers nearly every row, so it is quicker to sum the others.
    broad = 2 * covered > n_rows
    list_flipped(cover, ~np.uint64(0) if broad else np.uint64(0), rows)
    n_listed = min(covered, n_rows - covered)
    for i in range(n_listed):
        for j in range(0, min(len(totals), 64), 16):  # The first cache lines of a row to come.
            prefetch(scoring.gradients, rows[min(i + 16, n_listed - 1)], j)
        own = scoring.gradients[rows[i]]
        for j in range(len(totals)):
            totals[j] += own[j]
    for j in range(len(totals) if broad else 0):
        totals[j] = scoring.overall[j] - totals[j]
    return covered


@routine
def best_labels(totals: Floats, scoring: Scoring, labels: Ints, gains: Floats) -> float:
    """Find the labels whose loss a rule could lower most, and by how much. -1 fills up."""
    fill(labels, -1)
    fill(gains, 0)
    for label in range(len(scoring.caution)):
        gain = newton_gain(totals[2 * label], totals[2 * label + 1], scoring.caution[label])
        place = scoring.most_labels
        while place and gains[place - 1] < gain:
            if place < scoring.most_labels:
                gains[place], labels[place] = gains[place - 1], labels[place - 1]
            place -= 1
        if place < scoring.most_labels:
            gains[place], labels[place] = gain, label
    return gains[0] + gains[1] + gains[2]


@routine
def count_hits(cover: Bits, covered: int, scoring: Scoring, rows: Ints, hits: Floats) -> None:
    """Count the covered rows that belong to each consequent, in whichever way is cheaper."""
    starts = scoring.row_starts
    cost_of_a_row = 12 + 3 * starts[-1] / (len(starts) - 1)
    if covered * cost_of_a_row < len(hits) * (len(cover) + 8):
        fill(hits, 0)
        for k in range(list_rows(cover, rows)):
            own = scoring.row_consequents[starts[rows[k]] : starts[rows[k] + 1]]
            for j in range(len(own)):
                hits[own[j]] += np.float32(1)
    else:
        for c in range(len(hits)):
            hits[c] = count_both(cover, scoring.belongs[c])


@kernel
def score_covers(
    covers: Bits,
    lengths: Ints,
    chosen: Ints,
    scoring: Scoring,
    fitness: Floats,
    part: int,
    n_parts: int,
) -> None:
    """Write the chosen covers' F-scores for each consequent."""
    n_consequents, n_words = scoring.belongs.shape
    rows = np.empty(n_words * 64, np.uint32)
    for job in range(part, len(chosen), n_parts):
        i = chosen[job]
        hits, covered = fitness[i], count(covers[i])
        if covered < scoring.min_coverage:
            fill(hits, 0)
            continue
        count_hits(covers[i], covered, scoring, rows, hits)
        for c in range(n_consequents):
            score = f_score(
                hits[c],
                np.float32(covered),
                lengths[i],
                scoring.sizes[c],
                scoring.caution[c],
                scoring,
            )
            hits[c] = max(score, np.float32(0))


@kernel
def score_gains(
    covers: Bits,
    lengths: Ints,
    chosen: Ints,
    scoring: Scoring,
    fitness: Floats,
    part: int,
    n_parts: int,
) -> None:
    """Write each cover's gain as its fitness for the labels that it would vote for, or against."""
    rows = np.empty(covers.shape[1] * 64, np.uint32)
    totals = np.empty(scoring.gradients.shape[1], np.float32)
    labels, gains = np.empty(MOST_LABELS, np.int64), np.empty(MOST_LABELS, np.float32)
    for job in range(part, len(chosen), n_parts):
        i = chosen[job]
        fill(fitness[i], 0)
        if sum_gradients(covers[i], scoring, rows, totals) >= scoring.min_coverage:
            gain = best_labels(totals, scoring, labels, gains) * scoring.length_factor[lengths[i]]
            for label in labels:
                if label >= 0:
                    fitness[i, 2 * label + (totals[2 * label] < 0)] = gain
