"""Why a row gets a label, or does not."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.data.encoding import read_features
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.doubt.like_rows import Doubt, TrainingRows, doubt_about
from mlcore.rules.expressions import (
    And,
    Expression,
    Or,
    Term,
    Test,
    conditions,
    readings,
    without_not,
    work_out,
)
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError

__all__ = ["TrainingRows", "explain"]


class NearMiss(NamedTuple):
    rule: int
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
    rows, bodies = CoverCache(row, rules.columns), [without_not(rule.body) for rule in rules]
    fired = rules.fires(rows)
    if len(fired) != 1:
        raise DataError(f"Give a table with one row to explain, not {len(fired)}.")
    tested = list({condition for body in bodies for condition in conditions(body)})
    holds = dict(zip(tested, rows.covers(tested)[:, 0], strict=True))
    distances = [_distance(body, holds) for body in bodies]
    totals, heard = rules.tally(fired), rules.heard(fired)[0]
    decider = int(heard.argmax()) if rules.voting_kind.is_ordered and heard.any() else None
    in_time = len(rules) if decider is None else decider
    verdicts = []
    given, earned = (own.decide(totals)[0] for own in (rules, replace(rules, graded=False)))
    probabilities = rules.probabilities(totals)[0].tolist()
    for column, label in enumerate(rules.labels):
        predicted, probability = bool(given[column]), probabilities[column]
        votes = rules.votes[label]
        misses = [
            NearMiss(place, _failures(bodies[place], holds))
            for place in sorted(rules.giving(label), key=votes.__getitem__, reverse=True)
            if not predicted and place < in_time and 0 < distances[place] < inf
        ]
        nearest = min(misses, key=lambda miss: distances[miss.rule], default=None)
        cast = {place: weight for place, weight in votes.items() if heard[place]}
        verdict = Verdict(label, predicted, probability, cast, nearest, decider)
        if training is not None:
            doubt = doubt_about(training, heard, column, predicted, probability)
            verdict = verdict._replace(doubt=doubt)
        verdicts.append(verdict._replace(is_implied=predicted and not earned[column]))
    # Typed rules have no probabilities, but where labels compete, their points give the order.
    strengths = totals[0] + rules.starts if rules.ranks_labels else np.nan_to_num(probabilities)
    strength = dict(zip(rules.labels, strengths, strict=True))
    verdicts.sort(key=lambda verdict: (not verdict.predicted, -strength[verdict.label]))
    return [verdict._replace(rank=rank) for rank, verdict in enumerate(verdicts, 1)]


def term_values(term: Term, rules: RuleSet, X: Any) -> NDArray[np.float64]:
    """Return what the arithmetic in one of the rules' formulas comes to for each row."""
    n_rows, features = read_features(X, rules.columns, {r.column for r in readings(term)})
    return np.broadcast_to(work_out(term, dict(features)), n_rows)


def never_given(rules: RuleSet) -> dict[str, str]:
    """Return the labels that the learner meant no row to get, and none does, with its reasons."""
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
    if (distance := _distance(expression, holds)) == 0:
        return []
    if isinstance(expression, Test):
        return [expression]
    if isinstance(expression, And):
        return [failure for term in expression.terms for failure in _failures(term, holds)]
    ways = [_failures(t, holds) for t in expression.terms if _distance(t, holds) == distance]
    alternatives: dict[Expression, None] = {}
    for way in ways:
        whole = way[0] if len(way) == 1 else And(tuple(way))
        alternatives |= dict.fromkeys(whole.terms if isinstance(whole, Or) else [whole])
    return ways[0] if len(alternatives) == 1 else [Or(tuple(alternatives))]
