"""For whom a model fails: its figures in each segment of the rows, and the worst segments."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mlcore import chance
from mlcore.data.dataset import Dataset, column_of
from mlcore.data.id_columns import STAND_INS, id_columns
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.evaluation.inspection import FEW_ROWS, Inspection
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.evaluation.performance.segments import (
    MOST_SEGMENTS,
    OTHERS,
    Segment,
    pooled,
    segments_of,
)
from mlcore.evaluation.performance.verdict import counts_text, percent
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

_SEGMENTS: WeakKeyDictionary[ScoredRows, dict[str, list[Segment]]] = WeakKeyDictionary()
"""By column. They depend on the rows alone, so they outlast an edit of the rules."""


class WeakSegment(NamedTuple):
    """A segment in which the model does clearly worse than in the other rows."""

    column: str
    segment: Segment
    measure: SegmentMeasure
    inside: Share
    outside: Share

    def sentence(self, tried: Inspection, names_it: bool = True) -> str:
        verb = "catch" if len(tried.rules.labels) == 1 else "find"
        if self.measure == "precision" or tried.target == "classes":
            verb = "are right for"
        where = f"is {self.segment.title}" if names_it else "has one of its values"
        return (
            f"Where {self.column} {where}, the rules {verb} {counts_text(self.inside)} "
            f"({percent(self.inside.value)}), against {percent(self.outside.value)} elsewhere."
        )


class SegmentSearch(NamedTuple):
    findings: list[WeakSegment]
    n_segments: int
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
    found = [finding.segment for finding in search(tried).findings if finding.column == name]
    listed = {segment.name for segment in largest + found}
    counts = tried.counts(tried.parts[0], label)
    shown = pooled(segments, lambda segment: segment.name in listed or not segment.is_value)
    return [(segment.title, _within(counts, segment)) for segment in shown]


def may_name_people(tried: Inspection, name: str) -> bool:
    """Whether a column has so many values that they could be customers, say, and not kinds."""
    values = [segment for segment in _segments(tried, name) if segment.is_value]
    column = column_of(tried.data, name)
    assert column is not None
    return bool(values) and column.explode().nunique() > MOST_CHOICES  # As for a model file.


@remembered
def search(tried: Inspection) -> SegmentSearch:
    """Look through the columns for the few segments that do worse than chance could explain.

    Where no segment truly differs, this finds one about one time in twenty, or less often.
    """
    counts = tried.counts(tried.parts[0])
    measures: list[SegmentMeasure] = (
        ["recall"] if tried.target == "classes" else ["recall", "precision"]
    )
    names = _searched_columns(tried)
    segments = [
        (name, segment)
        for name in names
        for segment in _segments(tried, name)
        if segment.name != OTHERS and len(segment.rows) <= LARGEST_SHARE * len(counts.hits)
    ]
    bar = chance.bar(max(1, len(segments) * len(measures))) + chance.margin(1, 1)
    candidates = [found for measure in measures for found in _lower(counts, measure, segments)]
    clear = sorted((each for each in candidates if _evidence(each) >= bar), key=_evidence)[::-1]
    # Rules differ most by the features that they read, and those would crowd out a left-out column.
    by_feature = _distinct([each for each in clear if each.column in tried.data.X])
    by_left_out = _distinct([each for each in clear if each.column not in tried.data.X])
    findings = sorted(by_feature + by_left_out, key=_evidence, reverse=True)
    return SegmentSearch(findings, len(segments), len(names))


def _searched_columns(tried: Inspection) -> list[str]:
    """Of too many, take first what is left out, then what names kinds of row, and then numbers.

    An id is searched only if it has few values, as one of hospitals has, and one of patients not.
    """
    data = tried.data
    ids = {name: column_of(data, name) for name in id_columns(data)}
    of_many = {name for name, cells in ids.items() if cells is None or cells.nunique() > MOST_IDS}
    numbers = set(data.X.select_dtypes("number").columns)
    names = [name for name in columns_of(data) if name not in of_many]
    return sorted(names, key=numbers.__contains__)[:MOST_COLUMNS]


def _segments(tried: Inspection, name: str) -> list[Segment]:
    """A value that few rows share is never named. It could say little, and might name a person."""
    known = _SEGMENTS.setdefault(tried.scored(tried.parts[0]), {})
    if name not in known:
        column = column_of(tried.data, name)
        assert column is not None
        is_text = name in tried.data.X.attrs.get(MARKED_AS_TEXT, ())
        segments = segments_of(column.iloc[getattr(tried.split, tried.parts[0])], is_text)
        known[name] = pooled(segments, lambda segment: len(segment.rows) >= FEW_ROWS)
    return known[name]


def _within(counts: RowCounts, segment: Segment) -> RowCounts:
    """A segment that is one group, such as one hospital, is a sample of that group's own rows."""
    inside = counts.only(segment.rows)
    is_one_group = not inside.scored.groups.any()
    return inside._replace(scored=ScoredRows(inside.scored.weights)) if is_one_group else inside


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
        if n_tries and other_tries > 0 and n_hits / n_tries <= other_hits / other_tries - LEAST_GAP:
            inside = getattr(_within(counts, segment), measure)
            other_rows = np.ones(len(tries), bool)
            other_rows[segment.rows] = False
            outside = counts.scored.share(counts.hits, tries * other_rows)
            if outside.tries:  # The subtraction above may have left a rounding error.
                yield WeakSegment(name, segment, measure, inside, outside)


def _evidence(finding: WeakSegment) -> float:
    """Count each share as the independent tries that it is worth."""
    inside, outside = finding.inside, finding.outside
    hits, other_hits = inside.value * inside.worth, outside.value * outside.worth
    return -chance.evidence(hits, inside.worth, hits + other_hits, inside.worth + outside.worth)


def _distinct(ranked: list[WeakSegment]) -> list[WeakSegment]:
    """Return the first few findings that do not repeat an earlier one."""
    found: list[WeakSegment] = []
    for finding in ranked:
        if len(found) < MOST_FINDINGS and not any(_says_the_same(finding, each) for each in found):
            found.append(finding)
    return found


def _says_the_same(finding: WeakSegment, earlier: WeakSegment) -> bool:
    rows = finding.segment.rows
    n_shared = np.isin(rows, earlier.segment.rows).sum()
    return finding.column == earlier.column or n_shared >= SAME_ROWS * len(rows)
