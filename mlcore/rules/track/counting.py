"""Counting what rules do on some rows, in the same way for a track record and for new rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
from mlcore.support.arrays import Flags

Tally = tuple[str, NDArray[Any], NDArray[Any]]
"""A measure, and each row's hits and tries, of shape (n_rows,)."""


class TriedRows(NamedTuple):
    """Rows to try rules on."""

    X: Any
    truth: Flags
    """Which of the model's labels are on. Shape (n_rows, n_labels), as `known` has."""
    known: Flags
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.intp] | None = None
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
    columns = listed_columns(rules)
    ways = [rows.scored(weighted=False)] + ([] if rows.weights is None else [rows.scored()])
    shares: list[dict[str, list[Share]]] = [{measure: [] for measure in MEASURES} for _ in ways]

    def add(tallies: Iterator[Tally]) -> None:
        for measure, hits, tries in tallies:
            for scored, found in zip(ways, shares, strict=True):
                found[measure].append(scored.cautious_share(hits, tries))

    fired = rules.fires(rows.X)
    add(_label_tallies(rules.decide(rules.tally(fired)), rows))
    add(_rule_tallies(rules, rules.heard(fired), rows))
    magnitudes = []
    _, features = read_features(rows.X, rules.columns, {column.name for column in columns})
    for place, (column, (_, values)) in enumerate(zip(columns, features, strict=True)):
        magnitudes.append(like.magnitudes[place] if like else _magnitude(column, values))
        add(_column_tallies(column, values, magnitudes[-1]))
    counts: list[SharesByName] = [
        {name: tuple(found[name]) for name in MEASURES} for found in shares
    ]
    return TrackRecord(
        rules_digest=digest_of(rules),
        rows_from=rows_from,
        n_rows=len(rows.truth),
        magnitudes=tuple(magnitudes),
        counts=counts[0],
        weighted_counts=None if rows.weights is None else counts[1],
    )


def judge_claim(rules: RuleSet, rule: Rule, rows: TriedRows) -> tuple[Flags, Flags]:
    """Mark the rows of which a rule's claim is true, and those where all of it is known."""
    labels, are_present = rules.claim(rule)
    places = [rules.labels.index(label) for label in labels]
    is_known = np.asarray(rows.known[:, places].all(axis=1))
    return is_known & (rows.truth[:, places] == are_present).all(axis=1), is_known


def _label_tallies(predicted: Flags, rows: TriedRows) -> Iterator[Tally]:
    given, hits = predicted & rows.known, predicted & rows.truth
    # Only whole rows are pooled, or a file with just the hardest label would seem to do worse.
    is_pooled = rows.known.all(axis=1) & (predicted.shape[1] > 1)
    pooled_hits = hits.sum(axis=1) * is_pooled
    yield "overall_precision", pooled_hits, given.sum(axis=1) * is_pooled
    yield "overall_recall", pooled_hits, rows.truth.sum(axis=1) * is_pooled
    for place in range(predicted.shape[1]):
        yield "precision", hits[:, place], given[:, place]
        yield "recall", hits[:, place], rows.truth[:, place]


def _rule_tallies(rules: RuleSet, heard: Flags, rows: TriedRows) -> Iterator[Tally]:
    every_row = np.ones(len(heard), bool)
    for rule, fires in zip(rules, heard.T, strict=True):
        is_true, is_known = judge_claim(rules, rule, rows)
        yield "right", fires & is_true, fires & is_known
        yield "fires", fires, every_row


def _column_tallies(column: Column, values: Values, magnitude: int) -> Iterator[Tally]:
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


def _sizes(column: Column, values: Values) -> NDArray[np.float64]:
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
