"""The best answer depends on the loss: one distribution over three labels, and three decisions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore import metrics
from mlcore.decision.distributions import Distribution
from mlcore.decision.search import epsilon_approximate, greedy
from mlcore.decision.trees import Chain, all_sets

SETS = all_sets(3)
LOSSES = ("hamming", "subset", "example_f1")
EXAMPLES = {
    "Three ways": (1, 3, 1, 1, 0, 0, 4, 0),
    "A clear favourite": (1, 0, 1, 6, 1, 0, 1, 0),
    "Independent": (2, 1, 4, 2, 4, 2, 8, 4),
}
"""How many look-alike plots grew each of `SETS`."""


class Decisions(NamedTuple):
    """An answer is a place in `SETS`."""

    expected: dict[str, NDArray]
    """For each loss, every answer's mean over the plots."""
    best: dict[str, int]
    """For each loss, the answer that the learners' own decision finds."""
    greedy: int
    """The answer from deciding one label after another, each by what is then likelier."""

    def regret(self, loss: str, answer: int) -> float:
        """Return how much more an answer loses than the best one."""
        expected = self.expected[loss]
        difference = expected[answer] - expected[self.best[loss]]
        return round(difference, 9) + 0.0  # Adding 0.0 turns -0.0, which would be shown, into 0.0.

    def best_for(self, *losses: str) -> list[int]:
        """Return the answers that cost no regret under any of these losses."""
        return [
            answer
            for answer in range(len(SETS))
            if not any(self.regret(loss, answer) for loss in losses)
        ]


def decide(counts: Sequence[int]) -> Decisions:
    """Find the best answer under each loss. There must be a plot."""
    probabilities = np.array(counts) / sum(counts)
    distribution = Distribution(1, np.zeros(len(SETS), int), SETS, probabilities)
    chain = Chain.of(probabilities[None])
    best = {
        "hamming": _place_of(distribution.marginals() > 0.5),
        "subset": _place_of(epsilon_approximate(chain, 0).nodes),
        "example_f1": _place_of(distribution.best_for_f1()),
    }
    plots = SETS.repeat(counts, axis=0)
    expected = {loss: np.array([_loss(loss, plots, answer) for answer in SETS]) for loss in LOSSES}
    return Decisions(expected=expected, best=best, greedy=_place_of(greedy(chain).nodes))


def _place_of(label_set: NDArray) -> int:
    """Return its place in `SETS`. Its shape is (1, n_labels), as a decision for one row has."""
    return SETS.tolist().index(label_set[0].tolist())


def _loss(name: str, plots: NDArray, answer: NDArray) -> float:
    score = metrics.score(name, plots, np.broadcast_to(answer, plots.shape))
    return score if metrics.METRICS[name].is_loss else 1 - score
