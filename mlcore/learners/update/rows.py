"""The training rows of an update, and what rules do in them."""

from collections.abc import Sequence
from copy import copy

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, logit

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.estimates import as_weights, estimated_rate
from mlcore.rules.expressions import Expression
from mlcore.rules.rule import ALIKE
from mlcore.rules.ruleset import MOST_POINTS, Rule, RuleSet
from mlcore.support.arrays import Flags, Ints

# Pulls a vote's log odds towards 0 as a normal prior with a deviation of 2.5 would, which is about
# the usual weak prior for logistic regression (Gelman and others, 2008).
RIDGE = 1 / 2.5**2


class UpdateRows:
    """Every array has a place for each of the `train` rows."""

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
        self._cache = CoverCache(data.X.iloc[train], columns)
        self._meeting: dict[Expression, Flags] = {}

    def with_labels(self, labels: Sequence[str]) -> "UpdateRows":
        """Return the rows with their labels in a model's order, which the other methods need."""
        rows = copy(self)
        rows._labels, rows.truth = list(labels), self.truth[:, [*map(self._labels.index, labels)]]
        return rows

    def meeting(self, body: Expression) -> Flags:
        if body not in self._meeting:
            self._meeting[body] = self._cache.covers([body])[0]
        return self._meeting[body]

    def given(self, rules: RuleSet, rows: Ints | slice = slice(None)) -> Flags:
        """Return the labels that some rows get, in shape (n_chosen_rows, n_labels)."""
        return rules.decide(rules.tally(self._fired(rules, rows)))

    def share_given(self, rules: RuleSet, label: str) -> float:
        given = self.given(rules)[:, rules.labels.index(label)]
        return float(np.average(given, weights=self._weights))

    def f1(self, rules: RuleSet, by_label: bool, among: Flags | bool = True) -> NDArray[np.float64]:
        """Score rules, which may have the labels in another order, or more of them."""
        given = self.given(rules)[:, [*map(rules.labels.index, self._labels)]]
        given, has, weights = given & ~np.isnan(self.truth), self.truth == 1, self._weights * among
        hits, both = weights @ (given & has), weights @ given + weights @ has
        return 2 * hits / both.clip(1e-9) if by_label else 2 * hits.sum() / both.sum().clip(1e-9)

    def in_deviations(self, gains: NDArray, rows: Ints) -> float:
        """Return the sum of some rows' gains, in standard deviations.

        Under chance, a group's gain is as likely to be a loss. So nine equal gains of nine make 3.
        """
        by_group = np.bincount(self._groups[rows], self._weights[rows] * gains)
        return float(by_group.sum() / np.linalg.norm(by_group)) if by_group.any() else 0.0

    def rights_and_wrongs(
        self, rules: RuleSet, vote: Rule, place: int, later: Flags
    ) -> list[tuple[int, int]]:
        """Count where a vote at some place is right and wrong: in the old rows, then in `later`.

        Rows of one group, or of unequal weights, count as the fewer rows that they are worth.
        """
        labels, are_present = rules.claim(vote)
        truth = self.truth[:, [rules.labels.index(label) for label in labels]]
        is_heard = self._heard_at(rules, vote, place)
        is_judged = is_heard & ~np.isnan(truth).any(axis=1)
        is_right, counts = (truth == are_present).all(axis=1), []
        for rows in (is_judged & ~self.is_new, is_judged & later):
            rate, worth = self._rate(is_right, rows)
            counts.append((round(rate * worth), round((1 - rate) * worth)))
        return counts

    def are_alike(self, vote: Rule, other: Rule) -> bool:
        """Whether another rule says what a vote says, of much the same rows."""
        if not all(other.votes.get(label, 0) * weight > 0 for label, weight in vote.votes.items()):
            return False
        one, two = self.meeting(vote.body), self.meeting(other.body)
        return bool((one & two).sum() >= ALIKE * (one | two).sum())

    def weigh(
        self, rules: RuleSet, vote: Rule, among: Flags, place: int
    ) -> tuple[float, ...] | None:
        """Return the weights that a vote should have at a place among some rules, which stay put.

        They are estimated `among` some rows. It is None if those give its points the other sign.
        """
        rows, weights = among & self._heard_at(rules, vote, place), []
        for label, old_weight in vote.votes.items():
            truth = self.truth[:, rules.labels.index(label)]
            known = rows & ~np.isnan(truth)
            if rules.voting_kind.has_points:
                weights.append(self._points(rules, label, np.flatnonzero(known)))
            else:
                weights.append(self._probability(rules, label, known))
            if weights[-1] * old_weight <= 0:
                return None
        return tuple(weights)

    def _points(self, rules: RuleSet, label: str, rows: Ints) -> float:
        place, weights = rules.labels.index(label), self._weights[rows]
        totals = rules.tally(self._fired(rules, rows))[:, place]
        so_far = logit(rules.baselines[place]) + totals / rules.points_per_logit

        def slope(step: float) -> float:
            return weights @ (self.truth[rows, place] - expit(so_far + step)) - RIDGE * step

        farthest = (weights.sum() + 1) / RIDGE  # There the ridge outweighs all the rows.
        points = brentq(slope, -farthest, farthest) * rules.points_per_logit
        return float(np.clip(round(points), -MOST_POINTS, MOST_POINTS))

    def _probability(self, rules: RuleSet, label: str, rows: Flags) -> float:
        """Where no rule silences another, judge a vote by the rows that get the label from it."""
        place = rules.labels.index(label)
        if not rules.voting_kind.is_ordered:
            rows = rows.copy()
            rows[rows] = rules.tally(self._fired(rules, np.flatnonzero(rows)))[:, place] == 0
        rate, worth = self._rate(self.truth[:, place] == 1, rows)
        return float(as_weights(np.asarray(estimated_rate(rate * worth, worth))))

    def _rate(self, is_hit: Flags, rows: Flags) -> tuple[float, float]:
        """Return the share of hits in some rows, and how many rows they are worth (Kish)."""
        if not (total := self._weights[rows].sum()):
            return 0.0, 0.0
        by_group = np.bincount(self._groups[rows], self._weights[rows])
        return self._weights[rows & is_hit].sum() / total, total**2 / (by_group @ by_group)

    def _heard_at(self, rules: RuleSet, vote: Rule, place: int) -> Flags:
        is_heard = self.meeting(vote.body)
        for rule in rules.rules[:place] if rules.voting_kind.is_ordered else ():
            is_heard = is_heard & ~self.meeting(rule.body)
        return is_heard

    def _fired(self, rules: RuleSet, rows: Ints | slice) -> Flags:
        fired = np.empty((len(rules), len(self.is_new[rows])), bool)
        for place, rule in enumerate(rules):
            fired[place] = self.meeting(rule.body)[rows]
        return fired.T
