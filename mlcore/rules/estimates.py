"""How probable a rule's label is, under the votings whose weights are probabilities.

The learner applies these formulas to counts from its bitsets. Rules that a person types or edits
get theirs from `vote_probability`.
"""

from typing import Any

import numpy as np

from mlcore.support.arrays import Flags, Floats

_STORED_DECIMALS = 4


def estimated_rate(hits: Any, rows: Any) -> Any:
    """Return (h + ½) / (n + 1), Jeffreys's estimate of a probability. It is never 0 or 1."""
    return (hits + 0.5) / (rows + 1)


def rate_where_best(rate: Any, hits: Any, rows: Any) -> Any:
    """Return a vote's probability, from the `hits` among the `rows` that no better vote covers.

    A row's probability is that of its best vote, so these are the rows that get this one's. Rules
    overlap where the label is likeliest, so its `rate` in all its rows would flatter it. That rate
    still counts as one more row, and decides where none are left.
    """
    return np.minimum(rate, (hits + np.maximum(rate, 0.5)) / (rows + 1))


def as_weights(probabilities: Floats) -> Floats:
    """Round a rule's probabilities as they are stored. A weight of 0 would not give its label."""
    return probabilities.round(_STORED_DECIMALS).clip(1 / 10**_STORED_DECIMALS)


def rate_among(truth: Floats, rows: Flags) -> float:
    """Estimate how often some rows have a label.

    `truth` is 1, 0, or NaN where the label is unknown. Both arrays have shape (n_rows,).
    """
    return float(estimated_rate(*_hits_and_known(truth, rows)))


def vote_probability(truth: Floats, heard: Flags, taken: Flags) -> float:
    """Return the weight of a vote that counts in the `heard` rows.

    `taken` marks the rows that a better vote gives the label to. All have shape (n_rows,).
    """
    rate = rate_where_best(rate_among(truth, heard), *_hits_and_known(truth, heard & ~taken))
    return float(as_weights(np.asarray(rate)))


def _hits_and_known(truth: Floats, rows: Flags) -> tuple[int, int]:
    cells = truth[rows]
    return int((cells == 1).sum()), int((~np.isnan(cells)).sum())
