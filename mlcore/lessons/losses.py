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
    greedy: int

    def regret(self, loss: str, answer: int) -> float:
        return round(self.expected[loss][answer] - self.expected[loss][self.best[loss]], 9) + 0.0

    def best_for(self, *losses: str) -> list[int]:
        """Return the answers that cost no regret under any of these losses."""
        return [a for a in range(len(SETS)) if not any(self.regret(loss, a) for loss in losses)]


def decide(counts: Sequence[int]) -> Decisions:
    """Find the best answer under each loss. There must be a plot."""
    chances = np.array(counts) / sum(counts)
    distribution = Distribution(1, np.zeros(len(SETS), int), SETS, chances)
    chain = Chain.of(chances[None])
    answers = (
        distribution.marginals() > 0.5,
        epsilon_approximate(chain, 0).nodes,
        distribution.best_for_f1(),
        greedy(chain).nodes,
    )
    *best, walked = (SETS.tolist().index(answer[0].tolist()) for answer in answers)
    plots = SETS.repeat(counts, axis=0)
    expected = {loss: np.array([_loss(loss, plots, answer) for answer in SETS]) for loss in LOSSES}
    return Decisions(expected, dict(zip(LOSSES, best, strict=True)), walked)


def _loss(name: str, plots: NDArray, answer: NDArray) -> float:
    score = metrics.score(name, plots, np.broadcast_to(answer, plots.shape))
    return score if metrics.METRICS[name].is_loss else 1 - score
