"""The training rows of an update, and what rules do in them."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.estimates import as_weights, estimated_rate
from mlcore.rules.expressions import Expression
from mlcore.rules.rule import ALIKE
from mlcore.rules.ruleset import MOST_POINTS, Rule, RuleSet
from mlcore.support.arrays import Flags, Floats, Ints

# Pulls a vote's log odds towards 0 as a normal prior with a deviation of 2.5 would, which is about
# the usual weak prior for logistic regression (Gelman and others, 2008).
RIDGE = 1 / 2.5**2
# Keeps the F1 of a label that is never on and never given from being 0 / 0.
_TINY = 1e-9


class UpdateRows:
    """The old and the new `train` rows. Flags that mark some of them have shape (n_rows,)."""

    def __init__(
        self,
        data: Dataset,
        train: Ints,
        is_new: Flags,
        groups: Ints | None,
        columns: tuple[Column, ...],
    ) -> None:
        """`is_new` and `groups`, as `groups_of` gives them, are for all of the data's rows."""
        self._labels = list(data.Y.columns)
        self.truth = data.Y.to_numpy(np.float32)[train]
        """Shape (n_rows, n_labels), with NaN for an unknown label."""
        self.is_new = is_new[train]
        weights = data.weights_of(train)
        self._weights = np.ones(len(train)) if weights is None else weights / weights.mean()
        self._groups = train if groups is None else groups[train]
        self._cover_cache = CoverCache(data.X.iloc[train], columns)
        self._cover_of_body: dict[Expression, Flags] = {}

    def with_labels(self, labels: Sequence[str]) -> "UpdateRows":
        """Return the rows with their labels in a model's order, which the other methods need."""
        rows = copy(self)
        rows._labels = list(labels)
        rows.truth = self.truth[:, [self._labels.index(label) for label in labels]]
        return rows

    def cover(self, body: Expression) -> Flags:
        """Mark the rows in which a rule's body is true."""
        if body not in self._cover_of_body:
            self._cover_of_body[body] = self._cover_cache.covers([body])[0]
        return self._cover_of_body[body]

    def predict(self, rules: RuleSet, rows: Ints | slice = slice(None)) -> Flags:
        """Return the labels that some rows get. Shape (n_chosen_rows, n_labels)."""
        return rules.decide(self._tally(rules, rows))

    def share_given(self, rules: RuleSet, label: str) -> float:
        """Return the share of the rows that get a label."""
        is_given = self.predict(rules)[:, rules.labels.index(label)]
        return float(np.average(is_given, weights=self._weights))

    def f1(self, rules: RuleSet, by_label: bool, among: Flags | None = None) -> Floats:
        """Return the micro F1, or `by_label` each label's F1, in all rows or `among` some.

        The rules may have the labels in another order, or more of them.
        """
        predicted = self.predict(rules)[:, [rules.labels.index(label) for label in self._labels]]
        predicted = predicted & ~np.isnan(self.truth)
        is_on = self.truth == 1
        weights = self._weights if among is None else np.where(among, self._weights, 0)
        hits = weights @ (predicted & is_on)
        predicted_and_true = weights @ predicted + weights @ is_on
        if not by_label:
            hits, predicted_and_true = hits.sum(), predicted_and_true.sum()
        return 2 * hits / predicted_and_true.clip(_TINY)

    def z_score(self, gains: Floats, rows: Ints) -> float:
        """Return the sum of some rows' gains, in standard deviations.

        Under chance, a group's gain is as likely to be a loss. So nine equal gains score 3.
        """
        by_group = np.bincount(self._groups[rows], self._weights[rows] * gains)
        return float(by_group.sum() / np.linalg.norm(by_group)) if by_group.any() else 0.0

    def rights_and_wrongs(
        self, rules: RuleSet, vote: Rule, place: int, later_rows: Flags
    ) -> list[tuple[int, int]]:
        """Count where a vote at some place is right and wrong: in the old rows, then in the later.

        Rows of one group, or of unequal weights, count as the fewer rows that they are worth.
        """
        labels, are_present = rules.claim(vote)
        truth = self.truth[:, [rules.labels.index(label) for label in labels]]
        is_right = (truth == are_present).all(axis=1)
        is_judged = self._reached(rules, vote, place) & ~np.isnan(truth).any(axis=1)
        counts = []
        for period in (~self.is_new, later_rows):
            rate, n_effective = self._rate(is_right, is_judged & period)
            counts.append((round(rate * n_effective), round((1 - rate) * n_effective)))
        return counts

    def are_alike(self, vote: Rule, other: Rule) -> bool:
        """Whether another rule says what a vote says, of much the same rows."""
        if not all(other.votes.get(label, 0) * weight > 0 for label, weight in vote.votes.items()):
            return False
        cover, other_cover = self.cover(vote.body), self.cover(other.body)
        return bool((cover & other_cover).sum() >= ALIKE * (cover | other_cover).sum())

    def estimate_weights(
        self, rules: RuleSet, vote: Rule, place: int, among: Flags
    ) -> tuple[float, ...] | None:
        """Return the weights that a vote should have at a place among some rules, which stay put.

        They are estimated `among` some rows. It is None if those give its points the other sign.
        """
        rows = among & self._reached(rules, vote, place)
        weights = []
        for label, old_weight in vote.votes.items():
            column = rules.labels.index(label)
            known_rows = np.flatnonzero(rows & ~np.isnan(self.truth[:, column]))
            if rules.voting_kind.has_points:
                weight = self._estimate_points(rules, column, known_rows)
            else:
                weight = self._estimate_probability(rules, column, known_rows)
            if weight * old_weight <= 0:
                return None
            weights.append(weight)
        return tuple(weights)

    def _estimate_points(self, rules: RuleSet, label: int, rows: Ints) -> float:
        """Return the points that, added to what some rows have, make their labels likeliest."""
        weights, truth = self._weights[rows], self.truth[rows, label]
        points_so_far = self._tally(rules, rows)[:, label]
        log_odds = logit(rules.baselines[label]) + points_so_far / rules.points_per_logit

        def slope_of_likelihood(step: float) -> float:
            return weights @ (truth - expit(log_odds + step)) - RIDGE * step

        longest_step = (weights.sum() + 1) / RIDGE  # There the ridge outweighs all the rows.
        best_step = brentq(slope_of_likelihood, -longest_step, longest_step)
        return float(np.clip(round(best_step * rules.points_per_logit), -MOST_POINTS, MOST_POINTS))

    def _estimate_probability(self, rules: RuleSet, label: int, rows: Ints) -> float:
        """Return how often a label is on in those of some rows that would get it from a vote."""
        if not rules.voting_kind.is_ordered:
            has_no_other_vote = self._tally(rules, rows)[:, label] == 0
            rows = rows[has_no_other_vote]
        rate, n_effective = self._rate(self.truth[:, label] == 1, rows)
        return float(as_weights(np.asarray(estimated_rate(rate * n_effective, n_effective))))

    def _rate(self, is_hit: Flags, rows: Flags | Ints) -> tuple[float, float]:
        """Return the share of hits in some rows, and how many rows they are worth (Kish, 1965)."""
        weights = self._weights[rows]
        total = weights.sum()
        if not total:
            return 0.0, 0.0
        by_group = np.bincount(self._groups[rows], weights)
        return weights[is_hit[rows]].sum() / total, total**2 / (by_group @ by_group)

    def _reached(self, rules: RuleSet, vote: Rule, place: int) -> Flags:
        """Mark the rows on which a vote fires. In a list, the rules before `place` take theirs."""
        is_reached = self.cover(vote.body)
        if rules.voting_kind.is_ordered:
            for earlier_rule in rules.rules[:place]:
                is_reached = is_reached & ~self.cover(earlier_rule.body)
        return is_reached

    def _tally(self, rules: RuleSet, rows: Ints | slice) -> Floats:
        """Return the rules' `tally` of some rows. Shape (n_chosen_rows, n_labels)."""
        fires = np.empty((len(rules), len(self.is_new[rows])), bool)
        for place, rule in enumerate(rules):
            fires[place] = self.cover(rule.body)[rows]
        return rules.tally(fires.T)
