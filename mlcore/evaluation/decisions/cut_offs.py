"""What each cut-off on a model's probabilities would give, and how true those probabilities are."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.outcomes import with_lower_grades
from mlcore.evaluation.inspection import Inspection, Part
from mlcore.metrics.uncertainty import Share, ratio
from mlcore.rules.ruleset import Decision
from mlcore.support.arrays import Floats, Ints
from mlcore.support.remembering import remembered

# Whole percents, and three more for an outcome that is rarer than one in a hundred.
CUT_OFFS = (0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 100)))
# These part the bands of a calibration chart. They are closer at the low end, where most rows are.
_BAND_EDGES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# Probabilities are worked out for about so many labels of rows at a time, to bound the memory.
_BLOCK_CELLS = 2**22


class CalibrationBin(NamedTuple):
    """The labels of rows that were given about the same probability."""

    predicted: float
    """Their mean probability."""
    observed: Share
    """The share of them that are true."""


def curve(tried: Inspection, part: Part) -> pd.DataFrame:
    """Return what the model would do under each of `CUT_OFFS`, which are the index.

    The columns are `precision`, `recall`, the share of rows `flagged` with some label, and the
    weighted counts of labels `given`, `false_alarms` and `misses`.
    """
    return _curve(tried.of_same_votes, part)


@remembered
def _curve(tried: Inspection, part: Part) -> pd.DataFrame:
    rows, weights = tried.rows(part), tried.scored(part).weights
    blocks = np.array_split(rows, 1 + tried.known.size // _BLOCK_CELLS)
    n_passed = np.vstack([_cut_offs_passed(tried, block) * tried.known[block] for block in blocks])
    truth = tried.truth[rows]
    hits = _weight_passing(n_passed * truth, weights)
    given = _weight_passing(n_passed, weights)
    flagged = _weight_passing(n_passed.max(axis=1, keepdims=True), weights)
    n_present = np.full(len(CUT_OFFS), weights @ truth.sum(axis=1))
    columns = {
        "precision": ratio(hits, given),
        "recall": ratio(hits, n_present),
        "flagged": flagged / (weights.sum() or 1),
        "given": given,
        "false_alarms": given - hits,
        "misses": n_present - hits,
    }
    return pd.DataFrame(columns, pd.Index(CUT_OFFS, name="cut_off"))


def costs(tried: Inspection, part: Part, miss_cost: float) -> pd.Series:
    """Return each cut-off's cost, counted in false alarms."""
    table = curve(tried, part)
    return table.false_alarms + miss_cost * table.misses


def cheapest(tried: Inspection, miss_cost: float) -> float:
    """Return the cut-off that costs least on the training rows.

    Of several, it is the one nearest to 1 / (1 + cost), which is best for true probabilities.
    """
    return _nearest_of_least(costs(tried, "train", miss_cost), 1 / (1 + miss_cost))


def nearest(tried: Inspection) -> float:
    """Return the model's cut-off, or else the one that gives about as many labels as it does."""
    if (chosen := tried.rules.decision.cut_off) is not None:
        return min(CUT_OFFS, key=lambda cut_off: abs(cut_off - chosen))
    n_given = tried.counts("train").precision.tries
    difference = (curve(tried, "train").given - n_given).abs()
    return _nearest_of_least(difference, wanted=0.5)


def calibration(tried: Inspection, part: Part) -> list[CalibrationBin]:
    """Return the bands that have rows, from the least likely up. All labels are pooled."""
    return _calibration(tried.of_same_votes, part)


@remembered
def _calibration(tried: Inspection, part: Part) -> list[CalibrationBin]:
    rows, scored = tried.rows(part), tried.scored(part)
    probabilities = tried.probabilities(part)
    truth, known = tried.truth[rows], tried.known[rows]
    band_of_cell = np.searchsorted(_BAND_EDGES, probabilities, "right").astype(np.uint8)
    bands = []
    for band in range(len(_BAND_EDGES) + 1):
        in_band = (band_of_cell == band) & known
        observed = scored.share(hits=(in_band & truth).sum(axis=1), tries=in_band.sum(axis=1))
        if observed.tries:
            total = scored.weights @ probabilities.sum(axis=1, where=in_band)
            bands.append(CalibrationBin(predicted=float(total / observed.tries), observed=observed))
    return bands


def _cut_offs_passed(tried: Inspection, rows: Ints) -> NDArray[np.uint8]:
    """Count the cut-offs under which each row would get each label. Shape (n_rows, n_labels)."""
    rules = replace(tried.rules, decision=Decision())
    totals = rules.tally(tried.fired[rows])
    if rules.voting_kind.has_points:
        return np.searchsorted(CUT_OFFS, rules.probabilities(totals), "right").astype(np.uint8)
    # Only a rule can give a label, however low the cut-off, so the baselines play no part.
    best_votes = with_lower_grades(totals) if rules.graded else totals
    cut_offs = np.array(CUT_OFFS, np.float32)  # As the votes are, so that one of 0.3 passes 0.3.
    return np.searchsorted(cut_offs, best_votes, "right").astype(np.uint8)


def _weight_passing(n_passed: NDArray[np.uint8], weights: Floats) -> Floats:
    """Total the weights of the cells that pass each cut-off. Shape (n_cut_offs,).

    `n_passed` has shape (n_rows, n_labels), and `weights` (n_rows,).
    """
    row, label = np.nonzero(n_passed)
    passing_exactly = np.bincount(n_passed[row, label], weights[row], len(CUT_OFFS) + 1)
    passing_at_least = passing_exactly[::-1].cumsum()[::-1]
    return passing_at_least[1:]


def _nearest_of_least(by_cut_off: pd.Series, wanted: float) -> float:
    """Of the cut-offs with the least value, return the one that is nearest to `wanted`."""
    least = by_cut_off.index[np.isclose(by_cut_off, by_cut_off.min())]
    return float(min(least, key=lambda cut_off: abs(cut_off - wanted)))
