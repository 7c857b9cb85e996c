"""The rule sets that release 0.1.0 chose from a run's candidates. Frozen: no result may change.

Choices hang on rounding, so keep the order of every sum, and what is in single precision.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve1d
from scipy.special import expit, logit

from mlcore.evolution.settings import Settings
from mlcore.kernels.bitsets import ONE, count_rows, lowest_bit, pack, unpack
from mlcore.kernels.compiling import kernel, routine
from mlcore.selection.sizes import Selection, Sized
from mlcore.support.arrays import Bits, Flags, Floats, Ints
from mlcore.support.checking_in import check_in

_SINGLE = np.float32
_USEFUL_PRECISION, _POINTS_PER_LOGIT = 0.12, 20
_BY_ROWS = ("example_f1", "jaccard", "subset")


def select(
    covers: Bits,
    lengths: Ints,
    homes: Ints | None,
    Y: Flags,
    n_comparisons: int,
    settings: Settings,
) -> Iterator[Sized]:
    """Yield the sets, the recommended one first. A candidate past `covers` is always true."""
    budget = settings.max_conditions or max(200, 4 * Y.shape[1])
    if settings.voting == "weighted":
        return _weighted_sets(covers, lengths, Y, budget, settings)
    ordered, targets = settings.voting == "first", Y
    if ordered:  # The commonest label sets are chosen for as if they were labels.
        sets, own_set, counts = _label_sets(Y)
        classes = np.argsort(-counts, kind="stable")[:256]
        targets = own_set[:, None] == classes
    common = np.flatnonzero(targets.mean(axis=0) >= max(settings.min_precision, _USEFUL_PRECISION))
    defaults = [0] if ordered else common.tolist() * settings.short_rules * settings.final_selection
    covers = np.vstack([covers, pack(np.ones((len(defaults), len(Y)), bool))])
    lengths = np.pad(lengths, (0, len(defaults)))
    occurring = np.flatnonzero(targets.any(axis=0)) if targets.any() else np.zeros(1, int)
    homes = None if homes is None else occurring[homes % len(occurring)]
    combine = settings.consequents == "combinations" and not ordered and homes is None
    objective = "micro_f1" if ordered else settings.objective
    task = _Task(covers, lengths, homes, targets, pack(targets.T), n_comparisons, combine, settings)
    sized: Iterator[Sized] = (
        _Chooser(task, defaults, objective).sets(budget)
        if settings.final_selection
        else iter([(0, _token_winners(task))])
    )
    return (
        (_in_order(task, of_size, Y, sets[classes]) for _, of_size in sized) if ordered else sized
    )


class _Task(NamedTuple):
    """What is chosen from under `any` and `first`. `homes` gives each candidate its only label."""

    covers: Bits
    lengths: Ints
    homes: Ints | None
    Y: Flags
    label_rows: Bits
    n_comparisons: int
    combine: bool
    settings: Settings

    def optimism(self, wanted: Bits) -> Floats:
        """Return the hits that a condition finds by chance, for each set of rows."""
        frequency = np.clip(count_rows(wanted) / len(self.Y), 0.5 / len(self.Y), 0.3)
        n_common = np.count_nonzero(self.Y.mean(axis=0) >= _USEFUL_PRECISION)
        crowding = 1 + 2 * frequency * np.log(max(1.0, float(n_common) / 8))
        return 0.5 * crowding * np.log(2 * self.n_comparisons) / -np.log(frequency)

    def selection(self, rules: Ints, labels: Ints, doubt: Floats) -> Selection:
        """Estimate each vote's probability, and each label's where no rule gives it."""
        covers, given = self.covers[rules], np.zeros_like(self.label_rows)
        np.bitwise_or.at(given, labels, covers)
        baselines = _baselines(self.label_rows, given, len(self.Y))
        hits = count_rows(covers & self.label_rows[labels])
        chances = (hits + 0.5 + doubt * baselines[labels]) / (count_rows(covers) + 1 + doubt)
        order = _reading_order(rules, labels, hits)
        return Selection(rules[order], labels[order], chances[order].round(4).clip(1e-4), baselines)


class _Terms(NamedTuple):
    price: float
    budget: int
    doubt: float = 1.0
    precision: float = 0.0


class _Chooser:
    """Adds, drops and swaps rules. A head is a rule's labels, and a set of rows is an integer."""

    def __init__(self, task: _Task, defaults: list[int], objective: str) -> None:
        self.task, self.objective, self.lengths = task, objective, task.lengths.tolist()
        self.covers, self.true = _as_integers(task.covers), _as_integers(task.label_rows)
        self.optimism = task.optimism(task.label_rows).tolist()
        n_found = len(self.covers) - len(defaults)
        self.options = [self._options(candidate) for candidate in range(n_found)]
        enough_rows = len(task.Y) >= task.settings.min_coverage
        self.options += [[label] if enough_rows else [] for label in defaults]
        self.rivals: list[list[int]] = [[] for _ in self.true]
        for candidate, options in enumerate(self.options):
            for label in options:
                self.rivals[label].append(candidate)
        self.heads: list[list[int]] = [[] for _ in self.covers]
        self.everyone, self.spent, self.n_true = (1 << len(task.Y)) - 1, 0, int(task.Y.sum())
        self.ungiven = [self.everyone] * len(self.true)
        # The hits, and the true and given labels together: by label and then in all, and by row.
        self.hits, self.both = [0] * (len(self.true) + 1), [*task.Y.sum(0).tolist(), self.n_true]
        self.by_row = np.outer(task.Y.sum(axis=1), [0, 1]).astype(np.int32)

    def sets(self, budget: int) -> Iterator[Sized]:
        for precision in (0.8, 0.65, 0.5, 0.4, 0.3, 0.0):
            self._settle(_Terms(0.0, sum(self.lengths), precision=precision), swaps=False)
        price = affordable = 0.0
        while self.spent > budget:
            affordable, price = price, 1.5 * price + 0.25
            self._settle(_Terms(price, self.spent), swaps=False)
        if price:
            self._settle(_Terms(affordable, budget))
        yield self._settled(_Terms(0.0, budget))
        recommended = self.heads.copy()
        for doubt in () if price else (0.6, 0.3):
            yield self._settled(_Terms(0.0, budget, doubt))
        for candidate, head in enumerate(recommended):
            self._give(candidate, head)
        while self.spent:
            price = 1.5 * price + 0.25
            yield self._settled(_Terms(price, self.spent))

    def _options(self, candidate: int) -> list[int]:
        """List the labels that a candidate may give, the most precise first."""
        task, covered = self.task, self.covers[candidate].bit_count()
        if covered < task.settings.min_coverage or not self.lengths[candidate]:
            return []
        hits = count_rows(task.covers[candidate] & task.label_rows)
        best = np.argsort(-hits, kind="stable")[:12]
        best = best[hits[best] / covered >= max(task.settings.min_precision, _USEFUL_PRECISION)]
        return (best if task.homes is None else best[best == task.homes[candidate]]).tolist()

    def _settled(self, terms: _Terms) -> tuple[int, Selection]:
        self._settle(terms)
        task, votes = self.task, [(i, label) for i, head in enumerate(self.heads) for label in head]
        rules, labels = np.array(votes, int).reshape(-1, 2).T
        if task.combine:  # One always-true rule is enough.
            rules = np.where(task.lengths[rules] > 0, rules, len(task.covers) - 1)
        doubt = np.array(self.optimism)[labels] * task.lengths[rules]
        return self.spent, task.selection(rules, labels, doubt)

    def _settle(self, terms: _Terms, swaps: bool = True) -> None:
        for candidate, options in enumerate(self.options):
            check_in()
            for label in options if swaps else []:
                if label in self.heads[candidate]:
                    self._reconsider(candidate, label, terms)
            if self.heads[candidate] and not swaps:
                self._reconsider(candidate, -1, terms)
        self._add(range(len(self.covers)), terms, None)

    def _reconsider(self, candidate: int, label: int, terms: _Terms) -> None:
        """Choose a rule's labels afresh, and see if other rules would give one of them better."""
        self._give(candidate, [])
        whole, head = self._offer(candidate, self.options[candidate], terms)
        if label in head:
            gain, rest = self._offer(candidate, [other for other in head if other != label], terms)
            self._give(candidate, rest)
            heirs = [
                (-float(_SINGLE(hope / (1 + self.lengths[rival]))), rival)
                for rival in self.rivals[label]
                if rival != candidate and not self.heads[rival]
                if (hope := self._gain(label, *self._news(rival, label))) > 0
            ]
            further, added = self._add([heir for _, heir in sorted(heirs)[:32]], terms, 4)
            if gain + further > whole + 1e-9:
                return
            for heir in added:
                self._give(heir, [])
        self._give(candidate, head)

    def _add(self, pool: Iterable[int], terms: _Terms, most: int | None) -> tuple[float, list[int]]:
        def offer(candidate: int) -> tuple[float, list[int]]:
            if self.heads[candidate] or self.spent + self.lengths[candidate] > terms.budget:
                return 0.0, []
            return self._offer(candidate, self.options[candidate], terms)

        gain, added = 0.0, []
        for candidate, net, head in islice(_best_first(pool, offer), most):
            self._give(candidate, head)
            gain += net
            added.append(candidate)
        return gain, added

    def _offer(self, candidate: int, labels: list[int], terms: _Terms) -> tuple[float, list[int]]:
        """Return the most that an unused candidate would gain, net, and with which labels."""
        by_rows, useful = self.objective in _BY_ROWS, []
        for label in labels:
            hits, new = self._news(candidate, label)
            if hits and hits >= terms.precision * new:
                key = hits / new if by_rows else self._gain(label, hits, new)
                useful.append((key, label, hits, new))
        useful = sorted(useful, key=lambda option: -option[0])[: None if self.task.combine else 1]
        best, chosen, net, all_hits, all_new = 0.0, [], 0.0, 0, 0
        length = max(self.lengths[candidate], 0.25)
        by_row = self.by_row.copy() if by_rows and useful else self.by_row
        for place, (key, label, hits, new) in enumerate(useful):
            if by_rows:
                gain = self._recount(by_row, label, self.covers[candidate] & self.ungiven[label], 1)
                net += max(1.0, self.n_true / len(by_row)) * gain
            elif self.objective == "micro_f1":
                net -= self._gain(label, all_hits, all_new)
                all_hits, all_new = all_hits + hits, all_new + new
                net += self._gain(label, all_hits, all_new)
            else:
                net += key
            net -= terms.doubt * self.optimism[label] * (min(length, 0.5) if place else length)
            net -= terms.price * (0.1 if place else length)
            if net > best:
                best, chosen = net, [option[1] for option in useful[: place + 1]]
        return best, [label for label in labels if label in chosen]

    def _news(self, candidate: int, label: int) -> tuple[int, int]:
        new = self.covers[candidate] & self.ungiven[label]
        return (new & self.true[label]).bit_count(), new.bit_count()

    def _gain(self, label: int, hits: int, new: int) -> float:
        if self.objective == "hamming":
            return hits - 0.5 * new
        group, n_groups = (label, len(self.true)) if self.objective == "macro_f1" else (-1, 1)
        before, both = self.hits[group], max(1, self.both[group])
        return 2 * self.n_true / n_groups * ((before + hits) / (both + new) - before / both)

    def _give(self, candidate: int, head: list[int]) -> None:
        before, self.heads[candidate] = self.heads[candidate], head
        self.spent += (bool(head) - bool(before)) * self.lengths[candidate]
        for label in set(before) ^ set(head):
            ungiven, step = self.everyone, 1 if label in head else -1
            for rival in self.rivals[label]:
                if label in self.heads[rival]:
                    ungiven &= ~self.covers[rival]
            changed, self.ungiven[label] = ungiven ^ self.ungiven[label], ungiven
            for group in (label, -1):
                self.hits[group] += step * (changed & self.true[label]).bit_count()
                self.both[group] += step * changed.bit_count()
            if self.objective in _BY_ROWS:
                self._recount(self.by_row, label, changed, step)

    def _recount(self, by_row: Ints, label: int, rows: int, step: int) -> float:
        true = self.task.label_rows[label]
        words = np.frombuffer(rows.to_bytes(true.nbytes, "little"), np.uint64)
        return _count_rows(by_row, words, true, step, _BY_ROWS.index(self.objective))


