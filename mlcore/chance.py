"""Could this gain be chance? Each answer that the learners give, with its formula.

A search among many conditions always finds some that fit the training rows by luck. So each step
that may accept a gain asks here how much luck would have brought.

    step                                  asks
    offering a word to the search         `term_margin`, `LEAST_TERM_EVIDENCE`
    offering a law to the search          `entropy_to_beat_a_law`
    judging a run's progress              `condition_nats`
    choosing a rule                       `optimism`, `resampling_noise`, `least_rows`
    rounding a threshold                  `NOTICEABLE_NATS`
    moving a threshold to an exact value  `least_gain_of_a_move`
    giving a scorecard any rules          `evidence_by_luck`
    comparing scorecards                  `score_luck`
    setting a scorecard's pass marks      `leniency`
    promising a precision or a recall     `share_on_new_rows`
    adding a rule to ENDER                `LEAST_BOOSTING_GAIN`

Information is counted in nats. A *hit* is a row that is given a label and has it. Row weights are
carried out by repeating rows, and `copies` is how many of those rows are as much evidence as one
row that is no copy. The formulas are written for `copies` = 1. Counts are numpy's, as numbers or
as arrays.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

Numbers = Any
"""A number, or an array of them."""


def entropy(hits: Numbers, rows: Numbers) -> Numbers:
    """Return the nats that it takes to say which of some rows are the hits.

    n ln n − h ln h − (n − h) ln(n − h), for h hits among n rows.
    """
    return xlogy(rows, rows) - xlogy(hits, hits) - xlogy(rows - hits, rows - hits)


# Before the search: which terms and laws are offered.

# A term's log-likelihood ratio for its best label. Chance gives one label this much about one time
# in a hundred. That is lenient, since a term that is offered must still pay for its condition.
LEAST_TERM_EVIDENCE = 3.0

# How much more evidence a word beginning, or a phrase, needs than the plainer terms in it. Texts
# have far more phrases than words, so the best phrase is the luckier.
BEGINNING_MARGIN = 4.0
PHRASE_MARGIN = 6.0


def term_margin(term: str, plainer_terms: list[str]) -> float:
    """Return the evidence that a term needs beyond that of each plainer term that it includes."""
    if " " in term:
        return PHRASE_MARGIN
    is_a_word_too = term.removesuffix("*") in plainer_terms
    return 0.0 if is_a_word_too else BEGINNING_MARGIN


# A law is the best of thousands of pairs, and so has a few nats from luck alone.
LEAST_LAW_GAIN = 6.0
# In a noisy label, a sum of two columns always helps a little, and is no law. So a law must also
# gain this share of the entropy that it leaves, up to a limit that keeps real laws in reach.
LAW_NOISE_SHARE = 0.2
MOST_LAW_NOISE = 15.0


def entropy_to_beat_a_law(left_by_law: float) -> float:
    """Return the entropy under which a tree without a law is as good as the tree with it.

    H + 6 + min(0.2 H, 15), where the tree with the law leaves H.
    """
    return left_by_law + LEAST_LAW_GAIN + min(LAW_NOISE_SHARE * left_by_law, MOST_LAW_NOISE)


# During the search and the selection: what a condition must gain.


def condition_nats(n_comparisons: int, copies: float) -> float:
    """Return the nats that it takes to name one comparison or its opposite: ln 2m, of m.

    The best of 2m useless conditions has about this much evidence. A rule explains only what it
    has beyond that, for each of its conditions.
    """
    return copies * float(np.log(2 * n_comparisons))


# The whole charge would hold if every comparison were a separate try. Neighbouring thresholds are
# nearly the same try, so about half is charged.
OPTIMISM_SHARE = 0.54
# A hit on a common label gives hardly any information, and the formula would grow without bound.
HIGHEST_FREQUENCY = 0.3
# A label is common if giving it to every row would be this precise. A covering considers no vote
# that is less precise.
LEAST_USEFUL_PRECISION = 0.12
# With more common labels than this, some of them fit any broad rule.
FEW_COMMON_LABELS = 8


def optimism(
    n_positive: Numbers, n_known: Numbers, label_frequencies: Numbers, nats: float
) -> Numbers:
    """Return the hits that one condition is expected to find by luck, for each label.

    Choosing the condition takes `nats`, which is `condition_nats`. A hit on a label of frequency p
    gives ln 1/p. So with c common labels among `label_frequencies`, it is

        0.54 × nats / ln(1/p) × (1 + 2 p ln max(1, c / 8)).
    """
    n_known = n_known.clip(1)
    frequency = np.clip(n_positive / n_known, 0.5 / n_known, HIGHEST_FREQUENCY)
    n_common = float(np.count_nonzero(label_frequencies >= LEAST_USEFUL_PRECISION))
    crowding = 1 + 2 * frequency * np.log(max(1.0, n_common / FEW_COMMON_LABELS))
    return OPTIMISM_SHARE * crowding * nats / -np.log(frequency)


# The standard deviations that a condition must gain. With less, each seed finds other conditions
# for a noisy label; with more, real ones are lost.
NOISE_SHARE = 0.18


def resampling_noise(hits: Numbers, n_given: Numbers, copies: float) -> Numbers:
    """Return the hits that a condition must gain, for another sample of rows to choose it too.

    0.18 × √(h (n − h) / n), where a label is given to n rows with h hits. The root is the standard
    deviation of h. With many rows this exceeds `optimism`, which does not grow with them.
    """
    return NOISE_SHARE * np.sqrt(copies * hits * (n_given - hits) / n_given.clip(1))


def foreseen_resampling_noise(n_positive: Numbers, copies: float) -> Numbers:
    """Return `resampling_noise` before there are rules: 0.18 × √n / 2, for a label with n rows.

    That is its value if as many rows are given the label as have it, and half of those are hits.
    """
    return NOISE_SHARE * (np.sqrt(copies * n_positive) / 2)


# A rule about a handful of rows in a large table is more likely luck than knowledge.
LEAST_ROWS_PER_ROOT = 0.1
# A rare label's real rules are small too, so this share of its rows is always enough.
ENOUGH_OF_A_LABEL = 0.25


def least_rows(n_rows: int, n_positive: Numbers, copies: float) -> Numbers:
    """Return the rows that a rule must cover: min(√n / 10, a quarter of its label's rows)."""
    in_general = LEAST_ROWS_PER_ROOT * (copies * n_rows) ** 0.5
    return np.ceil(np.minimum(in_general, ENOUGH_OF_A_LABEL * n_positive)).astype(np.int64)


# Refining thresholds.

# The rows can tell two thresholds apart if one leaves this much more entropy. It is a little under
# the 1.92 of a likelihood-ratio test at 5%, so that a doubtful threshold stays where it is.
NOTICEABLE_NATS = 1.5

# The best of the many values near a threshold gains about this much, even beside a sharp edge.
LEAST_MOVE_GAIN = 2.5


def least_gain_of_a_move(entropy_nearby: float) -> float:
    """Return the nats that moving a threshold to an exact value must gain.

    2.5 + √H, where the rows near the new threshold are left with an entropy of H. At a blurred
    edge, the gain wanders like a random walk as the threshold moves.
    """
    return LEAST_MOVE_GAIN + float(np.sqrt(entropy_nearby))


# Scorecards.

# Evidence that is this many nats short of luck's still counts. Giving no rules for labels that
# have faint ones is a worse mistake than giving a few for noise.
EVIDENCE_ALLOWANCE = 1.0


def evidence_by_luck(lengths: Numbers, n_labels: int, nats: float, copies: float) -> Numbers:
    """Return the evidence that the luckiest rule of some length has for its best label.

    L × nats + ln(labels) − 1, for L conditions, where `nats` is `condition_nats`.
    """
    return nats * lengths.clip(1) + copies * (np.log(n_labels) - EVIDENCE_ALLOWANCE)


# Points are shrunk by a penalty, so a scorecard cashes in only part of a condition's optimism.
SCORECARD_OPTIMISM_SHARE = 0.4


def score_luck(label_optimism: Numbers, n_positive: Numbers) -> float:
    """Return the training score that a scorecard owes to luck, for each of its conditions.

    0.4 × the labels' mean `optimism`, weighted by their rows, ÷ all the labels that are on. One
    more hit raises an F1 by about the reciprocal of that number. Both arrays have shape
    (n_labels,).
    """
    lucky_hits = SCORECARD_OPTIMISM_SHARE * label_optimism @ n_positive
    return float(lucky_hits / max(1, n_positive.sum()) ** 2)


# With up to this many conditions for each label that is on, a scorecard cannot memorise its rows.
FEW_CONDITIONS = 0.2
# Beyond that, new rows get clearly fewer points than training rows. This is the most that it
# comes to, in log odds.
MOST_LENIENCY = 0.3


def leniency(n_conditions: int, n_labels_on: float) -> float:
    """Return by how much to lower the log odds that a label needs, so that new rows reach them.

    0.3 × (conditions ÷ labels that are on − 0.2), from 0 to 0.3.
    """
    return MOST_LENIENCY * float(np.clip(n_conditions / n_labels_on - FEW_CONDITIONS, 0, 1))


# The drop in deviance that one of ENDER's rules must bring. It is what Akaike's criterion charges
# for one parameter.
LEAST_BOOSTING_GAIN = 2.0


# Promises.


class Luck(NamedTuple):
    """The hits that a label's rules owe to luck."""

    optimism_share: float
    """For each condition, as a share of the label's `optimism`."""
    deviations: float
    """For the root of the number of conditions, in standard deviations of the hits."""


# As measured on public data, and a little more, so that a promise is usually kept.
COVER_LUCK = Luck(optimism_share=0.35, deviations=0.42)
SCORECARD_LUCK = Luck(optimism_share=0.0, deviations=0.36)


def share_on_new_rows(
    hits: Numbers,
    rows: Numbers,
    n_conditions: Numbers,
    label_optimism: float,
    luck: Luck,
    copies: float,
) -> Numbers:
    """Return what `hits / rows`, a precision or a recall, is expected to be on new rows.

    (h − a × optimism × L − b × √(v L)) / n, for L conditions. v = (h + 1)(n − h + 1) / (n + 2)
    is the variance of h, and a and b are the `luck`.
    """
    lasting_hits = hits - luck.optimism_share * label_optimism * n_conditions
    variance = copies * (hits + 1) * (rows - hits + 1) / (rows + 2)
    margin = luck.deviations * np.sqrt(variance * n_conditions)
    return (lasting_hits - margin).clip(0) / rows.clip(1)
