"""The decision tree that stands in for the thesis's C4.5."""

from dataclasses import dataclass

from sklearn.tree import DecisionTreeClassifier

from mlcore.learners.numeric import NumericLearner
from mlcore.support.parameters import ABOVE_ZERO, MODEL, declare


@dataclass(kw_only=True, eq=False, repr=False)
class TreeLearner(NumericLearner):
    """Made of entropy trees. They are not pruned, so `min_samples_leaf` holds them back."""

    min_samples_leaf: int = declare(MODEL, "Leaf size", "The least rows in a leaf.", 5, ABOVE_ZERO)

    def _new_tree(self) -> DecisionTreeClassifier:
        return DecisionTreeClassifier(
            criterion="entropy",
            min_samples_leaf=self.min_samples_leaf,
            random_state=self.random_state,
        )
