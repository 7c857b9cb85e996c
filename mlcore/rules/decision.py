"""What turns a model's votes into labels, where a person has a choice of that."""

from typing import Literal, NamedTuple

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.metrics import Target, metric_for
from mlcore.rules.voting import VotingKind


class Decision(NamedTuple):
    """What turns a model's votes into labels. By default it is as the model was learned."""

    by: Literal["thresholds", "gfm", "top"] = "thresholds"
    objective: str | None = None
    """The metric that thresholds were tuned for after the learning, if they were."""
    k: int = 0
    """Under "top", how many labels each row gets."""
    cut_off: float | None = None
    """The probability from which any label is given, if a person has chosen one."""

    @property
    def serves(self) -> str | None:
        """The metric that it aims at, if it has one."""
        return "example_f1" if self.by == "gfm" else self.objective

    @property
    def title(self) -> str:
        return self.title_for("labels")

    def title_for(self, target: Target) -> str:
        """Name the decision, and its metric as that is called for a target: "F1" for one label."""
        if self.by == "top":
            return f"Top {self.k}"
        if self.by == "gfm":
            return "GFM, for Example F1"
        if self.cut_off is not None:
            return f"A cut-off of {100 * self.cut_off:g}%"
        if self.objective is None:
            return "Thresholds as learned"
        kind = "Per-label thresholds" if self.objective == "macro_f1" else "One threshold"
        return f"{kind}, for {metric_for(self.objective, target).title}"

    def labels_in_words(self, n_labels: int) -> str:
        """Say which labels a row gets under weighted voting, in words that follow "it gets"."""
        if self.by == "top":
            how_many = f"the {self.k} labels" if self.k > 1 else "exactly one label, the one"
            return f"{how_many} with the most points, the earlier one in a tie"
        if self.by == "gfm":
            return "as many of its likeliest labels as give the best expected F1 (GFM)"
        words = "the labels that reach the points they need"
        if self.objective:
            metric = metric_for(self.objective, "one label" if n_labels == 1 else "labels")
            words += f", which were tuned for {metric.title}"
        if self.cut_off:
            words += f", for a probability of {100 * self.cut_off:g}%"
        return words

    def fault(self, voting: VotingKind, n_labels: int) -> str | None:
        """Say why a model cannot decide in this way, if it cannot."""
        if self.cut_off is not None:
            return self._fault_of_cut_off(voting)
        if self != Decision() and not voting.has_points:
            return "only weighted voting has a choice of decision"
        if self.by not in ("thresholds", "gfm", "top"):
            return f"the decision {self.by!r} is not thresholds, gfm or top"
        if self.objective not in (None, *OBJECTIVES):
            return f"the objective {self.objective!r} is not one of {', '.join(OBJECTIVES)}"
        if self.objective and self.by != "thresholds":
            return "only thresholds take an objective"
        if self.by != "top" and self.k:
            return "only top takes a k"
        if self.by == "top" and not (type(self.k) is int and 1 <= self.k <= n_labels):
            return f"k must be a whole number from 1 to {n_labels}"
        return None

    def _fault_of_cut_off(self, voting: VotingKind) -> str | None:
        if voting.is_ordered:
            return "where the first rule that a row meets decides, there is no cut-off"
        if self != Decision(cut_off=self.cut_off):
            return "a cut-off goes with no other choice"
        if not (isinstance(self.cut_off, float) and 0 < self.cut_off < 1):
            return "a cut-off is a probability, above 0 and below 1"
        return None
