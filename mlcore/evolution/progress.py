"""How much of the labels a run has explained. `stopping.py` reads the two figures made here.

All is counted in nats. A label's *entropy* is what it takes to tell its rows from the others. What
the rules have *explained* of that is their evidence, less what it takes to name their conditions.
Each voting measures it in its `note_explained`: `any` as the most that one generation's token
winners have explained, and `weighted` as the sum of its boosting steps. By that, a large enough
label is one of these:

    blank      nothing is explained beyond luck. Its rule may be hard to find, or there is none.
    noisy      a little is explained.
    learned    more is.
"""

from typing import NamedTuple

import numpy as np

from mlcore.support.arrays import Flags, Floats

# Even in noise, the luckiest of a run's rules seem to explain what it takes to name a few
# conditions. Only what exceeds so many counts.
LUCKY_CONDITIONS = 3
# The share of its entropy that a label must have explained, beyond luck, not to be blank. It is
# small, since the first rule of a large multiplexer covers few rows.
BLANK_SHARE = 0.002
# And not to be noisy.
NOISY_SHARE = 0.05
# A label with less entropy than it takes to name this many conditions has too few rows to reveal a
# long rule. It is never blank or noisy, since searching on would not help it.
LARGE_LABEL_CONDITIONS = 50


class Progress(NamedTuple):
    """A row of a run's history has these fields."""

    explained: float
    """The nats that are explained of a typical label, plus the allowance for luck, so never 0."""
    blank: float
    """The blank labels' share of all entropy, less the noisy ones' share. From 0 to 1."""


def blank_labels(explained: Floats, entropy: Floats, condition_nats: float) -> Flags:
    """All arrays have shape (n_labels,)."""
    return _large_and_explained_under(BLANK_SHARE, explained, entropy, condition_nats)


def measure(explained: Floats, entropy: Floats, condition_nats: float) -> Progress:
    """Sum up the labels, each weighted by its entropy. Both arrays have shape (n_labels,)."""
    weights = entropy / (entropy.sum() or 1)
    # The mean is geometric, so that the first rule for a hard label counts beside easy labels.
    typical = np.exp(weights @ np.log(explained + LUCKY_CONDITIONS * condition_nats))
    is_blank = blank_labels(explained, entropy, condition_nats)
    is_noisy = _large_and_explained_under(NOISY_SHARE, explained, entropy, condition_nats)
    is_noisy &= ~is_blank
    # Beside noisy labels, blank ones are likely to be noise too.
    blank = max(0, weights @ is_blank - weights @ is_noisy)
    return Progress(float(typical), float(blank))


def _large_and_explained_under(
    share: float, explained: Floats, entropy: Floats, condition_nats: float
) -> Flags:
    is_large = entropy > LARGE_LABEL_CONDITIONS * condition_nats
    return is_large & (explained < share * entropy + LUCKY_CONDITIONS * condition_nats)
