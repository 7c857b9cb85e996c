"""Your rules beside learned ones, on the same held-out rows, label by label."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance.resampled_scores import label_counts
from mlcore.metrics.confusion import ConfusionCounts
from mlcore.metrics.uncertainty import ALPHA, ScoredRows, holm
from mlcore.support.arrays import Flags, Floats
from mlcore.support.errors import DataError

__all__ = ["compare_rules"]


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
        if n_labels == 1:
            metric, scope = "F1", "the one label"
        else:
            metric, scope = "micro F1", f"the {n_labels:,} labels"
        if math.isnan(overall.gap):
            return f"No held-out row has {scope} that your rules give, so nothing can be compared."
        figures = (
            f"{metric} on held-out rows is {overall.yours:.3f} for yours and "
            f"{overall.learned:.3f} for the learned ones, on {scope} that yours give"
        )
        if math.isnan(overall.low):
            return f"The held-out rows are too few to tell which rules do better: {figures}."
        lead = {
            "yours": "Your rules do better than the learned ones",
            "learned": "The learned rules do better than yours",
            "": "Neither your rules nor the learned ones are clearly better",
        }[overall.better]
        interval = f"95% interval {overall.low:+.3f} to {overall.high:+.3f}"
        return f"{lead}: {figures} (a gap of {overall.gap:+.3f}; {interval})."


class _F1Gap(NamedTuple):
    """A row of `RuleComparison.labels`, with a p-value in place of `better`."""

    rows: float
    yours: float
    learned: float
    gap: float
    low: float
    high: float
    p: float


def compare_rules(yours: Inspection, learned: Inspection) -> RuleComparison:
    """Compare two rule sets that were tried on the same data and split.

    A rule book seldom covers every label, so only those that `yours` can give are compared. Both
    sets are scored on the same resamples of the held-out rows, or of their groups.
    """
    if not len(yours.split.test):
        raise DataError("No rows are held out, so there are none to compare the rules on.")
    compared = set(yours.rules.labels).intersection(learned.rules.labels) - yours.rules.idle_labels
    labels = [label for label in yours.rules.labels if label in compared]
    if not labels:
        raise DataError("Your rules give none of the labels that the learned rules know.")
    if not np.array_equal(yours.split.test, learned.split.test):
        raise DataError("The rules were tried on different held-out rows. Use one split for both.")
    truth, given_by_yours = _truth_and_given(yours, labels)
    truth_of_learned, given_by_learned = _truth_and_given(learned, labels)
    if not np.array_equal(truth, truth_of_learned):
        raise DataError("The rules were tried on different labels. Use one data set for both.")

    scored = yours.scored("test")
    your_counts = label_counts(scored, truth, given_by_yours)
    learned_counts = label_counts(scored, truth, given_by_learned)
    differs = given_by_yours != given_by_learned

    def gap_in(places: slice) -> _F1Gap:
        """Compare the micro F1 of the labels at some places."""
        # Only groups that have a label, and only those where the rules differ, show who is better.
        n_informative = min(
            _n_groups(scored, truth[:, places]), _n_groups(scored, differs[:, places])
        )
        return _f1_gap(
            scored, _pooled(your_counts, places), _pooled(learned_counts, places), n_informative
        )

    by_label = [gap_in(slice(place, place + 1)) for place in range(len(labels))]
    overall = gap_in(slice(None))
    return RuleComparison(
        labels=_with_winners(pd.DataFrame(by_label, pd.Index(labels, name="label"))),
        overall=_with_winners(pd.DataFrame([overall], ["overall"])).iloc[0],
        left_out=[label for label in learned.rules.labels if label not in compared],
    )


def _truth_and_given(tried: Inspection, labels: list[str]) -> tuple[Flags, Flags]:
    """Mark which labels each held-out row has, and is given. An unknown label is in neither."""
    places = {label: place for place, label in enumerate(tried.rules.labels)}
    cells = np.ix_(tried.split.test, np.array([places[label] for label in labels]))
    return tried.truth[cells], tried.predicted[cells] & tried.known[cells]


def _pooled(counts: ConfusionCounts, labels: slice) -> ConfusionCounts:
    """Add up some labels' counts, from shape (1 + N_RESAMPLES, n_labels) to (1 + N_RESAMPLES,)."""
    tp, fp, fn = counts.tp[:, labels], counts.fp[:, labels], counts.fn[:, labels]
    return counts._replace(tp=tp, fp=fp, fn=fn).pooled()


def _f1_gap(
    scored: ScoredRows, yours: ConfusionCounts, learned: ConfusionCounts, n_informative: int
) -> _F1Gap:
    """The counts have shape (1 + N_RESAMPLES,)."""
    n_present = yours.tp + yours.fn
    # Without a row that has the label, F1 says nothing.
    your_f1 = np.where(n_present > 0, yours.f1(), np.nan)
    learned_f1 = np.where(n_present > 0, learned.f1(), np.nan)
    gaps = your_f1 - learned_f1
    gap, low, high = scored.estimate(gaps)
    # No gap is called clear while the interval that is shown beside it holds 0.
    p = _p_value(gaps, n_informative) if low > 0 or high < 0 else 1.0
    return _F1Gap(
        rows=n_present[0], yours=your_f1[0], learned=learned_f1[0], gap=gap, low=low, high=high, p=p
    )


def _n_groups(scored: ScoredRows, cells: Flags) -> int:
    """Count the groups that have a marked cell. `cells` has shape (n_rows, n_labels)."""
    is_marked = cells.any(axis=1) & (scored.weights > 0)
    return len(np.unique(scored.groups[is_marked]))


def _p_value(gaps: Floats, n_informative: int) -> float:
    """Return how often chance would give such a gap. `gaps` has the gap, and then its resamples.

    The resamples are too few to count in tails as thin as many labels call for, so this is a
    t-test on their spread. A few informative groups may all agree, and then have no spread. So it
    is never under the p of a sign test in which they all agree.
    """
    t = abs(gaps[0]) / max(float(np.nanstd(gaps[1:])), 1e-12)
    by_t_test = 2 * float(stdtr(max(n_informative - 1, 1), -t))
    by_sign_test = 2.0 ** (1 - n_informative)
    return max(by_t_test, by_sign_test)


def _with_winners(table: pd.DataFrame) -> pd.DataFrame:
    """Replace the column `p` with `better`."""
    is_beyond_chance = holm(table.p) < ALPHA
    leader = np.where(table.gap > 0, "yours", "learned")
    return table.drop(columns="p").assign(better=np.where(is_beyond_chance, leader, ""))
