"""The figures by which one rule is judged, and the warning that they may call for."""

from typing import NamedTuple

import numpy as np

from mlcore.metrics.uncertainty import ScoredRows
from mlcore.support.arrays import Flags, Ints

# Fewer rows say little. Even if a rule is right on all nine, its interval reaches down to 70%.
FEW_ROWS = 10
# Rules nearly always do a little worse on held-out rows. Only a larger fall in precision is marked.
WORSE_BY = 0.15


class ClaimRows(NamedTuple):
    """Where a rule's claim would be right, if it covered the row. Both have shape (n_rows,)."""

    is_judged: Flags
    """Some of the claim's labels are known, and the row's weight is above 0."""
    holds: Flags
    """The row is judged, and all of those known labels are as claimed."""

    def only(self, rows: Ints) -> "ClaimRows":
        return ClaimRows(is_judged=self.is_judged[rows], holds=self.holds[rows])


class RuleFigures(NamedTuple):
    """What a rule does on some rows. A figure that no row speaks of is NaN."""

    coverage: int
    """The rows that it covers, judged or not. This is the one figure that is not weighted."""
    precision: float
    low: float
    """With `high`, the precision's 95% interval."""
    high: float
    recall: float
    lift: float
    """How many times as often its claim holds in its rows as in all."""
    judged: float
    """The covered rows that are judged."""
    hits: float
    """Those of them in which it is right."""


def rule_figures(scored: ScoredRows, claim: ClaimRows, cover: Flags) -> RuleFigures:
    """All three arguments are of the same rows. `cover` has shape (n_rows,)."""
    precision = scored.share(claim.holds, claim.is_judged & cover)
    _, low, high = precision.estimate
    n_judged = scored.weights @ claim.is_judged
    n_holding = scored.weights @ claim.holds
    return RuleFigures(
        coverage=int(np.count_nonzero(cover)),
        precision=precision.value,
        low=low,
        high=high,
        recall=precision.hits / n_holding if n_holding else np.nan,
        lift=precision.value * n_judged / n_holding if n_holding else np.nan,
        judged=precision.tries,
        hits=precision.hits,
    )


def warning_of(training: RuleFigures, held_out: RuleFigures) -> str:
    """Name a rule's gravest fault in a few words, or return ""."""
    if not training.coverage:
        return "no rows"
    is_beyond_chance = held_out.high < training.precision
    if is_beyond_chance and held_out.precision < training.precision - WORSE_BY:
        return "worse held out"
    if training.coverage < FEW_ROWS:
        return "few rows"
    return ""
