"""For whom a model fails: its figures in each segment of the rows, and the worst segments."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mlcore import chance
from mlcore.data.dataset import Dataset, column_of
from mlcore.data.id_columns import STAND_INS, id_columns
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.evaluation.performance.segments import (
    MOST_SEGMENTS,
    OTHERS,
    Segment,
    pooled,
    segments_of,
)
from mlcore.evaluation.performance.verdict import counts_text, percent
from mlcore.evaluation.rule_review.rule_figures import FEW_ROWS
from mlcore.metrics.uncertainty import ScoredRows, Share
from mlcore.rules.files.trimming import MOST_CHOICES
from mlcore.support.remembering import remembered

SegmentMeasure = Literal["recall", "precision"]

# So many columns are searched unasked, which takes about a second on 25,000 rows.
MOST_COLUMNS = 100
# Of the features, and as many of the left-out columns. More findings would not be read.
MOST_FINDINGS = 3
# With many rows any gap is beyond chance. One of under ten percentage points is not pointed out.
LEAST_GAP = 0.1
# A larger segment is the usual case. What stands out there is that the other rows do better.
LARGEST_SHARE = 2 / 3
# A segment adds nothing if it has so large a share of its rows in common with one that is reported.
SAME_ROWS = 0.7
# Up to so many ids are taken for sites or teams, which someone may want to hear of one by one.
MOST_IDS = 100

_BY_EVIDENCE = attrgetter("evidence")
_SEGMENTS_BY_COLUMN: WeakKeyDictionary[ScoredRows, dict[str, list[Segment]]] = WeakKeyDictionary()
"""Segments depend on the rows alone, so they are kept under those, and outlast an edit."""


class WeakSegment(NamedTuple):
    """A segment in which the model does clearly worse than in the other rows."""

    column: str
    segment: Segment
    measure: SegmentMeasure
    inside: Share
    outside: Share

    @property
    def evidence(self) -> float:
        """In nats, as in `mlcore/chance.py`. Each share counts as the tries that it is worth."""
        hits_inside = self.inside.value * self.inside.worth
        all_hits = hits_inside + self.outside.value * self.outside.worth
        all_tries = self.inside.worth + self.outside.worth
        return -chance.evidence(hits_inside, self.inside.worth, all_hits, all_tries)

    def sentence(self, tried: Inspection, names_it: bool = True) -> str:
        """Unless it `names_it`, the segment's value is withheld: see `may_name_people`."""
        if self.measure == "precision" or tried.target == "classes":
            verb = "are right for"
        elif len(tried.rules.labels) == 1:
            verb = "catch"
        else:
            verb = "find"
        where = f"is {self.segment.title}" if names_it else "has one of its values"
        return (
            f"Where {self.column} {where}, the rules {verb} {counts_text(self.inside)} "
            f"({percent(self.inside.value)}), against {percent(self.outside.value)} elsewhere."
        )


class SegmentSearch(NamedTuple):
    findings: list[WeakSegment]
    """The surest first."""
    n_segments: int
    """How many were looked at."""
    n_columns: int


def columns_of(data: Dataset) -> list[str]:
    """Return the columns that rows can be divided by: the left-out ones, and then the features."""
    reasons = data.reading.left_out if data.reading else {}
    left_out = () if data.aside is None else data.aside.columns
    return [name for name in (*left_out, *data.X.columns) if reasons.get(name) != STAND_INS]


def by_column(
    tried: Inspection, name: str, label: str | None = None
) -> list[tuple[str, RowCounts]]:
    """Return each segment's title, and the counts of its fairer rows, of one label or of all.

    Of many values, the commonest are listed, and any that `search` points out.
    """
    segments = _segments(tried, name)
    largest = sorted(segments, key=lambda segment: -len(segment.rows))[:MOST_SEGMENTS]
    weak = [finding.segment for finding in search(tried).findings if finding.column == name]
    listed = {segment.name for segment in largest + weak}
    counts = tried.counts(tried.fairer_part, label)
    shown = pooled(segments, lambda segment: segment.name in listed or not segment.is_value)
    return [(segment.title, _within(counts, segment)) for segment in shown]


def may_name_people(tried: Inspection, name: str) -> bool:
    """Whether a column has so many values that they could be customers, say, and not kinds."""
    if not any(segment.is_value for segment in _segments(tried, name)):
        return False
    column = column_of(tried.data, name)
    assert column is not None
    return column.explode().nunique() > MOST_CHOICES  # As for a model file.


