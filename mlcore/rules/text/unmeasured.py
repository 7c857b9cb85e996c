"""Rules that were read from text. They give labels, but nobody has measured how often rightly."""

import re
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from mlcore.data.columns import Column
from mlcore.data.frames import as_pandas
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.ruleset import MOST_POINTS, RuleSet
from mlcore.rules.voting import as_weights, estimated_rate, rate_where_best
from mlcore.support.errors import DataError

NO_PROBABILITIES = (
    "These rules were read from text, so they have no measured probabilities. To get some, open "
    "them on the Rules page with labelled data, and download the model."
)
# Points that part the rows perfectly would otherwise be given a certainty. This is 1 in 22,000.
_FARTHEST_LOGIT = 10


class UnmeasuredRules(RuleSet):
    """Its baselines, and any weights that are not points, only serve the decision."""

    def probabilities(self, totals: NDArray[np.float32]) -> NDArray[np.float64]:
        """They are unknown, which is NaN."""
        return np.full(totals.shape, np.nan)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        raise DataError(NO_PROBABILITIES)

    def decide(self, totals: NDArray[np.float32]) -> NDArray[np.bool_]:
        """GFM goes by the odds that the points state, measured or not."""
        return _plain(self).decide(totals) if self.decision.by == "gfm" else super().decide(totals)

    def fires(self, X: Any) -> NDArray[np.bool_]:
        """A text does not tell where its columns stand in an array, unless they are x0, x1, …"""
        table = as_pandas(X)
        if isinstance(table, CoverCache):
            return super().fires(table)
        shape = table.shape if hasattr(table, "shape") else np.array(table, object).shape
        has_names = isinstance(table, pd.DataFrame) and list(table) != list(range(shape[1]))
        if has_names or len(shape) != 2 or shape[1] == len(self.columns) == 1:
            return super().fires(table)
        if not all(re.fullmatch(r"x\d+", column.name) for column in self.columns):
            raise DataError("Rules from a text file find their columns by name. Pass a DataFrame.")
        by_place = {f"x{place}": Column(f"x{place}", "number") for place in range(shape[1])}
        by_place |= {column.name: column for column in self.columns}
        return super().fires(CoverCache(table, list(by_place.values())))


def is_measured(rules: RuleSet) -> bool:
    return not isinstance(rules, UnmeasuredRules)


def measured(rules: RuleSet, fired: NDArray[np.bool_], truth: NDArray[np.floating]) -> RuleSet:
    """Return rules that predict alike, with their probabilities estimated from some rows.

    `fired` has shape (n_rows, n_rules). `truth` has shape (n_rows, n_labels), and NaN if unknown.
    """
    rules = _plain(rules)
    if rules.voting_kind.has_points:
        return _with_measured_points(rules, rules.tally(fired), truth)
    heard, weights, baselines = rules.heard(fired), {}, []
    for label, cells in zip(rules.labels, truth.T, strict=True):
        has_label, is_known = cells == 1, ~np.isnan(cells)
        rates = {
            place: _rate(has_label, heard[:, place] & is_known) for place in rules.votes[label]
        }
        is_left = is_known
        for place in sorted(rates, key=rates.__getitem__, reverse=True):
            rows = heard[:, place] & is_left
            weights[place, label] = rate_where_best(rates[place], has_label[rows].sum(), rows.sum())
            is_left = is_left & ~rows
        if rules.voting_kind.is_exclusive:
            is_left = is_known & ~heard.any(axis=1)
        baselines.append(_rate(has_label, is_left))
    if rules.otherwise is not None:
        baselines = _led_by(rules.labels.index(rules.otherwise), baselines)
    weighed = []
    for place, rule in enumerate(rules):
        estimates = np.array([weights[place, label] for label in rule.labels])
        weighed.append(replace(rule, weights=tuple(as_weights(estimates).tolist())))
    return replace(rules, rules=tuple(weighed), baselines=tuple(baselines))


def _plain(rules: RuleSet) -> RuleSet:
    return RuleSet(**{field.name: getattr(rules, field.name) for field in fields(rules)})


def _rate(has_label: NDArray[np.bool_], rows: NDArray[np.bool_]) -> float:
    return float(estimated_rate(has_label[rows].sum(), rows.sum()))


def _led_by(place: int, shares: list[float]) -> list[float]:
    """The highest baseline names the class of OTHERWISE, even if the rows favour another."""
    raised = np.array(shares)
    if raised.argmax() != place:
        raised[place] = 1.001 * raised.max()
    return (raised / raised.sum()).tolist()


def _with_measured_points(rules: RuleSet, totals: NDArray, truth: NDArray) -> RuleSet:
    """Fit what a point is worth, and each label's baseline, by logistic regression.

    Where labels compete, their starts decide, so only the worth is free. Under GFM that decides
    too, and the text's own stays.
    """
    if rules.decision.by == "gfm":
        return rules
    is_known, n_labels = ~np.isnan(truth), len(rules.labels)
    has_label = truth == 1
    points = totals.astype(np.float64) + (rules.starts if rules.ranks_labels else 0)
    # With the points between -1 and 1, one step size suits the slope and the intercepts.
    unit = max(1.0, np.abs(points).max(initial=0), *np.abs(rules.starts))
    points /= unit

    def loss(parameters: NDArray) -> tuple[float, NDArray]:
        logits = parameters[0] * points + parameters[1:]
        errors = (expit(logits) - has_label) * is_known
        total = ((np.logaddexp(0, logits) - has_label * logits) * is_known).sum()
        return total, np.append((errors * points).sum(), errors.sum(axis=0))

    slopes = unit / MOST_POINTS, max(unit / MOST_POINTS, _FARTHEST_LOGIT)
    farthest = 0 if rules.ranks_labels else _FARTHEST_LOGIT
    bounds = [slopes, *[(-farthest, farthest)] * n_labels]
    start = np.append(slopes[0], np.zeros(n_labels))
    slope, *intercepts = minimize(loss, start, jac=True, bounds=bounds).x
    scale = min(float(unit / slope), MOST_POINTS)
    logits = np.array(rules.starts) / scale if rules.ranks_labels else np.array(intercepts)
    return replace(rules, baselines=tuple(expit(logits).tolist()), points_per_logit=scale)