@kernel
def _count_rows(by_row: Ints, rows: Bits, true: Bits, step: int, kind: int) -> float:
    """Count a label as given to some rows, or taken back. Return the gain in `_BY_ROWS[kind]`."""
    gain = 0.0
    for w in range(len(rows)):
        word = rows[w]
        while word:
            bit = lowest_bit(word)
            row = 64 * w + np.int64(bit)
            gain -= _row_score(by_row[row, 0], by_row[row, 1], kind)
            by_row[row, 0] += step * np.int64(true[w] >> bit & ONE)
            by_row[row, 1] += step
            gain += _row_score(by_row[row, 0], by_row[row, 1], kind)
            word &= word - ONE
    return gain


@routine
def _row_score(hits: int, both: int, kind: int) -> float:
    if 2 * hits == both:
        return 1.0
    return 2 * hits / both if kind == 0 else hits / (both - hits) if kind == 1 else 0.0


def _token_winners(task: _Task) -> Selection:
    """Keep each candidate that is the fittest to cover some row of a consequent."""
    covers, lengths, settings = task.covers, task.lengths, task.settings
    heads, belongs = _consequents(task)
    prices = (task.optimism(belongs) * settings.precision_fitness).astype(_SINGLE)
    beta_squared = _SINGLE(0.25 if settings.precision_fitness else 1)
    covered, sets = count_rows(covers).astype(_SINGLE), _as_integers(covers)
    demanded = _SINGLE(settings.min_precision) * covered
    standing, won = np.zeros(len(covers), _SINGLE), np.zeros((len(covers), heads.shape[1]), bool)
    for head, rows, price in zip(heads, belongs, prices, strict=True):
        hits, left = (
            count_rows(covers & rows).astype(_SINGLE),
            int.from_bytes(rows.tobytes(), "little"),
        )
        n_tokens = left.bit_count()
        fitness = (1 + beta_squared) * (hits - price * lengths.astype(_SINGLE))
        fitness /= beta_squared * n_tokens + covered + 1e-9
        share = hits[hits < demanded] / demanded[hits < demanded]
        fitness[hits < demanded] *= 0.5 * share * share * share
        fitness *= (covered >= settings.min_coverage) & (task.homes is None or head[task.homes])
        for i in np.argsort(-fitness, kind="stable")[: np.count_nonzero(fitness > 0)].tolist():
            if tokens := left & sets[i]:
                standing[i] = max(standing[i], float(fitness[i]) * tokens.bit_count() / n_tokens)
                won[i] |= head
                left ^= tokens
    order = np.argsort(-standing, kind="stable")
    order = order[np.cumsum(lengths[order]) <= (settings.max_conditions or np.inf)]
    places, labels = np.nonzero(won[order])
    rules = order[places]
    precision = count_rows(covers[rules] & task.label_rows[labels]) / count_rows(covers[rules])
    kept = precision >= settings.min_precision
    return task.selection(rules[kept], labels[kept], np.zeros(kept.sum()))


