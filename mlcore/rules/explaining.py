"""Why a row gets a label, or does not."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from mlcore.data.encoding import read_features
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.doubt.like_rows import Doubt, TrainingRows, doubt_about
from mlcore.rules.expressions import (
    And,
    Expression,
    Or,
    Term,
    Test,
    alternatives,
    conditions,
    readings,
    without_not,
    work_out,
)
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Floats
from mlcore.support.errors import DataError

__all__ = ["TrainingRows", "explain"]


class NearMiss(NamedTuple):
    """A rule that did not fire, and why."""

    rule: int
    """Its place."""
    failed: list[Expression]
    """The least that would have to hold for the rule to fire. Where any of several would do as
    well, such as the words of `any of {…}`, they are one `Or`."""


class Verdict(NamedTuple):
    """One label of one row. Rules are counted from 0."""

    label: str
    predicted: bool
    probability: float
    fired: dict[int, float]
    """The rules that fired for this label, each with its points or its probability."""
    nearest: NearMiss | None
    """For an absent label, the rule in its favour that came nearest to firing."""
    decider: int | None = None
    """Where the first rule that a row meets decides, that rule."""
    rank: int = 0
    """Its place among the row's verdicts, from 1."""
    is_implied: bool = False
    """Whether it is predicted only because a higher grade is."""
    doubt: Doubt | None = None
    """Why the answer is unsure, if it is, and if the training rows were given."""


def explain(rules: RuleSet, row: Any, training: TrainingRows | None = None) -> list[Verdict]:
    """Explain each label of a table with one row: the predicted ones first, then by probability.

    Give `TrainingRows.of(rules, X, Y)` to learn also why an answer is unsure.
    """
    if training is not None and training.rules != rules:
        raise DataError("These training rows are for other rules. Call TrainingRows.of again.")
    rows = CoverCache(row, rules.columns)
    fired = rules.fires(rows)
    if len(fired) != 1:
        raise DataError(f"Give a table with one row to explain, not {len(fired)}.")
    heard = rules.heard(fired)[0]
    decider = int(heard.argmax()) if rules.voting_kind.is_ordered and heard.any() else None
    totals = rules.tally(fired)
    given = rules.decide(totals)[0].tolist()
    given_by_votes = replace(rules, graded=False).decide(totals)[0]
    probabilities = rules.probabilities(totals)[0].tolist()
    misses = _Misses(rules, rows, decider)
    # Typed rules have no probabilities, but where labels compete, their points give the order.
    strengths = totals[0] + rules.starts if rules.ranks_labels else np.nan_to_num(probabilities)
    order = sorted(range(len(given)), key=lambda place: (not given[place], -strengths[place]))
    verdicts = []
    for rank, place in enumerate(order, 1):
        label = rules.labels[place]
        doubt = None
        if training is not None:
            doubt = doubt_about(training, heard, place, given[place], probabilities[place])
        verdicts.append(
            Verdict(
                label=label,
                predicted=given[place],
                probability=probabilities[place],
                fired={rule: weight for rule, weight in rules.votes[label].items() if heard[rule]},
                nearest=None if given[place] else misses.nearest(label),
                decider=decider,
                rank=rank,
                is_implied=given[place] and not given_by_votes[place],
                doubt=doubt,
            )
        )
    return verdicts


class _Misses:
    """How far one row is from meeting each rule."""

    def __init__(self, rules: RuleSet, row: CoverCache, decider: int | None) -> None:
        self._rules = rules
        # A rule after the one that decides would not be heard even if the row met it.
        self._bodies = [without_not(rule.body) for rule in rules.rules[:decider]]
        tests = list({test for body in self._bodies for test in conditions(body)})
        self._holds = dict(zip(tests, row.covers(tests)[:, 0], strict=True))
        self._distances = [_distance(body, self._holds) for body in self._bodies]

    def nearest(self, label: str) -> NearMiss | None:
        """Return the label's rule that came nearest to firing, the strongest one in a tie."""
        distances, votes = self._distances, self._rules.votes[label]
        missed = [
            place
            for place in self._rules.giving(label)
            if place < len(distances) and 0 < distances[place] < inf
        ]
        if not missed:
            return None
        nearest = min(missed, key=lambda place: (distances[place], -votes[place]))
        return NearMiss(rule=nearest, failed=_failures(self._bodies[nearest], self._holds))


def term_values(term: Term, rules: RuleSet, X: Any) -> Floats:
    """Return what the arithmetic in one of the rules' formulas comes to. Shape (n_rows,)."""
    names = {reading.column for reading in readings(term)}
    n_rows, features = read_features(X, rules.columns, names)
    return np.broadcast_to(work_out(term, dict(features)), n_rows)


def never_given(rules: RuleSet) -> dict[str, str]:
    """Return the labels that no row can get because the learner left them out, with its reasons."""
    # Where labels compete, one without rules can still win.
    idle = frozenset() if rules.ranks_labels else rules.idle_labels
    return {label: why for label, why in rules.unlearned if label in idle} | rules.withheld


def _distance(expression: Any, holds: Mapping[Test, bool]) -> float:
    """Count the fewest conditions that would have to change for an expression to hold."""
    if isinstance(expression, Test):
        return 0 if holds[expression] else 1
    distances = [_distance(term, holds) for term in expression.terms]
    return sum(distances) if isinstance(expression, And) else min(distances, default=inf)


def _failures(expression: Any, holds: Mapping[Test, bool]) -> list[Expression]:
    """Return what must all be made to hold. Of alternatives, it keeps all the nearest."""
    distance = _distance(expression, holds)
    if distance == 0:
        return []
    if isinstance(expression, Test):
        return [expression]
    if isinstance(expression, And):
        return [failure for term in expression.terms for failure in _failures(term, holds)]
    nearest_terms = [term for term in expression.terms if _distance(term, holds) == distance]
    ways = [_failures(term, holds) for term in nearest_terms]
    distinct: dict[Expression, None] = {}  # An ordered set.
    for way in ways:
        whole = way[0] if len(way) == 1 else And(tuple(way))
        distinct |= dict.fromkeys(alternatives(whole))
    return ways[0] if len(distinct) == 1 else [Or(tuple(distinct))]
