"""What a rule set, and each of its rules, does on training and held-out rows."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.evaluation.rule_review.rule_figures import (
    ClaimRows,
    RuleFigures,
    rule_figures,
    warning_of,
)
from mlcore.metrics.confusion import Confusion
from mlcore.metrics.uncertainty import ScoredRows
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.expressions import Expression
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.text.unmeasured import is_measured
from mlcore.support.arrays import Flags, Floats, Ints

__all__ = ["Inspection"]

Part = Literal["train", "test"]
PART_NAMES: dict[Part, str] = {"train": "training", "test": "held-out"}

VoteKey = tuple[int, str | None]
"""A rule's place, and one label that it votes on. In a rule list, None stands for all of them."""

_RULE_TABLE_FIGURES = ("coverage", "precision", "low", "high", "recall", "lift")


class RowsByOutcome(NamedTuple):
    """Row numbers of the data set."""

    right: Ints
    wrong: Ints
    missed: Ints


class Inspection:
    """A rule set tried on a data set. Rules are counted from 0, except in tables' indexes.

    A rule's *claim* is that the rows it covers have all its labels. Under weighted voting it is its
    strongest vote alone, which may be that they lack a label. Precision and recall judge the claim,
    row by row. Every figure leaves out the labels that are not known. Where the first rule that a
    row meets decides, a rule covers only the rows that reach it.

    If the rows have weights, every figure but a rule's coverage is weighted, and an average row of
    each part counts as 1. `groups` gives the same number to rows that are not independent, such as
    one patient's, and has shape (n_rows,). Intervals allow for both.

    An inspection never changes: `of`, `on_rows` and `about` return others, which share its work.

    Attributes
    ----------
    truth, known, predicted : shape (n_rows, n_labels)
        Whether each row has each of the rules' labels, whether that is known, and what they say.
    fired, heard : shape (n_rows, n_rules)
        Whether each row meets each rule, and whether the rule also has a say there.
    weights : shape (n_rows,), or None
    """

    def __init__(
        self, rules: RuleSet, data: Dataset, split: Split, groups: Ints | None = None
    ) -> None:
        self.data = data
        self.split = split
        self.groups = groups
        self.weights = None if data.weights is None else _scaled_by_part(data.weights, split)

        Y = data.Y[list(rules.labels)].to_numpy()
        self.truth = Y == 1
        self.known = pd.notna(Y)
        self._Y = self.truth if self.known.all() else Y  # The metrics read flags faster.
        self._label_places = {label: place for place, label in enumerate(rules.labels)}

        weights = np.ones(len(Y)) if self.weights is None else self.weights
        self._every_row = ScoredRows(weights, groups)
        self._scored = {part: self._every_row.only(self.rows(part)) for part in PART_NAMES}
        self._baseline = metrics.Baseline(self._Y, split.train, self.weights, rules.graded)
        self._baseline_scores: dict[Part, dict[str, float]] = {part: {} for part in PART_NAMES}

        self._cover_cache = CoverCache(data.X, rules.columns)
        self._focus: str | None = None
        self._of_same_votes: Inspection | None = None
        self._apply(rules)

    # Other inspections, made from this one

    def of(self, rules: RuleSet) -> "Inspection":
        """Try other rules for the same labels, which is quicker than starting afresh."""
        if rules is self.rules:
            return self
        other = self._copy_without_figures()
        other._apply(rules)
        if rules.rules is self.rules.rules and rules.baselines == self.rules.baselines:
            other._of_same_votes = self.of_same_votes
        return other

    def on_rows(self, rows: Ints) -> "Inspection":
        """Take only some of the held-out rows, which keep the weights that they have among all."""
        other = self._copy_without_figures()
        other.split = self.split._replace(test=rows)
        other._baseline_scores = self._baseline_scores | {"test": {}}
        other._scored = self._scored | {"test": self._every_row.only(rows)}
        return other

    def about(self, label: str | None) -> "Inspection":
        """Judge the rules that vote on a label by that vote, unless their order matters."""
        if label == self._focus or self.rules.voting_kind.is_ordered:
            return self
        other = copy.copy(self)
        other._focus = label
        vars(other).pop("rule_table", None)  # No other cached figure depends on the claims.
        return other

    @property
    def of_same_votes(self) -> "Inspection":
        """The first of the inspections that differ from this one only in the rules' decision.

        What depends on the votes alone is cached under it, and so outlasts a move of the cut-off.
        """
        return self._of_same_votes or self

    def _copy_without_figures(self) -> "Inspection":
        other = copy.copy(self)
        other._of_same_votes = None
        for cached in ("rule_table", "votes", "label_counts"):
            vars(other).pop(cached, None)
        return other

    def _apply(self, rules: RuleSet) -> None:
        self.rules = rules
        self._cover_cache = self._cover_cache.for_columns(rules.columns)
        self.fired = rules.fires(self._cover_cache)
        self.heard = rules.heard(self.fired)
        self.predicted = rules.decide(rules.tally(self.fired))

    # The rows

    @property
    def parts(self) -> tuple[Part, ...]:
        """The parts that have rows, the fairer one first."""
        return ("test", "train") if len(self.split.test) else ("train",)

    @property
    def fairer_part(self) -> Part:
        """The held-out rows, or if there are none, the training rows."""
        return self.parts[0]

    def rows(self, part: Part) -> Ints:
        """Return a part's row numbers in the data set."""
        return self.split.test if part == "test" else self.split.train

    def scored(self, part: Part) -> ScoredRows:
        """Return a part's rows as evidence, which gives a figure its interval."""
        return self._scored[part]

    def covers(self, bodies: Sequence[Expression]) -> Flags:
        """Mark, for each IF part, the rows that meet it. Shape (n_bodies, n_rows)."""
        return self._cover_cache.covers(bodies)

    def probabilities(self, part: Part) -> Floats:
        """Return each label's probability in a part's rows. Shape (n_rows_of_part, n_labels)."""
        return self.rules.probabilities(self.rules.tally(self.fired[self.rows(part)]))

    def counts(self, part: Part, label: str | None = None) -> RowCounts:
        """Count what is right in each of a part's rows, of one label or of all."""
        labels = slice(None)
        if label is not None:
            place = self._label_places[label]
            labels = slice(place, place + 1)
        cells = self.rows(part), labels
        return RowCounts.of(
            self.scored(part), self.truth[cells], self.predicted[cells], self.known[cells]
        )

    def _weights_in(self, part: Part) -> Floats | None:
        return None if self.weights is None else self.weights[self.rows(part)]

    # Scores of the whole model

    @property
    def target(self) -> metrics.Target:
        """What the rules predict, which decides the metrics that suit them and their titles."""
        if self._target_of_data == "classes" and not self.rules.gives_one_class:
            return "labels"  # A row may get several, so micro F1 is not accuracy.
        return self._target_of_data

    @cached_property
    def _target_of_data(self) -> metrics.Target:
        return metrics.target_of(self.data.Y[list(self.rules.labels)])

    def score(self, metric: str, part: Part) -> float:
        """Return any metric of label sets."""
        return self.score_predictions(self.predicted[self.rows(part)], metric, part)

    def score_predictions(self, predicted: Flags, metric: str, part: Part) -> float:
        """Score any label sets for a part's rows. Their shape is (n_rows_of_part, n_labels)."""
        return metrics.score(metric, self._Y[self.rows(part)], predicted, self._weights_in(part))

    def scores(self, part: Part) -> dict[str, float]:
        """Return the metrics that suit the rules. `score` gives the other objectives too."""
        probabilities = self.probabilities(part) if is_measured(self.rules) else None
        return self._evaluate(metrics.suited_metrics(self.target), part, probabilities)

    def summary(self, *names: str) -> dict[str, float]:
        """Return the size, and some metrics' scores on each part, as `test_micro_f1`, say."""
        figures: dict[str, float] = {
            "rules": len(self.rules),
            "conditions": self.rules.n_conditions,
        }
        for part in self.parts:
            for name, score in self._evaluate(names, part).items():
                figures[f"{part}_{name}"] = score
        return figures

    def _evaluate(
        self, names: Sequence[str], part: Part, probabilities: Floats | None = None
    ) -> dict[str, float]:
        rows = self.rows(part)
        weights = self._weights_in(part)
        return metrics.evaluate(self._Y[rows], self.predicted[rows], probabilities, weights, names)

    def baseline_scores(self, part: Part) -> dict[str, float]:
        """Return, for each metric of `scores`, the score of its best constant prediction."""
        return self._baselines_of(metrics.suited_metrics(self.target), part)

    def baseline_score(self, metric: str, part: Part) -> float:
        """Return the baseline of any metric, also one that `scores` leaves out."""
        return self._baselines_of([metric], part)[metric]

    def _baselines_of(self, names: Sequence[str], part: Part) -> dict[str, float]:
        cached = self._baseline_scores[part]
        if missing := [name for name in names if name not in cached]:
            cached.update(self._baseline.scores(self.rows(part), missing))
        return {name: cached[name] for name in names}

    def score_table(self, unedited: "Inspection | None" = None) -> pd.DataFrame:
        """Return the `scores` of each part, with the baseline's and the unedited rules' beside."""
        fairer = self.fairer_part
        columns = {f"{PART_NAMES[fairer]} rows": self.scores(fairer)}
        if unedited is not None and unedited is not self:
            columns["unedited"] = unedited.scores(fairer)
        columns["baseline"] = self.baseline_scores(fairer)
        if fairer == "test":
            columns[f"{PART_NAMES['train']} rows"] = self.scores("train")
        return pd.DataFrame(columns)

    # Figures of each label

    @cached_property
    def label_order(self) -> list[str]:
        """Grades from the lowest up, and other labels from the commonest."""
        if self.rules.graded:
            return list(self.rules.labels)
        commonest_first = np.argsort(-self.truth.sum(axis=0), kind="stable")
        return [self.rules.labels[place] for place in commonest_first]

    def label_f1(self, part: Part) -> Floats:
        """Return each label's F1. Shape (n_labels,)."""
        rows = self.rows(part)
        return Confusion(self._Y[rows], self.predicted[rows], self._weights_in(part)).by_label.f1()

    def label_table(self, part: Part) -> pd.DataFrame:
        """Return each label's confusion counts, scores and number of rules."""
        rows = self.rows(part)
        table = metrics.label_scores(
            self._Y[rows], self.predicted[rows], self.rules.labels, self._weights_in(part)
        )
        return table.assign(rules=[len(votes) for votes in self.rules.votes.values()])

    @cached_property
    def label_counts(self) -> dict[str, list[float]]:
        """Each label's hits, false alarms and misses, on the fairer rows."""
        counts = self.label_table(self.fairer_part)[["tp", "fp", "fn"]].to_numpy().tolist()
        return dict(zip(self.rules.labels, counts, strict=True))

    def uncovered(self, label: str, part: Part) -> Ints:
        """Return the rows that have a label, but meet no rule in its favour."""
        rows = self.rows(part)
        has_label = self.truth[:, self._label_places[label]]
        is_covered = self.fired[:, self.rules.giving(label)].any(axis=1)
        is_uncovered = has_label & ~is_covered
        return rows[is_uncovered[rows]]

    # Figures of each rule

    def claim(self, rule: Rule) -> tuple[tuple[str, ...], bool]:
        """Return the labels that a rule is judged by, and whether it says that rows have them."""
        if self._focus is not None and self._focus in rule.labels:
            return (self._focus,), rule.votes[self._focus] >= 0
        return self.rules.claim(rule)

    def claim_rows(self, labels: Sequence[str], are_present: bool) -> ClaimRows:
        """Mark, among all rows, those in which a claim can be judged, and those where it holds."""
        places = [self._label_places[label] for label in labels]
        known = self.known[:, places]
        is_judged = np.asarray(known.any(axis=1))
        if self.weights is not None:
            is_judged &= self.weights > 0
        is_contradicted = (known & (self.truth[:, places] != are_present)).any(axis=1)
        return ClaimRows(is_judged=is_judged, holds=is_judged & ~is_contradicted)

    def figures(self, rule: Rule, cover: Flags, part: Part) -> RuleFigures:
        """Judge a rule's claim on a part, if it covered some rows. `cover` has shape (n_rows,)."""
        rows = self.rows(part)
        claim = self.claim_rows(*self.claim(rule))
        return rule_figures(self.scored(part), claim.only(rows), cover[rows])

    @cached_property
    def rule_table(self) -> pd.DataFrame:
        """Each rule's text, its figures on each part (as `test_precision`, say) and a warning.

        `low` and `high` bound the precision, as its 95% interval.
        """
        texts = self.rules.to_frame()
        columns = [f"{part}_{name}" for part in PART_NAMES for name in _RULE_TABLE_FIGURES]
        figures = [self._figures_by_name(rule, place) for place, rule in enumerate(self.rules)]
        return texts.join(pd.DataFrame(figures, texts.index, [*columns, "warning"]))

    @cached_property
    def votes(self) -> dict[VoteKey, dict[str, Any]]:
        """Each vote's `RuleFigures` on each part (as `test_hits`, say), and its `warning`.

        Where the order matters, a rule is judged as a whole.
        """
        figures: dict[VoteKey, dict[str, Any]] = {}
        for place, rule in enumerate(self.rules):
            if self.rules.voting_kind.is_ordered:
                figures[place, None] = self._figures_by_name(rule, place)
                continue
            for label in rule.labels:
                figures[place, label] = self._figures_by_name(rule.vote_on(label), place)
        return figures

    def _figures_by_name(self, rule: Rule, place: int) -> dict[str, Any]:
        """Judge the rule at some place, or one of its votes, on both parts."""
        by_part = {part: self.figures(rule, self.heard[:, place], part) for part in PART_NAMES}
        by_name = {
            f"{part}_{name}": value
            for part, figures in by_part.items()
            for name, value in figures._asdict().items()
        }
        return by_name | {"warning": warning_of(by_part["train"], by_part["test"])}

    def outcomes(self, place: int, part: Part) -> RowsByOutcome:
        """Sort the rows that a rule's figures count by whether it covers them, and is right."""
        rows = self.rows(part)
        is_judged, holds = self.claim_rows(*self.claim(self.rules[place])).only(rows)
        is_covered = self.heard[rows, place]
        return RowsByOutcome(
            right=rows[is_covered & holds],
            wrong=rows[is_covered & is_judged & ~holds],
            missed=rows[~is_covered & holds],
        )

    def overlap(self, places: Sequence[int]) -> Floats:
        """Return the share of one rule's training rows that another has too, for each pair.

        The shape is (n_places, n_places), by the first of the two rules.
        """
        fired = self.fired[:, list(places)][self.split.train].astype(np.float64)
        n_shared = fired.T @ fired
        return n_shared / np.maximum(n_shared.diagonal(), 1)[:, None]


def _scaled_by_part(weights: Floats, split: Split) -> Floats:
    """Scale each part's weights, so that those above 0 have a mean of 1."""
    scaled = weights.copy()
    for rows in split:
        scaled[rows] *= np.count_nonzero(weights[rows]) / (weights[rows].sum() or 1)
    return scaled