def _consequents(task: _Task) -> tuple[Flags, Bits]:
    """Return the sets of labels that rules compete for, and the rows of each."""
    heads = np.eye(task.Y.shape[1], dtype=bool)
    if task.combine and task.Y.any():
        sets, own_set, counts = _label_sets(task.Y)
        if not task.settings.contains_consequents:
            kept = np.flatnonzero(sets.any(axis=1))
            return sets[kept], np.vstack([pack(own_set[None] == place) for place in kept])
        common = np.flatnonzero((sets.sum(axis=1) > 1) & (counts >= 5))
        heads = np.vstack([heads, sets[common[np.argsort(-counts[common], kind="stable")[:16]]]])
    return heads, np.array([np.bitwise_and.reduce(task.label_rows[head]) for head in heads])


def _in_order(task: _Task, chosen: Selection, Y: Flags, sets: Flags) -> tuple[int, Selection]:
    """List the rules that decide some training row, and last the commonest label set."""
    classes: dict[int, int] = {}
    for vote in np.argsort(-chosen.weights, kind="stable"):
        if task.lengths[chosen.candidates[vote]]:
            classes.setdefault(chosen.candidates[vote], chosen.labels[vote])
    listed = list(classes.items())
    while listed and listed[-1][1] == 0:
        listed.pop()
    if sets[0].any():
        listed.append((len(task.covers) - 1, 0))
    true, given, left, size = pack(Y.T), pack(np.zeros_like(Y.T)), task.covers[-1], 0
    votes: list[tuple[int, int, float]] = []
    for candidate, own_class in listed:
        decided, labels = task.covers[candidate] & left, np.flatnonzero(sets[own_class])
        if decided.any() or not task.lengths[candidate]:
            left, size = left ^ decided, size + int(task.lengths[candidate])
            given[labels] |= decided
            chances = (count_rows(true[labels] & decided) + 0.5) / (count_rows(decided) + 1)
            weighed = zip(labels.tolist(), chances.round(4).clip(1e-4).tolist(), strict=True)
            votes += [(candidate, *vote) for vote in weighed] or [(candidate, -1, 1.0)]
    rules, labels, weights = np.reshape(votes, (-1, 3)).T
    baselines = _baselines(true, given, len(Y))
    return size, Selection(rules.astype(int), labels.astype(int), weights, baselines, None, True)


