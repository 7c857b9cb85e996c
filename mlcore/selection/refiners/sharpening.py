"""The refiner that makes the chosen rules' thresholds exact.

The search knows only some cuts of each column. Here a threshold may move to any value among the
neighbouring cuts, if the label changes so sharply there that it cannot be chance. The exact rules
join the candidates, and the choice is made again, since they may need fewer others to patch them.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.genomes.kind import AdjustableRule
from mlcore.evolution.task import Task
from mlcore.features.comparisons import Comparisons
from mlcore.features.space import FeatureSpace
from mlcore.features.vocabulary import ABOVE, Cut
from mlcore.kernels.bitsets import count_rows, pack, unpack
from mlcore.rules.voting import VOTING_KINDS
from mlcore.selection.draft import Candidates, SelectionDraft
from mlcore.selection.pool import Pool
from mlcore.selection.sizes import Selection, Sizes
from mlcore.support.arrays import Bits, Flags, Floats
from mlcore.support.checking_in import check_in

# How many cuts away a threshold may move. Rounding may have taken it a few from the edge.
REACH = 3
# Moving one threshold can reveal the edge of another, so a rule's are gone through so many times.
MOST_ROUNDS = 3
# A rule that is mostly wrong has no sharp edge.
LEAST_PRECISION = 0.5


class _Target(NamedTuple):
    """A chosen rule should part its positive rows from the other rows in play."""

    candidate: int
    positives: Bits
    in_play: Bits
    copies: float


class _Counts(NamedTuple):
    """Of some rows, or as arrays, of several sets of rows."""

    hits: chance.NumberOrArray
    rows: chance.NumberOrArray

    def plus(self, other: "_Counts") -> "_Counts":
        return _Counts(self.hits + other.hits, self.rows + other.rows)


def sharpen_thresholds(draft: SelectionDraft) -> SelectionDraft:
    editor, space, old = draft.genome_kind.editor, draft.genome_kind.space, draft.candidates
    is_movable = _movable(space.comparisons)
    if not (draft.task.parts.sharp_edges and editor and is_movable.any()):
        return draft
    _, chosen = draft.sizes.recommended()
    originals, genomes, covers = [], [], []
    new_cuts: list[Cut] = []
    for target in _targets(chosen, old.pool, draft.task):
        check_in()
        rule = editor.adjustable(old.genomes[target.candidate])
        if moved := _move_thresholds(rule, target, is_movable, space):
            first_terminal = old.vocabulary.n_terminals + len(new_cuts)
            new_terminals = {slot: first_terminal + n for n, slot in enumerate(moved)}
            new_cuts += moved.values()
            originals.append(target.candidate)
            genomes.append(rule.genome_with(new_terminals))
            covers.append(rule.cover())
    if not originals:
        return draft

    variants = np.array(originals), np.array(covers)
    candidates = Candidates(
        pool=old.pool.with_variants(*variants),
        genomes=np.vstack([old.genomes, genomes]),
        births=[*old.births, *(old.births[original] for original in originals)],
        vocabulary=old.vocabulary.with_cuts(new_cuts),
    )
    if draft.preferred is None:
        return replace(draft, candidates=candidates)
    return replace(
        draft,
        candidates=candidates,
        preferred=draft.preferred.with_variants(*variants),
        other_sizes=Sizes(draft.selector, candidates.pool, draft.task).all,
    )


def _movable(comparisons: Comparisons) -> Flags:
    """Mark the terminals that are one of several cuts of their column."""
    is_cut = comparisons.test == ABOVE
    return is_cut & (np.bincount(comparisons.feature, is_cut)[comparisons.feature] > 1)


def _targets(chosen: Selection, pool: Pool, task: Task) -> Iterator[_Target]:
    """A rule is after the rows for which its first vote is right.

    Rows are out of play for it where another rule rightly casts the same vote, or in a list of
    classes, where an earlier rule is right. In a scorecard only a stronger rule counts, or two that
    lie on either side of an edge would each hide it from the other.
    """
    has_conditions = chosen.candidates >= 0
    voters, labels = chosen.candidates[has_conditions], chosen.labels[has_conditions]
    is_against = chosen.weights[has_conditions] < 0
    positives = task.label_rows[labels]
    positives[is_against] ^= task.all_rows
    positives[labels < 0] = task.all_rows ^ np.bitwise_or.reduce(task.label_rows)
    right_rows = pool.covers[voters] & positives
    sides = 2 * labels + is_against

    _, first_votes = np.unique(voters, return_index=True)
    for vote in first_votes:
        settles_rows = sides == sides[vote]
        if chosen.is_ordered and task.outcome == "classes":
            settles_rows[:vote] = True
        elif VOTING_KINDS[chosen.voting].has_points:
            settles_rows[vote:] = False
        settled = np.bitwise_or.reduce(right_rows[settles_rows & (voters != voters[vote])])
        in_play = task.known_rows[labels[vote]] & ~settled
        copies = task.vote_test.label_copies[labels[vote]]
        yield _Target(voters[vote], positives[vote], in_play, copies)


def _move_thresholds(
    rule: AdjustableRule, target: _Target, is_movable: Flags, space: FeatureSpace
) -> dict[int, Cut]:
    """Move a rule's thresholds while that pays, and return the new cut of each slot that moved."""
    slots = [slot for slot, terminal in enumerate(rule.comparisons) if is_movable[terminal]]
    moved: dict[int, Cut] = {}
    for _ in range(MOST_ROUNDS):
        in_this_round = {slot: cut for slot in slots if (cut := _move(rule, slot, target, space))}
        if not in_this_round:
            break
        moved |= in_this_round
    return moved


