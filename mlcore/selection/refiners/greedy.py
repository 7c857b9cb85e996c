"""A second, greedy rule learner: sequential covering with hill climbing, for one label.

It draws no random numbers, so the same prices always give the same rules. Two refiners use it to
add candidates that evolution lacks. It cannot find conditions that matter only together.

Here a rule is an array of literals that are joined by AND, in which NO_LITERAL is a free place.
Rules are worth

    hits − break_even × rows newly given the label − price × the costs of their conditions.
"""

from typing import NamedTuple

import numpy as np

from mlcore.features.comparisons import ALL_ROWS, Comparisons, literal_rows
from mlcore.features.vocabulary import MISSING, NO_LITERAL
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import count_hits_within, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.rules.voting import VOTING_KINDS
from mlcore.selection.draft import SelectionDraft
from mlcore.support.arrays import Bits, Flags, Floats, Ints
from mlcore.support.checking_in import check_in

# Every step tries every feature on all rows, so only those that say most about the label are used.
MOST_FEATURES = 24
# In conditions. A gap seldom means anything, so a test for one is dear.
GAP_TEST_COST = 2.0
# What a unit of roughness adds to a condition's cost, so that round thresholds are preferred.
ROUGHNESS_COST = 0.4
# Cuts up to this roughness, about a column's twelve roundest, are tried in every feature. The
# others are tried only in the feature that then looks best, and in that of the literal being
# replaced.
COARSE = 0.5
# A smaller gain is rounding, and could make the climb go round for ever.
_LEAST_GAIN = 1e-6

_NO_PLACE = int64(-1)


class Goal(NamedTuple):
    """What the kernels climb towards."""

    comparisons: Comparisons
    features: Ints
    """Those that are searched."""
    allowed: Flags
    """Shape (n_literals,)."""
    positives: Bits
    break_even: float
    """The precision from which giving the label to more rows pays."""
    price: float
    costs: Floats
    """How many prices each terminal costs."""
    longest: int


def may_learn_greedily(draft: SelectionDraft) -> bool:
    """Its rules are judged label by label, which fits only where each gives its label by itself."""
    voting = VOTING_KINDS[draft.task.settings.voting]
    return draft.task.parts.greedy_rules and not (voting.has_points or voting.is_ordered)


class GreedyLearner:
    def __init__(self, draft: SelectionDraft, label: int, break_even: float, price: float) -> None:
        task, comparisons = draft.task, draft.genome_kind.space.comparisons
        self.n_places, _ = draft.genome_kind.shape
        self._in_play = task.known_rows[label] & ~task.granted_rows()[label]
        costs = np.where(comparisons.test == MISSING, GAP_TEST_COST, comparisons.length)
        goal = Goal(
            comparisons=comparisons,
            features=np.arange(draft.genome_kind.space.n_features),
            allowed=draft.forbidden.allowed_literals(label),
            positives=task.label_rows[label],
            break_even=break_even,
            price=price,
            costs=costs + ROUGHNESS_COST * comparisons.roughness,
            longest=task.guide.longest,
        )
        _, z_scores = _first_conditions(self._in_play, goal)
        self._goal = goal._replace(features=np.argsort(-z_scores, kind="stable")[:MOST_FEATURES])

    def learn(self, start: list[Ints]) -> tuple[float, list[Ints]]:
        """Improve some rules, or start from none, until nothing gains. Return their worth too."""
        rules = [rule.copy() for rule in start]
        covers = list(map(self.cover, rules))
        best_worth = -np.inf
        while True:
            # Each rule in turn climbs in the rows that the others leave, and stays if it pays.
            for _ in range(len(rules)):
                rule = rules.pop(0)
                covers.pop(0)
                if _climb(rule, self._rows_left_by(covers), self._goal) > 0:
                    rules.append(rule)
                    covers.append(self.cover(rule))
            while (new_rule := self._grow(self._rows_left_by(covers))) is not None:
                rules.append(new_rule)
                covers.append(self.cover(new_rule))
            worth = self.worth(~self._rows_left_by(covers), np.array(rules, np.int64))
            if worth <= best_worth + _LEAST_GAIN:
                return worth, rules
            best_worth = worth

    def cover(self, rule: Ints) -> Bits:
        comparisons = self._goal.comparisons
        cover = comparisons.known[ALL_ROWS].copy()
        for literal in rule[rule != NO_LITERAL].tolist():
            holds = comparisons.holds[literal >> 1]
            known = comparisons.known[comparisons.known_of[literal >> 1]]
            cover &= known ^ holds if literal & 1 else holds
        return cover

    def worth(self, given: Bits, literals: Ints) -> float:
        """Return that of rules with these literals in all, which give the label to some rows."""
        goal = self._goal
        cost = goal.costs[literals[literals != NO_LITERAL] >> 1].sum()
        n_given = bitsets.count_rows(given & self._in_play)
        hits = bitsets.count_rows(given & self._in_play & goal.positives)
        return float(hits - goal.break_even * n_given - goal.price * cost)

    def _rows_left_by(self, covers: list[Bits]) -> Bits:
        left = self._in_play.copy()
        for cover in covers:
            left &= ~cover
        return left

    def _grow(self, rows: Bits) -> Ints | None:
        """Return the best new rule for some rows, if it pays."""
        check_in()
        literals, z_scores = _first_conditions(rows, self._goal)
        rule = np.full(self.n_places, NO_LITERAL)
        rule[0] = literals[z_scores.argmax()]
        return rule if _climb(rule, rows, self._goal) > 0 else None


