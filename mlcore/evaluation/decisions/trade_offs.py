"""What more precision for one label would cost in recall."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.evaluation.inspection import FEW_ROWS, Inspection
from mlcore.rules.ruleset import RuleSet

MOST_POINTS = 40


def by_points(tried: Inspection, label: str) -> pd.DataFrame:
    """Try other numbers of points that a weighted label might need."""
    totals = np.zeros(len(tried.truth))
    for place, points in tried.rules.votes[label].items():
        totals += points * tried.fired[:, place]
    train = tried.split.train
    of_its_rows = totals[train][tried.truth[train, tried.rules.labels.index(label)]]
    marks = np.sort(of_its_rows)[:: max(1, len(of_its_rows) // MOST_POINTS)]
    return _curve(tried, label, [totals >= mark for mark in np.unique(marks)])


def by_rules(tried: Inspection, label: str, rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Try other rules for a label."""
    bodies = ([rule.body for rule in rules if label in rule.labels] for rules in rule_sets)
    return _curve(tried, label, [tried.covers(own).max(axis=0) for own in bodies if own])


def _curve(tried: Inspection, label: str, choices: list[NDArray[np.bool_]]) -> pd.DataFrame:
    """Return each choice's precision and recall on the fairer rows, from the strictest on."""
    place, rows = tried.rules.labels.index(label), getattr(tried.split, tried.parts[0])
    rows = rows[tried.known[rows, place]]
    truth = tried.truth[rows, place]
    weights = np.ones(len(rows), int) if tried.weights is None else tried.weights[rows]
    wanted = weights @ truth
    counts = {(weights @ (truth & given[rows]), weights @ given[rows]) for given in choices}
    table = pd.DataFrame(sorted(counts), columns=["hits", "rows"])
    table = table[(table.rows >= min(FEW_ROWS, wanted / 4)) & (table.hits > 0)]
    return table.assign(precision=table.hits / table.rows, recall=table.hits / wanted)