def _weighted_sets(
    covers: Bits, lengths: Ints, Y: Flags, budget: int, settings: Settings
) -> Iterator[Sized]:
    usual = max(200, 4 * Y.shape[1])
    spread = float(np.clip(budget / usual, 1, 10)) ** 0.75
    shortest = {covers[i].tobytes(): i for i in np.argsort(lengths, kind="stable")[::-1].tolist()}
    usable = (count_rows(covers) >= settings.min_coverage) & (lengths > 0)
    allowed, ridge = [i for i in shortest.values() if usable[i]], 400.0
    most_labels = 3 if settings.consequents == "combinations" else 1
    if len(Y) < 1000:  # Few rows get a lighter penalty, above all if sure rules explain them.
        trial = _Points(covers, lengths, allowed, Y, most_labels, ridge=5.0, taper=1.0)
        at_first = trial.overall[:, 1].sum()
        for price in (20.0, 10.0):
            trial.add_rules(price, usual)
        noise = trial.overall[:, 1].sum() / at_first / 0.6
        ridge = min(ridge, len(Y) * float(np.clip(noise**2, 0.4, 1)))
    model = _Points(covers, lengths, allowed, Y, most_labels, ridge * spread**0.65, spread)
    fair, found = 0.5 / spread, [(0, np.inf, *model.selection(settings.objective))]
    prices = fair * 0.6 ** np.arange(-40, 3)
    for price in prices[prices <= max(fair, len(Y) / 8)].tolist():
        if added := model.add_rules(price, budget - found[-1][0]):
            found.append((found[-1][0] + added, price, *model.selection(settings.objective)))
    charge = 0.1 / np.clip(np.count_nonzero(Y), 1, 20_000)
    found.sort(key=lambda offer: (offer[1] < fair, charge * offer[0] - offer[3]))
    return iter([(size, selection) for size, _, selection, _ in found])


