"""Covering the labels with rules that give them: which candidates to keep, and for which labels.

A rule must pay a price for each of its conditions. The price rises level by level, and at each
level rules are added, dropped and swapped. So one run passes from the largest set to the smallest.
Gains are counted in hits: a label rightly given in place of a wrong one is worth about 1.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.fitness.f_scores import FScores, count_hits, judged_rows
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE, Bits, Flags, Floats, Ints, int64
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.heap import entry, pop, push
from mlcore.support.checking_in import check_in

MICRO_F1, MACRO_F1, EXAMPLE_F1, JACCARD, HAMMING, SUBSET = range(len(OBJECTIVES))
BY_ROWS = (EXAMPLE_F1, JACCARD, SUBSET)
MOST_OPTIONS = 12
"""How many labels a candidate is considered for."""

HITS, GIVEN, TRUE = range(3)
MOST_SWAPPED_IN, MOST_HEIRS = 4, 32
ALL = int64(-1)


class Problem(NamedTuple):
    covers: Bits
    lengths: Ints
    options: Ints
    """For each candidate, the labels that it may give, by their hits, filled up with -1."""
    rival_starts: Ints
    rivals: Ints
    """For each label, the candidates that have it among their options."""
    label_rows: Bits
    closed_rows: Bits
    """For each label, the rows where it is unknown, or has been granted by other rules."""
    optimism: Floats
    """For each label, the hits that a condition is expected to find by chance."""
    objective: int
    bar: float
    """Under HAMMING, the precision at which giving a label begins to pay."""
    most_labels: int
    slice_size: int
    """How many candidates to weigh between check-ins."""


class Terms(NamedTuple):
    """What a rule must do to be chosen."""

    price: float
    """The hits that it pays for each condition."""
    doubt: float
    """Scales the further charge for hits that it may have found by chance."""
    precision: float
    """The least share of the labels that it newly gives which must be right."""
    budget: int


class Choice(NamedTuple):
    """The rules chosen so far, and the counts that the objective is made of."""

    heads: Ints
    """For each candidate, a bit for each of its options that it gives."""
    given: Bits
    """For each label, the rows that have been given it, or where it is unknown."""
    by_label: Ints
    """HITS, GIVEN and TRUE for each label, and in a last row for all of them."""
    by_row: Ints
    """The same for each row, kept only for objectives that are averaged over rows."""
    spent: Ints

    @staticmethod
    def beside(granted: Bits, problem: Problem, n_rows: int) -> "Choice":
        """Begin with no rule, where other rules have granted some known labels."""
        counted = np.array([granted & problem.label_rows, granted, problem.label_rows])
        by_label = bitsets.sizes(counted).T
        by_row = np.zeros((n_rows if problem.objective in BY_ROWS else 0, 3), np.int32)
        for count, rows in enumerate(counted if len(by_row) else ()):
            by_row[:, count] = bitsets.unpack(rows, n_rows).sum(axis=0)
        heads, spent = np.zeros(len(problem.covers), np.int64), np.zeros(1, np.int64)
        by_label = np.ascontiguousarray(np.vstack([by_label, by_label.sum(axis=0)]))
        return Choice(heads, problem.closed_rows.copy(), by_label, by_row, spent)

    def copy(self) -> "Choice":
        return Choice(*(array.copy() for array in self))


@kernel
def list_options(
    covers: Bits,
    barred: Flags,
    labels: FScores,
    floor: float,
    least_rows: Ints,
    options: Ints,
    hits: Ints,
    part: int,
    n_parts: int,
) -> None:
    """List each cover's best labels, and their hits. `labels` has them as consequents."""
    rows = np.empty(covers.shape[1] * 64, np.uint32)
    counts = np.empty(len(labels.belongs), np.float32)
    for i in range(part, len(covers), n_parts):
        covered = bitsets.count(covers[i])
        count_hits(covers[i], covered, labels, rows, counts)
        bitsets.fill(options[i], -1)
        bitsets.fill(hits[i], 0)
        for label in range(len(counts)):
            if counts[label] <= hits[i, -1] or covered < least_rows[label]:
                continue
            if barred.shape[1] and barred[i, 2 * label]:
                continue
            if counts[label] / judged_rows(covers[i], covered, label, labels) >= floor:
                place = MOST_OPTIONS - 1
                while place and hits[i, place - 1] < counts[label]:
                    options[i, place], hits[i, place] = options[i, place - 1], hits[i, place - 1]
                    place -= 1
                options[i, place], hits[i, place] = label, counts[label]


