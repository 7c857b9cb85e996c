"""Comparing what rules do on new rows with their track record. See docs/algorithm.md."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from mlcore.evaluation.checking.luck import luck_of
from mlcore.evaluation.checking.share_tests import TryCounts, p_values, shared_level, shifted
from mlcore.metrics.uncertainty import ScoredRows, Share
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.track.counting import TriedRows, count_record, judge_claim
from mlcore.rules.track.record import MEASURES, SharesByName, TrackRecord
from mlcore.support.arrays import Flags

Direction = Literal["lower", "higher", "guessing"]
"""How a share has changed. The last needs no record: it is no better than that of other rows."""

# Sizes of a change, as Cohen's h. He calls 0.2 small (50% to 40%, or 0% to 1%) and 0.5 medium. With
# enough rows any change is beyond chance, so one under the first two is passed over. Being right is
# what the rules are for, so there half of a small change counts: 50% to 45%, or 90% to 87%.
LEAST_CHANGE = 0.2
LEAST_CHANGE_OF_SCORE = 0.1
MEDIUM_CHANGE = 0.5
TOTAL_CHANGE = math.pi  # From 100% to 0%.
# For a rule that seldom fires, twice or half as often is much, however few rows that is.
MANY_TIMES = 2
# A rule is judged by its labels, and not by how often it fires, if this share of the rows has them.
ENOUGH_LABELLED = 0.5

# The measures that say how often the rules are right. Only these need labels.
_SCORES = ("overall_precision", "overall_recall", "precision", "recall", "right")


class Change(NamedTuple):
    """A change in one of the `MEASURES`, of the label, rule or used column at some place."""

    measure: str
    place: int
    direction: Direction
    fails: bool
    """Whether the rules no longer hold because of it. An improvement is only shown."""


class _ChangeTest(NamedTuple):
    """A change that may have happened, and the counts in which it would show as a fall."""

    change: Change
    counts: TryCounts


@dataclass(frozen=True)
class Findings:
    """What rules did then and do now, and the changes that are beyond chance."""

    rules: RuleSet
    record: TrackRecord | None
    then: SharesByName | None
    """The record's shares that `now` is compared with: the weighted ones, or the plain."""
    now: SharesByName
    n_rows: int
    n_labelled: int
    """The rows in which some label is known."""
    is_weighted: bool
    changes: list[Change]
    testable: set[tuple[str, int]]
    """The measures and places that would have failed the check, had they broken completely."""
    telling: set[str]
    """The measures in which, for some label or rule, a medium change would have failed it."""

    @property
    def failures(self) -> list[Change]:
        return [change for change in self.changes if change.fails]

    @property
    def tells_scores(self) -> bool:
        """Whether there are enough labelled rows to show a medium fall in some score."""
        return not self.telling.isdisjoint(_SCORES)

    @property
    def holds(self) -> bool | None:
        """Whether the rules hold. It is None if there is no record, or too few rows to tell."""
        if self.failures:
            return False
        if self.then and (self.tells_scores or "fires" in self.telling):
            return True
        return None


def find_changes(rules: RuleSet, record: TrackRecord | None, rows: TriedRows) -> Findings:
    """Check rules on new rows. A record that was counted on other rules is ignored."""
    if record is not None and not record.is_of(rules):
        record = None
    counted = count_record(rules, rows, "held-out", like=record)
    now = counted.weighted_counts or counted.counts
    if record is None:
        then = None
        tests = list(_tests_against_guessing(rules, rows))
    else:
        then = record.counts
        if rows.weights is not None and record.weighted_counts:
            then = record.weighted_counts
        is_flattered = record.rows_from != "held-out"
        tests = list(_tests_against_record(rules, rows, then, now, is_flattered))
    decisive = [test for test in tests if test.change.fails]
    level = shared_level([test.counts for test in decisive])

    def failures_after(fall: float) -> list[Change]:
        """Return the failures that would have been found, had each share fallen by so much."""
        fallen = [test._replace(counts=test.counts.fallen_by(fall)) for test in decisive]
        return _beyond_chance(fallen, level)

    return Findings(
        rules=rules,
        record=record,
        then=then,
        now=now,
        n_rows=counted.n_rows,
        n_labelled=int(rows.known.any(axis=1).sum()),
        is_weighted=rows.weights is not None,
        changes=_beyond_chance([test for test in tests if _is_large_enough(test)], level),
        testable={(change.measure, change.place) for change in failures_after(TOTAL_CHANGE)},
        telling={change.measure for change in failures_after(MEDIUM_CHANGE)},
    )