class _Points:
    """Weights under logistic loss. Gradients are pairs of a slope and a curvature."""

    def __init__(
        self,
        covers: Bits,
        lengths: Ints,
        allowed: list[int],
        Y: Flags,
        most_labels: int,
        ridge: float,
        taper: float,
    ) -> None:
        self.covers, self.lengths, self.truth = covers, lengths.tolist(), np.ascontiguousarray(Y.T)
        self.most_labels, self.ridge, self.taper = most_labels, ridge, taper
        self.hopes, self.everyone = dict.fromkeys(allowed, math.inf), np.arange(len(Y))
        self.weights: dict[int, dict[int, float]] = {}
        self.intercepts = logit((Y.sum(axis=0) + 0.5) / (len(Y) + 1))
        self.odds = np.exp(self.intercepts).astype(_SINGLE)[:, None].repeat(len(Y), axis=1)
        self.gradients = np.empty((*Y.shape, 2), _SINGLE)
        self.overall = np.empty((Y.shape[1], 2), _SINGLE)
        self.penalties = np.empty(Y.shape[1], _SINGLE)
        for label in range(Y.shape[1]):
            self._refit(label, sweeps=0)

    def add_rules(self, price: float, room: int) -> int:
        """Add the candidates that pay the price for each condition. Return how many they take."""
        lengths, spent = self.lengths, 0

        def offer(i: int) -> tuple[float, list[int]]:
            check_in()
            if spent + lengths[i] > room:
                return 0.0, []
            self.hopes[i], labels = self._gain(self.covers[i])
            return self.hopes[i] - price * lengths[i], labels

        pool = [i for i, hope in self.hopes.items() if hope > 0.3 * price * lengths[i]]
        for i, _, labels in _best_first(pool, offer):
            spent += lengths[i]
            del self.hopes[i]
            self.weights = dict(sorted([*self.weights.items(), (i, dict.fromkeys(labels, 0.0))]))
            for label in labels:
                self._refit(label, sweeps=1)
        for label in range(len(self.odds) if spent else 0):
            self._refit(label, sweeps=3)
        return spent

    def selection(self, objective: str) -> tuple[Selection, float]:
        """Round the points, find how many each label needs, and score that on the training rows."""
        votes = [
            (rule, label, points)
            for rule, of_rule in self.weights.items()
            for label, weight in of_rule.items()
            if (points := round(weight * _POINTS_PER_LOGIT))
        ]
        table = np.array(votes, int).reshape(-1, 3)
        rules, labels, whole = table[_reading_order(*abs(table.T))].T
        cuts, score = _best_cuts(self.odds, self.truth, objective)
        marks = np.ceil((cuts - self.intercepts) * _POINTS_PER_LOGIT).clip(-10_000, 10_000)
        baselines = expit(self.intercepts)
        return Selection(rules, labels, whole.astype(float), baselines, marks.astype(int)), score

    def _gain(self, cover: Bits) -> tuple[float, list[int]]:
        broad, by_row = 2 * count_rows(cover) > len(self.everyone), self.gradients
        rows = np.flatnonzero(unpack(cover, len(by_row)) ^ broad)
        sums = _add_up(by_row.reshape(len(by_row), -1), rows).reshape(-1, 2)
        slopes, curvatures = (self.overall - sums if broad else sums).T
        gains = slopes * slopes / (abs(curvatures) + self.penalties)
        best, *others = np.argsort(-gains, kind="stable")[: self.most_labels].tolist()
        gain, others = gains.item(best), [label for label in others if gains.item(label) >= 0.3]
        for label in others:
            gain += gains.item(label) - 0.3
        return gain, [best, *others]

    def _refit(self, label: int, sweeps: int) -> None:
        """Re-estimate a label's weights one at a time, and then its intercept."""
        odds, truth, everyone = self.odds[label], self.truth[label], self.everyone
        voters = [
            (of_rule, np.flatnonzero(unpack(self.covers[rule], len(odds))))
            for rule, of_rule in self.weights.items()
            if label in of_rule
        ]
        for _ in range(sweeps):
            for of_rule, rows in voters:
                pairs = _gradients(odds[rows], truth[rows])
                slope, curvature = _add_up(pairs, everyone[: len(rows)]).tolist()
                penalty = self.penalties.item(label) / (
                    1 + self.taper * of_rule[label] * of_rule[label]
                )
                of_rule[label] += _step(
                    odds, rows, slope - penalty * of_rule[label], curvature + penalty
                )
            slope, curvature = (_gradients(odds, truth) * 2**30).astype(int).sum(axis=0) / 2**30
            self.intercepts[label] += _step(odds, everyone, slope, curvature + 0.5)
        self.gradients[:, label] = pairs = _gradients(odds, truth)
        self.overall[label] = sums = _add_up(pairs.astype(float), everyone)
        self.penalties[label] = 0.1 + self.ridge * sums[1] / len(everyone)


