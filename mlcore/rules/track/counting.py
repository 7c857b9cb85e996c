"""Counting what rules do on some rows, in the same way for a track record and for new rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.encoding import Values, read_features
from mlcore.metrics.uncertainty import ScoredRows, Share
from mlcore.rules.rule import Rule
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.record import (
    MEASURES,
    RowsFrom,
    SharesByName,
    TrackRecord,
    digest_of,
    listed_columns,
)
from mlcore.support.arrays import Flags, Floats, Ints

RowTrials = tuple[str, Flags | Ints, Flags | Ints]
"""A measure, and each row's hits and tries, of shape (n_rows,)."""


class TriedRows(NamedTuple):
    """Rows to try rules on."""

    X: Any
    truth: Flags
    """Which of the model's labels are on. Shape (n_rows, n_labels), as `known` has."""
    known: Flags
    weights: Floats | None = None
    groups: Ints | None = None
    """The same number for rows that are not independent. Shape (n_rows,), as `weights` has."""

    def scored(self, weighted: bool = True) -> ScoredRows:
        """Return them as evidence, in which an average row counts as 1."""
        if self.weights is None or not weighted:
            return ScoredRows(np.ones(len(self.truth)), self.groups)
        mean = self.weights.sum() / max(1, np.count_nonzero(self.weights))
        return ScoredRows(self.weights / (mean or 1), self.groups)


def count_record(
    rules: RuleSet, rows: TriedRows, rows_from: RowsFrom, like: TrackRecord | None = None
) -> TrackRecord:
    """Count each of the `MEASURES`. With `like`, a number is large or small as it was there."""
    counter = _ShareCounter(rows)
    fired = rules.fires(rows.X)
    counter.add(_label_trials(rules.decide(rules.tally(fired)), rows))
    counter.add(_rule_trials(rules, rules.heard(fired), rows))
    columns = listed_columns(rules)
    _, features = read_features(rows.X, rules.columns, {column.name for column in columns})
    magnitudes = []
    for place, (column, (_, values)) in enumerate(zip(columns, features, strict=True)):
        magnitude = like.magnitudes[place] if like else _magnitude(column, values)
        counter.add(_column_trials(column, values, magnitude))
        magnitudes.append(magnitude)
    return TrackRecord(
        rules_digest=digest_of(rules),
        rows_from=rows_from,
        n_rows=len(rows.truth),
        magnitudes=tuple(magnitudes),
        counts=counter.shares(weighted=False),
        weighted_counts=None if rows.weights is None else counter.shares(weighted=True),
    )


class _ShareCounter:
    """Turns trials into shares as they come: with each row counted once, and by any weights."""

    def __init__(self, rows: TriedRows) -> None:
        weightings = [False] if rows.weights is None else [False, True]
        self._scored_rows = {weighted: rows.scored(weighted) for weighted in weightings}
        self._shares: dict[tuple[bool, str], list[Share]] = defaultdict(list)

    def add(self, all_trials: Iterator[RowTrials]) -> None:
        for measure, hits, tries in all_trials:
            for weighted, scored_rows in self._scored_rows.items():
                self._shares[weighted, measure].append(scored_rows.cautious_share(hits, tries))

    def shares(self, weighted: bool) -> SharesByName:
        return {measure: tuple(self._shares[weighted, measure]) for measure in MEASURES}


def judge_claim(rules: RuleSet, rule: Rule, rows: TriedRows) -> tuple[Flags, Flags]:
    """Mark the rows of which a rule's claim is true, and those where all of it is known.

    Both have shape (n_rows,).
    """
    labels, are_present = rules.claim(rule)
    places = [rules.labels.index(label) for label in labels]
    is_known = np.asarray(rows.known[:, places].all(axis=1))
    return is_known & (rows.truth[:, places] == are_present).all(axis=1), is_known


def _label_trials(predicted: Flags, rows: TriedRows) -> Iterator[RowTrials]:
    given = predicted & rows.known
    hits = predicted & rows.truth
    # Only whole rows are pooled, or a file with just the hardest label would seem to do worse.
    is_pooled = rows.known.all(axis=1) & (predicted.shape[1] > 1)
    pooled_hits = np.where(is_pooled, hits.sum(axis=1), 0)
    yield "overall_precision", pooled_hits, np.where(is_pooled, given.sum(axis=1), 0)
    yield "overall_recall", pooled_hits, np.where(is_pooled, rows.truth.sum(axis=1), 0)
    for place in range(predicted.shape[1]):
        yield "precision", hits[:, place], given[:, place]
        yield "recall", hits[:, place], rows.truth[:, place]


def _rule_trials(rules: RuleSet, heard: Flags, rows: TriedRows) -> Iterator[RowTrials]:
    every_row = np.ones(len(heard), bool)
    for rule, fires in zip(rules, heard.T, strict=True):
        is_true, is_known = judge_claim(rules, rule, rows)
        yield "right", fires & is_true, fires & is_known
        yield "fires", fires, every_row


def _column_trials(column: Column, values: Values, magnitude: int) -> Iterator[RowTrials]:
    """A measure that does not suit the column's kind gets no tries."""
    is_gap = np.asarray(pd.isna(values))
    no_row = np.zeros(len(is_gap), bool)
    yield "gaps", is_gap, ~no_row
    if column.kind in ("category", "list"):
        yield "unlisted", _are_unlisted(values, column.categories) & ~is_gap, ~is_gap
    else:
        yield "unlisted", no_row, no_row
    sizes = _sizes(column, values)
    yield "large", sizes > magnitude + 1, ~np.isnan(sizes)
    yield "small", sizes < magnitude - 1, ~np.isnan(sizes)


def _are_unlisted(values: Values, listed: Sequence[str]) -> Flags:
    if isinstance(values, pd.Categorical):
        return ~np.asarray(values.isin(list(listed)))
    known = set(listed)
    return np.array([not known.issuperset(items or ()) for items in values], bool)


def _sizes(column: Column, values: Values) -> Floats:
    """Return each number's size as a power of √2. That of a gap, a 0 or no number is NaN."""
    sizes = np.full(len(values), np.nan)
    if column.kind == "number":
        numbers = np.abs(np.asarray(values, np.float64))
        np.log2(numbers, out=sizes, where=np.isfinite(numbers) & (numbers > 0))
    return 2 * sizes


def _magnitude(column: Column, values: Values) -> int:
    """Round the median's size to a whole power of √2, which is no cell's value.

    Large and small lie a further power to either side. That is near enough for most of a column's
    numbers to pass one of them if it is doubled or halved.
    """
    sizes = _sizes(column, values)
    return 0 if np.isnan(sizes).all() else round(float(np.nanmedian(sizes)))
