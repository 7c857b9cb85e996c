"""What more precision for one label would cost in recall.

Each curve has the `hits`, the `rows` that are given the label, the `precision` and the `recall`. It
is measured on the fairer rows, and begins with the choice that has the fewest hits.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.rule_figures import FEW_ROWS
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Flags

# About so many pass marks are tried, which is enough for a smooth curve.
N_PASS_MARKS = 40


def by_points(tried: Inspection, label: str) -> pd.DataFrame:
    """Try other numbers of points that a weighted label might need."""
    totals = np.zeros(len(tried.truth))
    for place, points in tried.rules.votes[label].items():
        totals += points * tried.fired[:, place]
    # The marks are quantiles of the label's own training rows, so recall rises in even steps.
    train = tried.split.train
    has_label = tried.truth[train, tried.rules.labels.index(label)]
    sorted_totals = np.sort(totals[train[has_label]])
    step = max(1, len(sorted_totals) // N_PASS_MARKS)
    pass_marks = np.unique(sorted_totals[::step])
    return _curve(tried, label, [totals >= mark for mark in pass_marks])


def by_rules(tried: Inspection, label: str, rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Try other rules for a label, of which any one gives it."""
    choices = []
    for rules in rule_sets:
        bodies = [rule.body for rule in rules if label in rule.labels]
        if bodies:
            choices.append(tried.covers(bodies).max(axis=0))
    return _curve(tried, label, choices)


def _curve(tried: Inspection, label: str, choices: list[Flags]) -> pd.DataFrame:
    """Each choice marks the rows that it gives the label to, and has shape (n_rows,)."""
    place = tried.rules.labels.index(label)
    rows = tried.rows(tried.fairer_part)
    rows = rows[tried.known[rows, place]]
    truth = tried.truth[rows, place]
    weights = np.ones(len(rows), int) if tried.weights is None else tried.weights[rows]
    n_present = weights @ truth
    counts = {(weights @ (truth & given[rows]), weights @ given[rows]) for given in choices}
    table = pd.DataFrame(sorted(counts), columns=["hits", "rows"])
    # The precision of a few rows is noise. A rare label has no more, so less is asked of it.
    fewest_rows = min(FEW_ROWS, n_present / 4)
    table = table[(table.rows >= fewest_rows) & (table.hits > 0)]
    return table.assign(precision=table.hits / table.rows, recall=table.hits / n_present)