@routine
def _row_score(objective: int, counts: Ints) -> float:
    hits, both = counts[HITS], counts[GIVEN] + counts[TRUE]
    if 2 * hits == both:
        return 1.0
    if objective == SUBSET:
        return 0.0
    return 2 * hits / both if objective == EXAMPLE_F1 else hits / (both - hits)


@routine
def _count_rows(
    problem: Problem, choice: Choice, label: int, rows: Bits, outside: Bits, step: int
) -> float:
    """Count a label as given (or with -1, as taken back) for some rows. Return what that gains."""
    gain = 0.0
    for w in range(len(rows)):
        word = rows[w] & ~outside[w]
        while word:
            bit = bitsets.lowest_bit(word)
            counts = choice.by_row[np.uint64(w * 64) + bit]
            gain -= _row_score(problem.objective, counts)
            counts[GIVEN] += step
            counts[HITS] += step * int64(problem.label_rows[label, w] >> bit & ONE)
            gain += _row_score(problem.objective, counts)
            word &= word - ONE
    return gain


@routine
def _news(cover: Bits, given: Bits, true: Bits) -> tuple[int, int]:
    """Count the rows that a cover would newly give a label, rightly and in all."""
    hits, new = 0, 0
    for w in range(len(cover)):
        word = cover[w] & ~given[w]
        hits += bitsets.popcount(word & true[w])
        new += bitsets.popcount(word)
    return hits, new


@inlined
def _label_gain(problem: Problem, choice: Choice, label: int, hits: int, new: int) -> float:
    if problem.objective == HAMMING:
        return hits - problem.bar * new
    counts = choice.by_label[label if problem.objective == MACRO_F1 else -1]
    both = max(1, counts[GIVEN] + counts[TRUE])
    n_averaged = len(choice.given) if problem.objective == MACRO_F1 else 1
    scale = 2 * choice.by_label[-1, TRUE] / n_averaged
    return scale * ((counts[HITS] + hits) / (both + new) - counts[HITS] / both)


@routine
def _offer(
    problem: Problem, choice: Choice, candidate: int, allowed: int, terms: Terms, buffer: Floats
) -> tuple[float, int]:
    """Return the most that a candidate which is not in use would gain, net, and with which head."""
    cover, options = problem.covers[candidate], problem.options[candidate]
    keys, order, all_hits, all_new, n_useful = buffer[0], buffer[1], buffer[2], buffer[3], 0
    for option in range(MOST_OPTIONS):
        label = options[option]
        if label < 0:
            break
        if not allowed >> option & 1:
            continue
        hits, new = _news(cover, choice.given[label], problem.label_rows[label])
        if hits and hits >= terms.precision * new:
            all_hits[option], all_new[option], keys[option] = hits, new, hits / new
            if problem.objective not in BY_ROWS:
                keys[option] = _label_gain(problem, choice, label, hits, new)
            place = n_useful
            while place and keys[int(order[place - 1])] < keys[option]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = option
            n_useful += 1
    n_useful = min(n_useful, problem.most_labels)
    best, best_head, net, head, hits, new = -np.inf, 0, 0.0, 0, 0, 0
    cardinality = max(1.0, choice.by_label[-1, TRUE] / max(1, len(choice.by_row)))
    for place in range(n_useful):
        option = int(order[place])
        label = options[option]
        if problem.objective in BY_ROWS:
            given = choice.given[label]
            net += cardinality * _count_rows(problem, choice, label, cover, given, int64(1))
        elif problem.objective == MICRO_F1:  # Each label raises the bar for the next.
            net -= _label_gain(problem, choice, label, hits, new)
            hits, new = hits + int(all_hits[option]), new + int(all_new[option])
            net += _label_gain(problem, choice, label, hits, new)
        else:
            net += keys[option]
        # The search chose the conditions for one label; any further label was chosen only once.
        length = max(problem.lengths[candidate], 0.25)
        net -= terms.doubt * problem.optimism[label] * (min(length, 0.5) if place else length)
        net -= terms.price * (0.1 if place else length)
        head |= 1 << option
        if net > best:
            best, best_head = net, head
    if problem.objective in BY_ROWS:
        for place in range(n_useful):
            label = options[int(order[place])]
            _count_rows(problem, choice, label, cover, choice.given[label], int64(-1))
    return best, best_head


