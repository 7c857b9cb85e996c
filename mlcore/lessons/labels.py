"""Many labels at once: one guess, and scores that disagree about it."""

from collections.abc import Sequence

import numpy as np

from mlcore import metrics
from mlcore.lessons.garden import PLANTS, ROSE

TRUTH = np.array(
    [[0, 1, 1, 0], [0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0]]
)
"""Which plants grow on each plot. Shape (n_plots, n_plants)."""
GUESSES = {
    "A fair try": np.array(
        [[0, 1, 1, 0], [0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 0], [1, 1, 0, 0]]
    ),
    "Nothing": np.zeros_like(TRUTH),
    "Everything": np.ones_like(TRUTH),
    "All but the rose": TRUTH * (np.array(PLANTS) != ROSE),
}
SCORES = ("label_accuracy", "subset", "micro_precision", "micro_recall", "micro_f1", "macro_f1")


def judge(guess: Sequence[int]) -> dict[str, float]:
    """Score a guess, given plot by plot."""
    return metrics.evaluate(TRUTH, np.reshape(guess, TRUTH.shape), names=SCORES)
