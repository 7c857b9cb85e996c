"""Could this be chance? There is one answer: a likelihood-ratio test that allows for the search.

    evidence   the log-likelihood ratio of "these rows have a rate of their own" to "all rows have
               one rate". It is half of the G-test's statistic, and is counted in nats
    bar        the evidence that a finding needs. Chance gives one try more than e nats less than
               once in exp(e) times. So the best of N tries needs ln N (Bonferroni's correction)
    luck       what the best of many tries is expected to owe to chance, which is taken off its
               estimate. In standard deviations, the bar lies √(2 ln N) above the truth

A *hit* is a row that is given a label and has it. Row weights are carried out by repeating rows,
and `copies` is how many of those rows are as much evidence as one that is no copy. Evidence is
divided by it, and a variance is multiplied by it.

Each formula takes numbers or arrays, and kernels call it too.
"""

from typing import Any

import numpy as np

from mlcore.kernels.compiling import formula

NumberOrArray = Any
"""A number, or an array of them."""

# The bar for a single try, at the usual level of 5%: half of χ² = 3.84.
ONE_TRY = 1.92

# The share of the bar's standard deviations that is taken off an estimate. The whole would be right
# for a finding that only just passed, and nothing for an overwhelming one. On public data, held-out
# scores hardly differ from 0.25 to 0.4.
LUCKY_SHARE = 0.3

# Keeps the logarithm of a count of 0 finite. It is then multiplied by that 0.
_TINY = 1e-300


@formula
def entropy(hits: NumberOrArray, rows: NumberOrArray) -> NumberOrArray:
    """Return the nats that it takes to say which of some rows are the hits.

    n ln n − h ln h − (n − h) ln(n − h), for h hits among n rows.
    """
    misses = rows - hits
    return _x_log_x(rows) - _x_log_x(hits) - _x_log_x(misses)


@formula
def evidence(
    hits: NumberOrArray, rows: NumberOrArray, all_hits: NumberOrArray, all_rows: NumberOrArray
) -> NumberOrArray:
    """Return the evidence that some of all the rows have a rate of hits of their own.

    It is negative if their rate is the lower one.
    """
    apart = entropy(hits, rows) + entropy(all_hits - hits, all_rows - rows)
    direction = np.sign(1.0 * hits * all_rows - 1.0 * all_hits * rows)
    return direction * (entropy(all_hits, all_rows) - apart)


@formula
def bar(n_tries: NumberOrArray) -> NumberOrArray:
    """Return the evidence that the best of so many tries needs."""
    return np.maximum(np.log(n_tries), ONE_TRY)


@formula
def margin(n_searches: NumberOrArray, rank: NumberOrArray) -> NumberOrArray:
    """Return the evidence beyond its bar that the r-th best finding of k searches needs.

    1 + ln(k / r): the more has been found, the likelier is the next to be real (Benjamini and
    Hochberg). One search in eight passes its bar by chance, and the 1 makes that one in twenty.
    """
    return 1 + np.log(n_searches / rank)


@formula
def luck(variance: NumberOrArray, its_bar: NumberOrArray) -> NumberOrArray:
    """Return what to take off a count with some variance, that was chosen under some bar."""
    return LUCKY_SHARE * np.sqrt(2 * its_bar * variance)


@formula
def luck_of_choice(
    variance: NumberOrArray,
    n_findings: NumberOrArray,
    its_bar: NumberOrArray,
    its_evidence: NumberOrArray,
) -> NumberOrArray:
    """Return what more to take off a finding's count, if it is then picked from several.

    The luckiest of N lies √(2 ln N) standard deviations above the truth. All of that is taken off a
    finding whose evidence only just passes both bars, and less the further it is beyond them.
    """
    bar_of_choice = bar(n_findings)
    both_bars = its_bar + bar_of_choice
    return both_bars / np.maximum(its_evidence, both_bars) * np.sqrt(2 * bar_of_choice * variance)


@formula
def variance_of_hits(hits: NumberOrArray, rows: NumberOrArray) -> NumberOrArray:
    """Return n p (1 − p), with a hit and a miss added, so that it is never 0."""
    return (hits + 1.0) * (rows - hits + 1.0) / (rows + 2.0)


@formula
def _x_log_x(count: NumberOrArray) -> NumberOrArray:
    return count * np.log(np.maximum(np.float64(count), _TINY))
