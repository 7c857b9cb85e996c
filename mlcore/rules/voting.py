"""How a model's votes become labels. Other code asks a kind of voting, and never for its name."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from mlcore.rules.text.printing import NO_LABEL, name_text

VotingName = Literal["any", "weighted", "first", "class"]
LabelNames = tuple[str, ...]
Weights = Sequence[float]

POINTS_PER_LOGIT = 20
"""The usual scale of weighted voting: this many points multiply a label's odds by e.

Points that are typed in guidance are always on this scale. A model has its own.
"""
IMPLIED = "A grade implies those below it."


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


def as_weights(probabilities: NDArray) -> NDArray:
    """Round a rule's probabilities as they are stored. A weight of 0 would not give its label."""
    return probabilities.round(4).clip(1e-4)


class VotingKind:
    """Voting by any rule. The other kinds say where they differ."""

    has_points = False
    """Whether a weight is points, which are typed and exported, or an estimated probability."""
    is_ordered = False
    """Whether a rule silences the later ones."""
    is_exclusive = False
    """Whether a rule gives one class, and a row that meets none gets the likeliest."""
    how = "A row gets the labels of every rule that it meets; the order does not matter."
    join: np.ufunc = np.maximum

    def heard(self, fired: NDArray) -> NDArray:
        return fired

    def passes(self, totals: NDArray, pass_marks: Sequence[int], cut_off: float | None) -> NDArray:
        return totals > 0 if cut_off is None else totals >= np.float32(cut_off)

    def probabilities(
        self, totals: NDArray, baselines: Weights, points_per_logit: float
    ) -> NDArray:
        return np.maximum(totals, baselines)

    def claim(self, labels: LabelNames, weights: Weights) -> tuple[LabelNames, bool]:
        return labels, bool(labels)

    def votes_text(self, labels: LabelNames, weights: Weights) -> str:
        return ", ".join(map(name_text, labels)) or NO_LABEL

    def fits(self, n_labels: int) -> bool:
        """Whether a rule may give so many labels."""
        return n_labels > 0

    def fault(self, weight: float) -> str | None:
        return None if 0 < weight <= 1 else "a rule's weight is no probability"


class _First(VotingKind):
    is_ordered = True
    how = "The first rule that a row meets gives it all of its labels."

    def heard(self, fired: NDArray) -> NDArray:
        return fired & (fired.cumsum(1, np.int32) == 1)

    def fits(self, n_labels: int) -> bool:
        return True


class _OneClass(_First):
    is_exclusive = True
    how = "A row gets exactly one class: that of the first rule that it meets."

    def probabilities(
        self, totals: NDArray, baselines: Weights, points_per_logit: float
    ) -> NDArray:
        """The other classes share what the rule leaves, but none gets as much as its class."""
        chance, others = totals.max(axis=1, keepdims=True), (totals == 0) * np.array(baselines)
        others *= (1 - chance) / others.sum(axis=1, keepdims=True).clip(1e-300)
        shares = totals + np.where(chance > 0, np.minimum(others, 0.99 * chance), others)
        return shares / shares.sum(axis=1, keepdims=True)

    def fits(self, n_labels: int) -> bool:
        return n_labels == 1


class _Weighted(VotingKind):
    has_points = True
    how = "Add up each label's points{start} over the rules that a row meets: the row gets {gets}."
    join = np.add

    def passes(self, totals: NDArray, pass_marks: Sequence[int], cut_off: float | None) -> NDArray:
        """The pass marks already say what a cut-off does."""
        return totals >= np.array(pass_marks)

    def probabilities(
        self, totals: NDArray, baselines: Weights, points_per_logit: float
    ) -> NDArray:
        return expit(logit(baselines) + totals / points_per_logit)

    def claim(self, labels: LabelNames, weights: Weights) -> tuple[LabelNames, bool]:
        weight, label = max(zip(weights, labels, strict=True), key=lambda vote: abs(vote[0]))
        return (label,), weight >= 0

    def votes_text(self, labels: LabelNames, weights: Weights) -> str:
        return ", ".join(f"{name_text(n)} {p:+g}" for n, p in zip(labels, weights, strict=True))

    def fault(self, weight: float) -> str | None:
        return None if weight.is_integer() else "a rule's points are not whole"


VOTING_KINDS = {
    "any": VotingKind(),
    "weighted": _Weighted(),
    "first": _First(),
    "class": _OneClass(),
}