def _gradients(odds: Floats, truth: Flags) -> Floats:
    against = 1 / (1 + odds)
    return np.stack([truth.astype(_SINGLE) - 1 + against, against * (1 - against)], axis=1)


def _step(odds: Floats, rows: Ints, slope: float, curvature: float) -> float:
    """Move some rows' odds by a Newton step, and return it."""
    step = min(max(slope / curvature, -2.0), 2.0)
    odds[rows] = np.minimum(odds[rows] * _SINGLE(math.exp(step)), 1e30)
    return step


@kernel
def _add_up(table: Floats, rows: Ints) -> Floats:
    """Sum some rows one after another, which numpy's `sum` does not promise."""
    sums = np.zeros(table.shape[1], table.dtype)
    for row in rows:
        for column in range(len(sums)):
            sums[column] += table[row, column]
    return sums


def _best_cuts(odds: Floats, truth: Flags, objective: str) -> tuple[Floats, float]:
    """Return the cut as log odds, or under macro F1 each label's, and the score."""
    cuts = np.arange(-45, 11) * 0.1
    labels, rows = np.nonzero(odds > np.exp(cuts[0]))
    group, true = np.zeros_like(rows), np.array([truth.sum()])
    if objective == "macro_f1" or objective in _BY_ROWS:
        group, true = (rows, truth.sum(0)) if objective in _BY_ROWS else (labels, truth.sum(1))
    cells = group * len(cuts) + np.searchsorted(np.exp(cuts[1:]), odds[labels, rows])

    def passing(chosen: Ints) -> Ints:
        counts = np.bincount(chosen, minlength=len(true) * len(cuts)).reshape(len(true), -1)
        return counts[:, ::-1].cumsum(axis=1)[:, ::-1]

    hits, both = passing(cells[truth[labels, rows]]), passing(cells) + true[:, None]
    if objective == "hamming":
        scores = 1 - (both - 2 * hits) / max(1, true.sum())
    elif objective == "subset":
        scores = 1.0 * (2 * hits == both)
    else:
        whole = both - hits if objective == "jaccard" else both / 2
        scores = np.divide(hits, whole, out=np.ones(hits.shape), where=both > 0)
    if objective != "macro_f1":
        scores = scores.mean(axis=0, keepdims=True)
    smooth = convolve1d(scores, [1.0, 2, 3, 4, 3, 2, 1], mode="nearest").round(9)
    best = smooth == smooth.max(axis=1, keepdims=True)
    middle = (2 * best.cumsum(axis=1) >= best.sum(axis=1, keepdims=True)).argmax(axis=1)
    return cuts[middle] - 0.1 * objective.endswith("_f1"), float(scores.max(axis=1).mean())


