"""What the learners share that first estimate probabilities, and then decide for an objective."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from mlcore.decision import search
from mlcore.decision.distributions import Distribution
from mlcore.decision.thresholds import best_thresholds, odds_of
from mlcore.decision.trees import Paths, ProbabilityTree
from mlcore.learners.base import declare_objective, draw_seed
from mlcore.learners.numeric import NumericLearner, declare_c
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.parameters import ABOVE_ZERO, SEARCH, declare

# Thresholds are tuned on up to so many folds, each of which costs a fit. No more of them are
# fitted once enough rows are held out.
N_FOLDS = 4
ENOUGH_HELD_OUT_ROWS = 1500
# Rows are predicted in blocks of about this many numbers, which take 32 MB.
BLOCK_CELLS = 2**22
SEARCHES = "epsilon", "beam", "greedy"

ExactDecisions = dict[str, Callable[[Matrix], Flags]]
"""By objective, a function that gives rows their best labels, and needs no threshold."""


@dataclass(kw_only=True, eq=False, repr=False)
class Decider(NumericLearner):
    """Serves an objective exactly where it can, and else by thresholds tuned on held-out rows.

    A subclass writes `_fit`, which estimates the probabilities, and may list `_exact_decisions`.
    """

    objective: str = declare_objective("micro_f1")
    C: float = declare_c()

    def _exact_decisions(self) -> ExactDecisions:
        return {}

    def _fit_copies(self, X: Matrix, Y: Flags, originals: Ints) -> None:
        self._seed = draw_seed(self.random_state)
        self._n_labels = Y.shape[1]
        self._thresholds = np.full(self._n_labels, 0.5)
        if self._needs_tuning() and len(Y) >= N_FOLDS:
            probabilities, truth = self._predict_held_out(X, Y, originals)
            self._thresholds = self._tune_thresholds(probabilities, truth)
        self._fit(X, Y)

    def _needs_tuning(self) -> bool:
        """For Hamming loss, a threshold of a half is already the best."""
        return self.objective != "hamming" and self.objective not in self._exact_decisions()

    def _predict_held_out(self, X: Matrix, Y: Flags, originals: Ints) -> tuple[Floats, Flags]:
        """Return some rows' probabilities, from models fitted to other folds, and their labels.

        Both have shape (n_held_out, n_labels).
        """
        # The originals are shuffled, and their copies follow them into a fold.
        n_originals = originals[-1] + 1
        shuffled_places = np.random.default_rng(self._seed).permutation(n_originals).argsort()
        shuffled_rows = shuffled_places[originals].argsort(kind="stable")
        n_folds_needed = math.ceil(ENOUGH_HELD_OUT_ROWS * N_FOLDS / len(Y))
        folds = np.array_split(shuffled_rows, N_FOLDS)[:n_folds_needed]
        probabilities = []
        for held_out in folds:
            others = np.setdiff1d(shuffled_rows, held_out)
            self._fit(X[others], Y[others])
            probabilities.append(self._probabilities(X[held_out]))
        return np.vstack(probabilities), Y[np.concatenate(folds)]

    def _tune_thresholds(self, probabilities: Floats, truth: Flags) -> Floats:
        """Return the probability that each label must pass. Shape (n_labels,)."""
        return expit(best_thresholds(odds_of(probabilities).T, truth.T, self.objective))

    def _labels(self, X: Matrix) -> Flags:
        if decide := self._exact_decisions().get(self.objective):
            return decide(X)
        return self._probabilities(X) > self._thresholds


@dataclass(kw_only=True, eq=False, repr=False)
class JointDecider(Decider):
    """Has a tree whose leaves are label sets. A subclass writes `_tree` and `_sets_of`."""

    search: str = declare(SEARCH, "Search", "How the likeliest set is found.", "epsilon", SEARCHES)
    epsilon: float = declare(SEARCH, "Epsilon", "Less likely paths are left.", 0.001, (0, 0.5))
    beam_width: int = declare(SEARCH, "Beam width", "Paths kept at each level.", 10, ABOVE_ZERO)
    n_samples: int = declare(SEARCH, "Samples", "Label sets drawn for a row.", 500, ABOVE_ZERO)

    def _tree(self, X: Matrix) -> ProbabilityTree:
        raise NotImplementedError

    def _sets_of(self, leaves: Paths) -> Flags:
        """Return the labels that some leaves stand for. Shape (n_leaves, n_labels)."""
        raise NotImplementedError

    def _exact_decisions(self) -> ExactDecisions:
        # No quick method is exact for Jaccard's index, so the nearest one stands in.
        return {
            "subset": self._likeliest_sets,
            "example_f1": self._best_for_f1,
            "jaccard": self._best_for_f1,
        }

    def _likeliest_sets(self, X: Matrix) -> Flags:
        return self._in_blocks(lambda block: self._sets_of(self._likeliest_leaves(block)), X)

    def _likeliest_leaves(self, X: Matrix) -> Paths:
        tree = self._tree(X)
        if self.search == "epsilon":
            return search.epsilon_approximate(tree, self.epsilon)
        if self.search == "beam":
            return search.beam(tree, self.beam_width)
        return search.greedy(tree)

    def _best_for_f1(self, X: Matrix) -> Flags:
        return self._in_blocks(lambda block: self._sample(block).best_for_f1(), X)

    def _sample(self, X: Matrix) -> Distribution:
        leaves = search.sample(self._tree(X), self.n_samples, self._seed)
        return Distribution(
            n_rows=X.shape[0],
            rows=leaves.rows,
            sets=self._sets_of(leaves),
            probabilities=leaves.probabilities,
        )

    def _in_blocks(self, work: Callable[[Matrix], NDArray], X: Matrix) -> NDArray:
        return in_blocks(work, X, cells_per_row=self.n_samples * self._n_labels)


def in_blocks(work: Callable[[Matrix], NDArray], X: Matrix, cells_per_row: int) -> NDArray:
    """Work on a block of rows at a time, to bound the memory, and join the results."""
    block_rows = max(1, BLOCK_CELLS // cells_per_row)
    firsts = range(0, max(1, X.shape[0]), block_rows)  # No rows still make one block.
    return np.concatenate([work(X[first : first + block_rows]) for first in firsts])
