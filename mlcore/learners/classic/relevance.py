"""Binary relevance: one model for each label."""

from dataclasses import dataclass

from mlcore.learners.binary import BinaryModel
from mlcore.learners.classic.trees import TreeLearner
from mlcore.learners.numeric import LogisticPerLabel, PerLabel, declare_c
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags


@dataclass(kw_only=True, eq=False, repr=False)
class BRLogistic(LogisticPerLabel):
    """A logistic regression for each label. A smaller `C` keeps its weights smaller."""

    C: float = declare_c()

    def _fit(self, X: Matrix, Y: Flags) -> None:
        self._fit_each_label(X, Y)


class BRTree(PerLabel, TreeLearner):
    """A decision tree for each label."""

    def _fit(self, X: Matrix, Y: Flags) -> None:
        self._models = [BinaryModel(self._new_tree(), X, y) for y in Y.T]