def _best_first(
    pool: Iterable[int], offer: Callable[[int], tuple[float, list[int]]]
) -> Iterator[tuple[int, float, list[int]]]:
    """Yield the candidates that gain, with their offers. Only the leader's offer is renewed."""
    queue = sorted((-float(_SINGLE(gain)), i) for i in pool if (gain := offer(i)[0]) > 0)
    while queue:
        _, candidate = heapq.heappop(queue)
        gain, labels = offer(candidate)
        if gain > 0 and queue and (entry := (-float(_SINGLE(gain)), candidate)) > queue[0]:
            heapq.heappush(queue, entry)
        elif gain > 0:
            yield candidate, gain, labels


def _reading_order(rules: Ints, labels: Ints, strengths: Ints) -> Ints:
    """Order votes so that rules with one main label stand together, and the strongest lead."""
    by_strength = np.argsort(-strengths, kind="stable")
    _, first, rule = np.unique(rules[by_strength], return_index=True, return_inverse=True)
    _, leader, label = np.unique(labels[by_strength], return_index=True, return_inverse=True)
    return by_strength[np.lexsort((first[rule], leader[label[first[rule]]]))]


def _label_sets(Y: Flags) -> tuple[Flags, Ints, Ints]:
    """Return the distinct label sets, each row's place among them, and how many rows each has."""
    return np.unique(Y, axis=0, return_inverse=True, return_counts=True)


def _baselines(true: Bits, given: Bits, n_rows: int) -> Floats:
    return (count_rows(true & ~given) + 0.5) / (n_rows - count_rows(given) + 1)


def _as_integers(sets: Bits) -> list[int]:
    return [int.from_bytes(rows.tobytes(), "little") for rows in sets]
