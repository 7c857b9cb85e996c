"""Your rules beside learned ones, on the same held-out rows, label by label."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr

from mlcore.evaluation.inspection import Inspection
from mlcore.metrics.uncertainty import ALPHA, ScoredRows, holm, ratio
from mlcore.support.arrays import Flags, Floats
from mlcore.support.errors import DataError

__all__ = ["compare_rules"]

_COLUMNS = ["rows", "yours", "learned", "gap", "low", "high", "p"]


class RuleComparison(NamedTuple):
    """A gap is your F1 minus that of the learned rules, so above 0 it is in your favour."""

    labels: pd.DataFrame
    """A row for each label that is compared: the `rows` that have it, the F1 of `yours` and of the
    `learned` rules, the `gap` with its 95% interval from `low` to `high`, and who is `better`.
    That is "yours" or "learned" if the gap is beyond chance among so many labels, and else ""."""
    overall: pd.Series
    """The same, for the micro F1 of those labels together."""
    left_out: list[str]
    """The labels of the learned rules that yours never give. They count for neither side."""

    @property
    def sentence(self) -> str:
        overall, n_labels = self.overall, len(self.labels)
        scope = "the one label" if n_labels == 1 else f"the {n_labels:,} labels"
        figures = (
            f"{'F1' if n_labels == 1 else 'micro F1'} on held-out rows is {overall.yours:.3f} for "
            f"yours and {overall.learned:.3f} for the learned ones, on {scope} that yours give"
        )
        if math.isnan(overall.gap):
            return f"No held-out row has {scope} that your rules give, so nothing can be compared."
        if math.isnan(overall.low):
            return f"The held-out rows are too few to tell which rules do better: {figures}."
        lead = {
            "yours": "Your rules do better than the learned ones",
            "learned": "The learned rules do better than yours",
            "": "Neither your rules nor the learned ones are clearly better",
        }[overall.better]
        interval = f"95% interval {overall.low:+.3f} to {overall.high:+.3f}"
        return f"{lead}: {figures} (a gap of {overall.gap:+.3f}; {interval})."


def compare_rules(yours: Inspection, learned: Inspection) -> RuleComparison:
    """Compare two rule sets that were tried on the same data and split.

    A rule book seldom covers every label, so only those that `yours` can give are compared. Both
    sets are scored on the same resamples of the held-out rows, or of their groups.
    """
    rows = yours.split.test
    if not len(rows):
        raise DataError("No rows are held out, so there are none to compare the rules on.")
    idle, theirs = yours.rules.idle_labels, set(learned.rules.labels)
    labels = [label for label in yours.rules.labels if label in theirs and label not in idle]
    if not labels:
        raise DataError("Your rules give none of the labels that the learned rules know.")
    if not np.array_equal(rows, learned.split.test):
        raise DataError("The rules were tried on different held-out rows. Use one split for both.")
    truth, given_by_yours = _cells(yours, labels)
    their_truth, given_by_learned = _cells(learned, labels)
    if not np.array_equal(truth, their_truth):
        raise DataError("The rules were tried on different labels. Use one data set for both.")

    scored = yours.scored("test")
    your_hits, learned_hits = truth & given_by_yours, truth & given_by_learned
    # Each has shape (1 + N_RESAMPLES, n_labels).
    totals = [
        scored.resampled_totals(sparse.csr_array(counts))
        for counts in (truth, given_by_yours, given_by_learned, your_hits, learned_hits)
    ]
    differs = given_by_yours != given_by_learned
    by_label = [
        _figures(scored, [total[:, place] for total in totals], truth[:, place], differs[:, place])
        for place in range(len(labels))
    ]
    pooled = [total.sum(axis=1) for total in totals]
    overall = _figures(scored, pooled, truth.any(axis=1), differs.any(axis=1))
    compared = set(labels)
    return RuleComparison(
        labels=_judged(pd.DataFrame(by_label, pd.Index(labels, name="label"), _COLUMNS)),
        overall=_judged(pd.DataFrame([overall], ["overall"], _COLUMNS)).iloc[0],
        left_out=[label for label in learned.rules.labels if label not in compared],
    )


def _cells(tried: Inspection, labels: list[str]) -> tuple[Flags, Flags]:
    """Mark which labels each held-out row has, and is given. An unknown label is in neither."""
    places = {label: place for place, label in enumerate(tried.rules.labels)}
    cells = np.ix_(tried.split.test, np.array([places[label] for label in labels]))
    return tried.truth[cells], tried.predicted[cells] & tried.known[cells]


def _figures(
    scored: ScoredRows, totals: list[Floats], has_label: Any, differs: Any
) -> tuple[float, ...]:
    """Return a row of `_COLUMNS`. Without a row that has the label, F1 says nothing, and is NaN.

    `has_label` and `differs` mark the held-out rows with the label, and where the rules disagree.
    """
    present, given_by_yours, given_by_learned, your_hits, learned_hits = totals
    yours = ratio(2 * your_hits, (present + given_by_yours) * (present > 0))
    learned = ratio(2 * learned_hits, (present + given_by_learned) * (present > 0))
    gap = scored.estimate(yours - learned)
    p = 1.0
    if gap.low > 0 or gap.high < 0:
        n_telling = min(_n_groups(scored, has_label), _n_groups(scored, differs))
        p = _p_value(yours - learned, n_telling)
    return present[0], yours[0], learned[0], *gap, p


def _n_groups(scored: ScoredRows, rows: Flags) -> int:
    return len(np.unique(scored.groups[rows & (scored.weights > 0)]))


def _p_value(gaps: Floats, n_telling: int) -> float:
    """Return how often chance would give such a gap. `gaps` has the gap, and then its resamples.

    The resamples are too few to count in tails as thin as many labels call for, so this is a
    t-test on their spread. A few telling groups may all agree, and then have no spread. So it is
    never under the p of a sign test in which they all agree.
    """
    t = abs(gaps[0]) / max(float(np.nanstd(gaps[1:])), 1e-12)
    return max(2 * float(stdtr(max(n_telling - 1, 1), -t)), 2.0 ** (1 - n_telling))


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    is_beyond_chance = holm(table.p) < ALPHA
    leader = np.where(table.gap > 0, "yours", "learned")
    return table.drop(columns="p").assign(better=np.where(is_beyond_chance, leader, ""))