def _beyond_chance(tests: list[_ChangeTest], level: float) -> list[Change]:
    chances = p_values([test.counts for test in tests])
    return [test.change for test, p in zip(tests, chances, strict=True) if p <= level]


def _tests_against_record(
    rules: RuleSet, rows: TriedRows, then: SharesByName, now: SharesByName, is_flattered: bool
) -> Iterator[_ChangeTest]:
    """Yield a test for each way in which each share may have changed.

    The record `is_flattered` if the rules may have learned from its rows.
    """
    luck = luck_of(rules) if is_flattered else None
    lacks_labels = [_share_labelled(rules, rule, rows) < ENOUGH_LABELLED for rule in rules]
    for measure, topic in MEASURES.items():
        is_score = measure in _SCORES
        for place, (before, after) in enumerate(zip(then[measure], now[measure], strict=True)):
            nats = luck[topic][place] if luck else 0.0
            is_judged_by_firing = measure == "fires" and lacks_labels[place]
            if topic != "column":  # Fewer gaps or outliers are no news.
                fall = Change(measure, place, "lower", fails=is_score or is_judged_by_firing)
                yield _ChangeTest(fall, TryCounts.of(before, after, nats))
            # A rise of the hits is a fall of the misses. No search makes a score too low.
            rise = Change(measure, place, "higher", fails=topic == "column" or is_judged_by_firing)
            misses = TryCounts.of(before.opposite, after.opposite, 0 if is_score else nats)
            yield _ChangeTest(rise, misses)


def _share_labelled(rules: RuleSet, rule: Rule, rows: TriedRows) -> float:
    _, is_known = judge_claim(rules, rule, rows)
    return float(is_known.mean())


def _tests_against_guessing(rules: RuleSet, rows: TriedRows) -> Iterator[_ChangeTest]:
    """Yield a test of whether each label, and each rule that stands alone, is of any use.

    Points and places in a list mean something only beside the other rules, so there only the labels
    are tested.
    """
    fired, scored = rules.fires(rows.X), rows.scored()
    predicted = rules.decide(rules.tally(fired))
    for place in range(len(rules.labels)):
        is_true, is_known = rows.truth[:, place], rows.known[:, place]
        counts = _against_other_rows(scored, predicted[:, place], is_true, is_known)
        yield _ChangeTest(Change("precision", place, "guessing", fails=True), counts)
    if rules.voting_kind.has_points or rules.voting_kind.is_ordered:
        return
    for place, rule in enumerate(rules):
        is_true, is_known = judge_claim(rules, rule, rows)
        counts = _against_other_rows(scored, fired[:, place], is_true, is_known)
        yield _ChangeTest(Change("right", place, "guessing", fails=True), counts)


def _against_other_rows(
    scored: ScoredRows, is_said: Flags, is_true: Flags, is_known: Flags
) -> TryCounts:
    """Count how often a claim is true where it is made, with the other rows in place of "then".

    The arrays have shape (n_rows,).
    """
    where_said = scored.cautious_share(is_true & is_said, is_known & is_said)
    elsewhere = scored.cautious_share(is_true & ~is_said, is_known & ~is_said)
    return TryCounts.of(_slightly_better(elsewhere), where_said)


def _slightly_better(share: Share) -> Share:
    """No rows can show that two shares are equal, only that one is not even slightly higher."""
    if not share.tries:
        return share
    return share._replace(hits=shifted(share.value, LEAST_CHANGE) * share.tries)


def _is_large_enough(test: _ChangeTest) -> bool:
    """Whether a change would matter, if it were beyond chance."""
    change, counts = test
    if change.direction == "guessing":  # Then all of the head start that guessing got is lost.
        return counts.fall >= LEAST_CHANGE
    least_fall = LEAST_CHANGE_OF_SCORE if change.measure in _SCORES else LEAST_CHANGE
    if counts.fall >= least_fall:
        return True
    if change.measure != "fires" or counts.fall <= 0:
        return False
    shares = np.array([counts.hits_then / counts.tries_then, counts.hits_now / counts.tries_now])
    firing = shares if change.direction == "lower" else 1 - shares  # A rise counts the misses.
    return bool(firing.max() >= MANY_TIMES * firing.min())
