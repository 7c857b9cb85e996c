"""How labels depend on each other: over a whole data set, and given the features."""

from mlcore.evaluation.dependence.links import label_dependence

__all__ = ["label_dependence"]
