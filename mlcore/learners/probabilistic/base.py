"""What the learners share that first estimate chances, and then decide for an objective."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.utils import check_random_state

from mlcore.decision import search
from mlcore.decision.distributions import Distribution
from mlcore.decision.f_measure import gfm_independent
from mlcore.decision.thresholds import OBJECTIVES, best_cuts
from mlcore.decision.trees import ChanceTree, Paths
from mlcore.learners.numeric import Matrix, NumericLearner, declare_c
from mlcore.support.arrays import Flags
from mlcore.support.parameters import ABOVE_ZERO, MODEL, SEARCH, declare

N_FOLDS, ENOUGH_HELD_OUT = 4, 1500
BLOCK_CELLS = 2**22
SEARCHES = "epsilon", "beam", "greedy"


def declare_objective(default: str) -> Any:
    return declare(MODEL, "Objective", "The score that labels are chosen for.", default, OBJECTIVES)


@dataclass(kw_only=True, eq=False, repr=False)
class Decider(NumericLearner):
    """A subclass writes `_estimate`, and names in `_exact_rules` the objectives that it can serve
    from its chances alone. For any other, thresholds are tuned on rows held out of training.
    """

    objective: str = declare_objective("micro_f1")
    C: float = declare_c()

    def _estimate(self, X: Matrix, Y: Flags) -> None:
        raise NotImplementedError

    def _exact_rules(self) -> dict[str, Callable[[Matrix], Flags]]:
        return {}

    def _fit_copies(self, X: Matrix, Y: Flags, originals: NDArray[np.intp]) -> None:
        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        self._thresholds = np.full(Y.shape[1], 0.5)
        if self._needs_tuning() and len(Y) >= N_FOLDS:
            self._thresholds = self._tuned(*self._held_out(X, Y, originals))
        self._estimate(X, Y)

    def _needs_tuning(self) -> bool:
        return self.objective not in ("hamming", *self._exact_rules())

    def _held_out(self, X: Matrix, Y: Flags, originals: NDArray) -> tuple[NDArray, Flags]:
        """Return the chances and labels of some rows, from models that saw no copy of them."""
        turns = np.random.default_rng(self._seed).permutation(originals[-1] + 1).argsort()
        order = turns[originals].argsort(kind="stable")
        folds = np.array_split(order, N_FOLDS)[: -(-ENOUGH_HELD_OUT * N_FOLDS // len(Y))]
        chances = []
        for held in folds:
            others = np.setdiff1d(order, held)
            self._estimate(X[others], Y[others])
            chances.append(self._chances(X[held]))
        return np.vstack(chances), Y[np.concatenate(folds)]

    def _tuned(self, chances: NDArray, Y: Flags) -> NDArray:
        odds = chances / (1 - chances).clip(1e-12)
        return expit(best_cuts(odds.T, Y.T, self.objective)[0])

    def _labels(self, X: Matrix) -> Flags:
        return self._exact_rules().get(self.objective, self._above_thresholds)(X)

    def _above_thresholds(self, X: Matrix) -> Flags:
        return self._chances(X) > self._thresholds

    def _best_if_independent(self, X: Matrix) -> Flags:
        return gfm_independent(self._chances(X))


@dataclass(kw_only=True, eq=False, repr=False)
class JointDecider(Decider):
    """Its model is a tree whose leaves are label sets."""

    search: str = declare(SEARCH, "Search", "How the likeliest set is found.", "epsilon", SEARCHES)
    epsilon: float = declare(SEARCH, "Epsilon", "Less likely paths are left.", 0.001, (0, 0.5))
    beam_width: int = declare(SEARCH, "Beam width", "Paths kept at each level.", 10, ABOVE_ZERO)
    n_samples: int = declare(SEARCH, "Samples", "Label sets drawn for a row.", 500, ABOVE_ZERO)

    def _tree(self, X: Matrix) -> ChanceTree:
        raise NotImplementedError

    def _sets(self, leaves: Paths) -> Flags:
        raise NotImplementedError

    def _exact_rules(self) -> dict[str, Callable[[Matrix], Flags]]:
        return {"subset": self._mode, "example_f1": self._best_for_f1, "jaccard": self._best_for_f1}

    def _mode(self, X: Matrix) -> Flags:
        def find(rows: Matrix) -> Flags:
            tree = self._tree(rows)
            if self.search == "epsilon":
                return self._sets(search.epsilon_approximate(tree, self.epsilon))
            return self._sets(search.beam(tree, self.beam_width if self.search == "beam" else 1))

        return self._in_blocks(find, X)

    def _best_for_f1(self, X: Matrix) -> Flags:
        return self._in_blocks(lambda rows: self._sample(rows).best_for_f1(), X)

    def _sample(self, X: Matrix) -> Distribution:
        drawn = search.sample(self._tree(X), self.n_samples, self._seed)
        return Distribution(X.shape[0], drawn.rows, self._sets(drawn), drawn.chances)

    def _in_blocks(self, work: Callable[[Matrix], NDArray], X: Matrix) -> NDArray:
        return in_blocks(work, X, self.n_samples * len(self._thresholds))


def in_blocks(work: Callable[[Matrix], NDArray], X: Matrix, cells_a_row: int) -> NDArray:
    """Work on a block of rows at a time, to bound the memory."""
    step = max(1, BLOCK_CELLS // cells_a_row)
    return np.concatenate([work(X[i : i + step]) for i in range(0, max(1, X.shape[0]), step)])