@remembered
def search(tried: Inspection) -> SegmentSearch:
    """Look through the columns for the few segments that do worse than chance could explain.

    Where no segment truly differs, this finds one about one time in twenty, or less often.
    """
    counts = tried.counts(tried.fairer_part)
    measures: list[SegmentMeasure] = ["recall"]
    if tried.target != "classes":  # Where each row has one class and gets one, the two are equal.
        measures.append("precision")
    names = _searched_columns(tried)
    segments = [
        (name, segment)
        for name in names
        for segment in _segments(tried, name)
        if segment.name != OTHERS and len(segment.rows) <= LARGEST_SHARE * len(counts.hits)
    ]
    n_tests = max(1, len(segments) * len(measures))
    bar = chance.bar(n_tests) + chance.margin(n_searches=1, rank=1)
    candidates = [weak for measure in measures for weak in _lower(counts, measure, segments)]
    clear = sorted((weak for weak in candidates if weak.evidence >= bar), key=_BY_EVIDENCE)
    clear.reverse()
    # Rules differ most by the features that they read, and those would crowd out a left-out column.
    by_feature = _without_repeats([weak for weak in clear if weak.column in tried.data.X])
    by_left_out = _without_repeats([weak for weak in clear if weak.column not in tried.data.X])
    return SegmentSearch(
        findings=sorted(by_feature + by_left_out, key=_BY_EVIDENCE, reverse=True),
        n_segments=len(segments),
        n_columns=len(names),
    )


def _searched_columns(tried: Inspection) -> list[str]:
    """Of too many, take first what is left out, then what names kinds of row, and then numbers.

    An id is searched only if it has few values, as one of hospitals has, and one of patients not.
    """
    data = tried.data
    ids = {name: column_of(data, name) for name in id_columns(data)}
    skipped = {name for name, cells in ids.items() if cells is None or cells.nunique() > MOST_IDS}
    numeric = set(data.X.select_dtypes("number").columns)
    names = [name for name in columns_of(data) if name not in skipped]
    return sorted(names, key=lambda name: name in numeric)[:MOST_COLUMNS]


def _segments(tried: Inspection, name: str) -> list[Segment]:
    """Divide the fairer rows by a column.

    A value that few rows share is never named. It could say little, and might name a person.
    """
    cached = _SEGMENTS_BY_COLUMN.setdefault(tried.scored(tried.fairer_part), {})
    if name not in cached:
        column = column_of(tried.data, name)
        assert column is not None
        is_text = name in tried.data.X.attrs.get(MARKED_AS_TEXT, ())
        segments = segments_of(column.iloc[tried.rows(tried.fairer_part)], is_text)
        cached[name] = pooled(segments, lambda segment: len(segment.rows) >= FEW_ROWS)
    return cached[name]


def _within(counts: RowCounts, segment: Segment) -> RowCounts:
    inside = counts.only(segment.rows)
    if inside.scored.groups.any():
        return inside
    # A segment that is one group, such as one hospital, is a sample of that group's own rows.
    return inside._replace(scored=ScoredRows(inside.scored.weights))


def _lower(
    counts: RowCounts, measure: SegmentMeasure, segments: list[tuple[str, Segment]]
) -> Iterator[WeakSegment]:
    """Yield the segments whose share is at least `LEAST_GAP` under that of the other rows."""
    tries = counts.present if measure == "recall" else counts.given
    weighted = counts.scored.weights * np.array([counts.hits, tries])
    all_hits, all_tries = weighted.sum(axis=1)
    for name, segment in segments:
        n_hits, n_tries = weighted[:, segment.rows].sum(axis=1)
        other_hits, other_tries = all_hits - n_hits, all_tries - n_tries
        if not n_tries or other_tries <= 0:
            continue
        # This is quick. The shares below, which allow for groups and weights, are not.
        if n_hits / n_tries > other_hits / other_tries - LEAST_GAP:
            continue
        is_outside = np.ones(len(tries), bool)
        is_outside[segment.rows] = False
        outside = counts.scored.share(counts.hits, tries * is_outside)
        if outside.tries:  # The subtraction above may have left a rounding error.
            within = _within(counts, segment)
            inside = within.recall if measure == "recall" else within.precision
            yield WeakSegment(
                column=name, segment=segment, measure=measure, inside=inside, outside=outside
            )


def _without_repeats(ranked: list[WeakSegment]) -> list[WeakSegment]:
    """Return the first few findings that do not repeat an earlier one."""
    kept: list[WeakSegment] = []
    for finding in ranked:
        if len(kept) == MOST_FINDINGS:
            break
        if not any(_says_the_same(finding, earlier) for earlier in kept):
            kept.append(finding)
    return kept


def _says_the_same(finding: WeakSegment, earlier: WeakSegment) -> bool:
    rows = finding.segment.rows
    n_shared = np.isin(rows, earlier.segment.rows).sum()
    return finding.column == earlier.column or n_shared >= SAME_ROWS * len(rows)