@routine
def _best_in_feature(
    feature: int, roughest: float, rows: Bits, goal: Goal, by_z_score: np.bool_
) -> tuple[float, int]:
    """Return the merit of a feature's best literal among some rows, and that literal.

    The merit is its worth, or how surely it has more hits than the rows' rate would give it.
    """
    comparisons = goal.comparisons
    all_hits, all_rows = count_hits_within(rows, rows, goal.positives)
    rate = all_hits / max(all_rows, 1)
    # The hits and rows that a comparison and its opposite divide.
    known_set, known_hits, known_rows = int64(ALL_ROWS), all_hits, all_rows
    best_merit, best = -np.inf, NO_LITERAL
    start, stop = comparisons.first_terminal[feature], comparisons.first_terminal[feature + 1]
    for terminal in range(start, stop):
        if comparisons.roughness[terminal] > roughest:
            continue
        if comparisons.known_of[terminal] != known_set:
            known_set = comparisons.known_of[terminal]
            known = comparisons.known[known_set]
            known_hits, known_rows = count_hits_within(known, rows, goal.positives)
        hits, n_rows = count_hits_within(comparisons.holds[terminal], rows, goal.positives)
        for literal in (2 * terminal, 2 * terminal + 1):
            if by_z_score:
                merit = (hits - rate * n_rows) / np.sqrt(n_rows + 1)
            else:
                merit = hits - goal.break_even * n_rows - goal.price * goal.costs[terminal]
            if merit > best_merit and goal.allowed[literal]:
                best_merit, best = merit, literal
            hits, n_rows = known_hits - hits, known_rows - n_rows
    return best_merit, best


@kernel
def _first_conditions(rows: Bits, goal: Goal) -> tuple[Ints, Floats]:
    """Return each feature's literal with the surest excess of hits, and how sure that is."""
    literals = np.empty(len(goal.features), np.int64)
    z_scores = np.empty(len(goal.features), np.float64)
    for i in range(len(goal.features)):
        z_scores[i], literals[i] = _best_in_feature(goal.features[i], COARSE, rows, goal, np.True_)
    return literals, z_scores


@routine
def _cover_without(
    place: int, rule: Ints, rows: Bits, goal: Goal, rest: Bits, spare: Bits
) -> float:
    """Write the rows that meet all the other literals to `rest`, and return their price."""
    bitsets.assign(rest, rows)
    price = 0.0
    for other in range(len(rule)):
        if other != place and rule[other] != NO_LITERAL:
            literal_rows(goal.comparisons, rule[other], spare)
            bitsets.intersect(rest, spare)
            price += goal.price * goal.costs[rule[other] >> 1]
    return price


@routine
def _best_for_place(old: int, room: int, rest: Bits, goal: Goal) -> tuple[float, int]:
    """Return the worth of the best literal to put for an `old` one, or of none, and that literal.

    The other literals leave the rows `rest`, and `room` for so many conditions.
    """
    comparisons = goal.comparisons
    hits, n_rows = count_hits_within(rest, rest, goal.positives)
    best_worth, best = hits - goal.break_even * n_rows, int64(NO_LITERAL)
    best_other_worth, best_other_feature = -np.inf, -1
    for feature in goal.features:
        if comparisons.length[comparisons.first_terminal[feature]] > room:
            continue
        is_old_feature = old != NO_LITERAL and feature == comparisons.feature[old >> 1]
        roughest = np.inf if is_old_feature else COARSE
        worth, literal = _best_in_feature(feature, roughest, rest, goal, np.False_)
        if worth > best_worth:
            best_worth, best = worth, literal
        if worth > best_other_worth and not is_old_feature:
            best_other_worth, best_other_feature = worth, feature
    if best_other_feature >= 0:
        worth, literal = _best_in_feature(best_other_feature, np.inf, rest, goal, np.False_)
        if worth > best_worth:
            best_worth, best = worth, literal
    return best_worth, best


@kernel
def _climb(rule: Ints, rows: Bits, goal: Goal) -> float:
    """Replace, add or drop a rule's literal that gains most, while any does. Return its worth."""
    lengths = goal.comparisons.length
    rest, spare = np.empty_like(rows), np.empty_like(rows)
    price = _cover_without(_NO_PLACE, rule, rows, goal, rest, spare)
    hits, n_rows = count_hits_within(rest, rest, goal.positives)
    worth = hits - goal.break_even * n_rows - price
    just_changed = _NO_PLACE
    while True:
        room = goal.longest
        for literal in rule:
            room -= 0 if literal == NO_LITERAL else lengths[literal >> 1]
        best_place, best_literal = _NO_PLACE, int64(NO_LITERAL)
        has_tried_a_free_place = False
        for place in range(len(rule)):
            old = rule[place]
            if old == NO_LITERAL:
                if has_tried_a_free_place:
                    continue
                has_tried_a_free_place = True
            elif place == just_changed:
                continue
            price = _cover_without(place, rule, rows, goal, rest, spare)
            freed = 0 if old == NO_LITERAL else lengths[old >> 1]
            new_worth, literal = _best_for_place(old, room + freed, rest, goal)
            if new_worth - price > worth + _LEAST_GAIN:
                worth, best_place, best_literal = new_worth - price, place, literal
        if best_place == _NO_PLACE:
            return worth
        rule[best_place] = best_literal
        just_changed = best_place
