"""How a model's votes become labels. Other code asks a kind of voting, and never for its name."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from mlcore.rules.text.printing import NO_LABEL, name_text
from mlcore.support.arrays import Flags, Floats

VotingName = Literal["any", "weighted", "first", "class"]
LabelNames = tuple[str, ...]
Weights = Sequence[float]

POINTS_PER_LOGIT = 20
"""The usual scale of weighted voting: this many points multiply a label's odds by e.

Points that are typed in guidance are always on this scale. A model may have another.
"""
IMPLIED = "A grade implies those below it."

# Another class gets at most this share of what the rule's class gets, so that it stays behind.
_MOST_OF_RIVAL = 0.99
_TINY = 1e-300  # Keeps a divisor above 0.


class VotingKind:
    """Voting by any rule. The other kinds say where they differ.

    `totals` always has shape (n_rows, n_labels): each label's votes in a row, after `combine`.
    """

    has_points = False
    """Whether a weight is points, which are typed and exported, or an estimated probability."""
    is_ordered = False
    """Whether a rule silences the later ones."""
    is_exclusive = False
    """Whether a rule gives one class, and a row that meets none gets the likeliest."""
    how = "A row gets the labels of every rule that it meets; the order does not matter."
    combine: np.ufunc = np.maximum
    """Makes one weight of two votes for a label."""

    def heard(self, fired: Flags) -> Flags:
        """Mark the rules whose votes count, among those that fire. Shape (n_rows, n_rules)."""
        return fired

    def passes(self, totals: Floats, pass_marks: Sequence[int], cut_off: float | None) -> Flags:
        """Mark the labels that each row gets, where each label has a threshold."""
        return totals > 0 if cut_off is None else totals >= np.float32(cut_off)

    def probabilities(self, totals: Floats, baselines: Weights, points_per_logit: float) -> Floats:
        return np.maximum(totals, baselines)

    def claim(self, labels: LabelNames, weights: Weights) -> tuple[LabelNames, bool]:
        """Return the labels that a rule is judged by, and whether it says that they are present."""
        return labels, bool(labels)

    def votes_text(self, labels: LabelNames, weights: Weights) -> str:
        """Print what follows a rule's THEN."""
        return ", ".join(map(name_text, labels)) or NO_LABEL

    def allows_labels(self, n_labels: int) -> bool:
        """Whether a rule may give so many labels."""
        return n_labels > 0

    def weight_fault(self, weight: float) -> str | None:
        """Say why a vote cannot have a weight, if it cannot."""
        return None if 0 < weight <= 1 else "a rule's weight is no probability"


class _First(VotingKind):
    is_ordered = True
    how = "The first rule that a row meets gives it all of its labels."

    def heard(self, fired: Flags) -> Flags:
        return fired & (fired.cumsum(axis=1, dtype=np.int32) == 1)

    def allows_labels(self, n_labels: int) -> bool:
        return True


class _OneClass(_First):
    is_exclusive = True
    how = "A row gets exactly one class: that of the first rule that it meets."

    def probabilities(self, totals: Floats, baselines: Weights, points_per_logit: float) -> Floats:
        """The other classes share what the rule leaves, but none gets as much as its class."""
        of_rule = totals.max(axis=1, keepdims=True)  # 0 in a row that meets no rule.
        others = np.where(totals == 0, baselines, 0.0)
        others *= (1 - of_rule) / others.sum(axis=1, keepdims=True).clip(_TINY)
        capped = np.where(of_rule > 0, np.minimum(others, _MOST_OF_RIVAL * of_rule), others)
        shares = totals + capped
        return shares / shares.sum(axis=1, keepdims=True)

    def allows_labels(self, n_labels: int) -> bool:
        return n_labels == 1


class _Weighted(VotingKind):
    has_points = True
    how = "Add up each label's points{start} over the rules that a row meets: the row gets {gets}."
    combine = np.add

    def passes(self, totals: Floats, pass_marks: Sequence[int], cut_off: float | None) -> Flags:
        """The pass marks already say what a cut-off does."""
        return totals >= np.array(pass_marks)

    def probabilities(self, totals: Floats, baselines: Weights, points_per_logit: float) -> Floats:
        return expit(logit(baselines) + totals / points_per_logit)

    def claim(self, labels: LabelNames, weights: Weights) -> tuple[LabelNames, bool]:
        """A rule is judged by its strongest vote, for or against."""
        label, points = max(zip(labels, weights, strict=True), key=lambda vote: abs(vote[1]))
        return (label,), points >= 0

    def votes_text(self, labels: LabelNames, weights: Weights) -> str:
        votes = zip(labels, weights, strict=True)
        return ", ".join(f"{name_text(label)} {points:+g}" for label, points in votes)

    def weight_fault(self, weight: float) -> str | None:
        return None if weight.is_integer() else "a rule's points are not whole"


VOTING_KINDS = {
    "any": VotingKind(),
    "weighted": _Weighted(),
    "first": _First(),
    "class": _OneClass(),
}