@routine
def _set_head(problem: Problem, choice: Choice, candidate: int, head: int, rows: Bits) -> None:
    """Put a candidate in use, or with head 0 take it out."""
    changed, step = choice.heads[candidate] | head, 1 if head else -1
    choice.heads[candidate] = head
    choice.spent[0] += step * problem.lengths[candidate]
    for option in range(MOST_OPTIONS):
        if not changed >> option & 1:
            continue
        label = problem.options[candidate, option]
        given = choice.given[label]
        if head:
            bitsets.assign(rows, problem.covers[candidate])
        else:
            bitsets.assign(rows, given)
            bitsets.assign(given, problem.closed_rows[label])
            start, stop = problem.rival_starts[label], problem.rival_starts[label + 1]
            for other in problem.rivals[start:stop]:
                for its in range(MOST_OPTIONS if choice.heads[other] else 0):
                    if problem.options[other, its] == label and choice.heads[other] >> its & 1:
                        bitsets.unite(given, problem.covers[other])
        hits, new = _news(rows, given, problem.label_rows[label])
        for counts in (choice.by_label[label], choice.by_label[-1]):
            counts[HITS] += step * hits
            counts[GIVEN] += step * new
        if problem.objective in BY_ROWS:
            _count_rows(problem, choice, label, rows, given, step)
        if head:
            bitsets.unite(given, rows)


@inlined
def _line_up(
    problem: Problem, choice: Choice, candidate: int, terms: Terms, n_queued: int, work: Any
) -> int:
    """Queue a candidate if it would pay, and return the queue's length."""
    affordable = choice.spent[0] + problem.lengths[candidate] <= terms.budget
    if affordable and not choice.heads[candidate]:
        net, _ = _offer(problem, choice, candidate, ALL, terms, work[1])
        if net > 0:
            return push(work[0], n_queued, entry(net, candidate))
    return n_queued


@inlined
def _call_next(
    problem: Problem, choice: Choice, terms: Terms, n_queued: int, work: Any
) -> tuple[int, float, int]:
    """Add the queue's first if it is still the best. Return it, its gain or 0, and the length."""
    queue, buffer, rows, _ = work
    candidate, n_queued = pop(queue, n_queued)
    if choice.spent[0] + problem.lengths[candidate] <= terms.budget:
        net, head = _offer(problem, choice, candidate, ALL, terms, buffer)
        if net > 0 and n_queued and entry(net, candidate) < queue[0]:
            n_queued = push(queue, n_queued, entry(net, candidate))
        elif net > 0:
            _set_head(problem, choice, candidate, head, rows)
            return candidate, net, n_queued
    return candidate, 0.0, n_queued


@routine
def _add_greedily(
    problem: Problem, choice: Choice, pool: Ints, terms: Terms, added: Ints, work: Any
) -> tuple[float, int]:
    """Add the pool's best candidates while they pay. List them; return their gain and number."""
    n_queued, n_added, gain = int64(0), 0, 0.0
    for candidate in pool:
        n_queued = _line_up(problem, choice, candidate, terms, n_queued, work)
    while n_queued and n_added < len(added):
        candidate, net, n_queued = _call_next(problem, choice, terms, n_queued, work)
        if net > 0:
            added[n_added] = candidate
            n_added, gain = n_added + 1, gain + net
    return gain, n_added


