"""Why a row gets a label, or does not."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mlcore.data.errors import DataError
from mlcore.rules.expressions import And, Condition, conditions, without_not
from mlcore.rules.rows import Rows
from mlcore.rules.ruleset import RuleSet

__all__ = ["NearMiss", "Verdict", "explain"]


class NearMiss(NamedTuple):
    rule: int
    failed: list[Condition]
    """The fewest conditions that would have to hold for the rule to fire."""


class Verdict(NamedTuple):
    """One label of one row. Rules are counted from 0."""

    label: str
    predicted: bool
    probability: float
    fired: dict[int, float]
    """The rules that fired for this label, each with its points or its probability."""
    nearest: NearMiss | None
    """For an absent label, the rule in its favour that came nearest to firing."""


def explain(rules: RuleSet, row: Any) -> list[Verdict]:
    """Explain each label of a table with one row: the predicted ones first, then by probability."""
    rows, bodies = Rows(row, rules.columns), [without_not(rule.body) for rule in rules]
    fired = rules.fires(rows)
    if len(fired) != 1:
        raise DataError(f"Give a table with one row to explain, not {len(fired)}.")
    tested = list({condition for body in bodies for condition in conditions(body)})
    holds = dict(zip(tested, rows.covers(tested)[:, 0], strict=True))
    totals = rules.tally(fired)
    verdicts = []
    for label, predicted, probability in zip(
        rules.labels, rules.decide(totals)[0], rules.probabilities(totals)[0], strict=True
    ):
        votes = rules.votes[label]
        misses = [
            NearMiss(place, failed)
            for place in sorted(votes, key=votes.__getitem__, reverse=True)
            if votes[place] > 0 and not predicted and (failed := _failures(bodies[place], holds))
        ]
        nearest = min(misses, key=lambda miss: len(miss.failed), default=None)
        cast = {place: weight for place, weight in votes.items() if fired[0, place]}
        verdicts.append(Verdict(label, bool(predicted), float(probability), cast, nearest))
    return sorted(verdicts, key=lambda verdict: (not verdict.predicted, -verdict.probability))


def _failures(expression: Any, holds: Mapping[Condition, bool]) -> list[Condition]:
    if isinstance(expression, Condition):
        return [] if holds[expression] else [expression]
    parts = [_failures(term, holds) for term in expression.terms]
    if isinstance(expression, And):
        return [condition for part in parts for condition in part]
    return min(parts, key=len, default=[])