def _move(rule: AdjustableRule, slot: int, target: _Target, space: FeatureSpace) -> Cut | None:
    """Move one threshold, if that is sure to help, and return its new cut."""

    def count(rows: Bits) -> _Counts:
        in_play = rows & target.in_play
        return _Counts(*count_rows(np.array([in_play & target.positives, in_play])))

    cover = rule.cover()
    covered = count(cover)
    if covered.hits < LEAST_PRECISION * covered.rows:
        return None
    entropy_now = chance.entropy(*covered) + chance.entropy(*count(~cover))

    terminal, as_it_was = rule.comparisons[slot], rule.holds[slot].copy()
    above_lowest, above_highest = _ends_of_reach(terminal, space.comparisons)
    rule.holds[slot] = above_lowest
    at_lowest = rule.cover()
    rule.holds[slot] = above_highest
    at_highest = rule.cover()
    rule.holds[slot] = as_it_was

    # Only the rows on which those two differ are at stake. The others are in or out either way.
    always_in, always_out = count(at_lowest & at_highest), count(~(at_lowest | at_highest))
    covers_high_values = (at_lowest & ~at_highest).any()
    below, above = (always_out, always_in) if covers_high_values else (always_in, always_out)
    at_stake = unpack((at_lowest ^ at_highest) & target.in_play, space.n_rows)
    y = unpack(target.positives, space.n_rows)[at_stake]
    column = space.vocabulary.column[terminal]
    values = space.table.values(column)
    between = _best_cut(values[at_stake], y, below, above, entropy_now, target.copies)
    if between is None:
        return None
    low, high = between
    (rule.holds[slot],) = pack(values[None] > low)
    return Cut(column, low, high)


def _ends_of_reach(terminal: int, comparisons: Comparisons) -> tuple[Bits, Bits]:
    """Return the rows above the lowest threshold within reach, and those above the highest."""
    feature = comparisons.feature[terminal]
    start, stop = comparisons.first_terminal[feature : feature + 2]
    known = comparisons.known[comparisons.known_of[terminal]]
    lowest, highest = terminal - REACH, terminal + REACH
    has_highest = highest < stop and comparisons.test[highest] == ABOVE
    above_lowest = comparisons.holds[lowest] if lowest >= start else known
    above_highest = comparisons.holds[highest] if has_highest else np.zeros_like(known)
    return above_lowest, above_highest


def _best_cut(
    values: Floats,
    y: Flags,
    always_below: _Counts,
    always_above: _Counts,
    entropy_now: float,
    copies: float,
) -> tuple[float, float] | None:
    """Return the values on either side of the cut that leaves least entropy, if it is sure to help.

    `values` and `y` are those of the rows at stake. Other rows always go with one side.
    """
    order = np.argsort(values)
    values = values[order]
    places = np.flatnonzero(np.diff(values))
    if not len(places):
        return None
    below = _Counts(y[order].cumsum()[places], places + 1)
    above = _Counts(y.sum() - below.hits, len(y) - below.rows)
    entropies = chance.entropy(*below.plus(always_below)) + chance.entropy(
        *above.plus(always_above)
    )
    best = entropies.argmin()
    if entropy_now - entropies[best] <= copies * chance.bar(len(places)):
        return None
    return values[places[best]], values[places[best] + 1]