@routine
def _list_heirs(
    problem: Problem, choice: Choice, leaver: int, label: int, heirs: Ints, queue: Ints
) -> int:
    """List the unused candidates that would gain most by giving a label, and return how many."""
    n_queued = 0
    for rival in problem.rivals[problem.rival_starts[label] : problem.rival_starts[label + 1]]:
        if rival != leaver and not choice.heads[rival]:
            hits, new = _news(problem.covers[rival], choice.given[label], problem.label_rows[label])
            gain = _label_gain(problem, choice, label, hits, new)
            if gain > 0:
                n_queued = push(queue, n_queued, entry(gain / (1 + problem.lengths[rival]), rival))
    n_heirs = min(n_queued, len(heirs))
    for place in range(n_heirs):
        heirs[place], n_queued = pop(queue, n_queued)
    return n_heirs


@routine
def _reconsider(
    problem: Problem,
    choice: Choice,
    candidate: int,
    option: int,
    terms: Terms,
    added: Ints,
    work: Any,
) -> None:
    """Choose a rule's labels afresh, and see if other rules would give one of them better."""
    queue, buffer, rows, heirs = work
    nothing = int64(0)
    _set_head(problem, choice, candidate, nothing, rows)
    whole, whole_head = _offer(problem, choice, candidate, ALL, terms, buffer)
    if option >= 0 and whole > 0 and whole_head >> option & 1:
        rest, head = _offer(problem, choice, candidate, whole_head ^ 1 << option, terms, buffer)
        if rest > 0:
            _set_head(problem, choice, candidate, head, rows)
        label = problem.options[candidate, option]
        n_heirs = _list_heirs(problem, choice, candidate, label, heirs, queue)
        gain, n_added = _add_greedily(problem, choice, heirs[:n_heirs], terms, added, work)
        if max(rest, 0.0) + gain > whole + 1e-9:
            return
        for other in added[:n_added]:
            _set_head(problem, choice, other, nothing, rows)
        if rest > 0:
            _set_head(problem, choice, candidate, nothing, rows)
    if whole > 0:
        _set_head(problem, choice, candidate, whole_head, rows)


def settle(problem: Problem, choice: Choice, terms: Terms, swaps: bool) -> None:
    """Drop or swap the rules in use, and then add others, on the given terms."""
    queue, done, n_queued = np.empty(len(problem.covers), np.int64), 0, 0
    while done < 2 * len(queue) or n_queued:
        check_in()
        done, n_queued = _settle_slice(problem, choice, terms, swaps, queue, done, n_queued)


def prune(problem: Problem, choice: Choice, terms: Terms) -> None:
    """Drop the votes that no longer pay, as later ones have taken their rows."""
    before = None
    while not np.array_equal(before, counts := choice.heads > 0):  # type: ignore[arg-type]
        before = counts
        settle(problem, choice, terms._replace(budget=-1), False)


@kernel
def _settle_slice(
    problem: Problem,
    choice: Choice,
    terms: Terms,
    swaps: bool,
    queue: Ints,
    done: int,
    n_queued: int,
) -> tuple[int, int]:
    """Go on from step `done`: reconsider each candidate, line up each, and empty the queue."""
    buffer, added = np.empty((4, MOST_OPTIONS), np.float64), np.empty(MOST_SWAPPED_IN, np.int64)
    rows = np.empty(problem.covers.shape[1], np.uint64)
    work = (queue, buffer, rows, np.empty(MOST_HEIRS, np.int64))
    n_candidates, left = len(queue), problem.slice_size
    while left > 0 and done < n_candidates:
        for option in range(MOST_OPTIONS if swaps else 1):
            if choice.heads[done] >> option & (1 if swaps else ALL):
                _reconsider(problem, choice, done, option if swaps else ALL, terms, added, work)
                left -= MOST_HEIRS
        done += 1
    while left > 0 and done < 2 * n_candidates:
        n_queued = _line_up(problem, choice, done - n_candidates, terms, n_queued, work)
        done, left = done + 1, left - 1
    while left > 0 and n_queued:
        n_queued, left = _call_next(problem, choice, terms, n_queued, work)[2], left - 1
    return done, n_queued
