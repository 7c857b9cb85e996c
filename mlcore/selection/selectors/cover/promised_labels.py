"""Choosing a covering for each label that has promises, within one budget of conditions.

Each label takes its best offer. If together they have too many conditions, the label that loses
least for each condition that it frees takes a shorter offer, until they fit.
"""

from collections.abc import Iterable

import numpy as np

from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows
from mlcore.rules.guidance.statements import PromiseMeasure
from mlcore.selection.pool import Pool
from mlcore.selection.promises import best_offer, break_even_precision, foresee
from mlcore.selection.selectors.cover.one_label import OneLabel, Rules
from mlcore.selection.selectors.cover.probabilities import Votes
from mlcore.selection.shortfalls import Explanation, Taken, explain


def keep_promises(pool: Pool, task: Task) -> tuple[Votes, Explanation]:
    """Return the votes for the labels that have promises. The pool's last is always true."""
    n_promised = len(task.guide.promises)
    # If there are other labels, they are together sure of as much as an average promised one.
    budget = task.budget * n_promised // min(n_promised + 1, task.n_labels)
    labels = [_PromisedLabel(label, pool, task, budget) for label in task.guide.promises]
    if _votes_of(labels).n_conditions(pool) > budget:
        for promised in labels:
            promised.add_shorter_offers()
        _shorten_to_fit(labels, pool, budget)
    taken = {
        each.label: Taken(each.outlook, each.offer, _kept_rules_in_the_way(task, each.label))
        for each in labels
    }
    return _votes_of(labels), explain(task, taken)


class _PromisedLabel:
    """A label's offers, and the `offer` that it has taken so far."""

    def __init__(self, label: int, pool: Pool, task: Task, budget: int) -> None:
        self.label, self._task = label, task
        self._one_label = OneLabel(label, pool, task)
        self._coverings: list[Rules] = []
        self._add_offers([budget])

    @property
    def rules(self) -> Rules:
        return self._coverings[self.offer]

    def add_shorter_offers(self) -> None:
        """Add the coverings for half of the conditions that it has now, a quarter, and so on."""
        size = int(self._sizes[self.offer])
        self._add_offers(size >> halvings for halvings in range(1, size.bit_length()))

    def next_shorter(self) -> tuple[tuple[float, float], int] | None:
        """Return what the shorter offer that loses least would lose, and that offer.

        The loss is for each condition that is freed: first in promises, and then in worth.
        """
        outlook, now = self.outlook, self.offer
        shorter_sizes = np.unique(self._sizes[self._sizes < self._sizes[now]])
        steps = []
        for offer in {best_offer(outlook, self._sizes <= size) for size in shorter_sizes}:
            n_freed = self._sizes[now] - self._sizes[offer]
            broken = sum(gaps[offer] - gaps[now] for gaps in outlook.shortfalls.values())
            lost = outlook.worth[now] - outlook.worth[offer]
            steps.append(((broken / n_freed, lost / n_freed), offer))
        return min(steps, default=None)

    def _add_offers(self, budgets: Iterable[int]) -> None:
        for budget in budgets:
            self._coverings += self._coverings_within(budget)
        self._coverings = list(dict.fromkeys(self._coverings))
        self._sizes = np.array([self._one_label.n_conditions(each) for each in self._coverings])
        self.outlook = foresee(self._task, self.label, self._one_label.offers(self._coverings))
        self.offer = best_offer(self.outlook)

    def _coverings_within(self, budget: int) -> list[Rules]:
        """Return the usual ones, and those that are made for the label's cost or its FLAGS."""
        task, one_label = self._task, self._one_label
        coverings = one_label.coverings(budget)
        break_even = break_even_precision(task, self.label)
        if break_even is None:
            return coverings
        coverings.append(one_label.afresh(break_even, budget))
        if flags := task.guide.promises[self.label].get("flags"):
            best = coverings[best_offer(foresee(task, self.label, one_label.offers(coverings)))]
            coverings.append(one_label.filled(best, flags.value * task.n_rows, break_even, budget))
        return coverings


def _shorten_to_fit(labels: list[_PromisedLabel], pool: Pool, budget: int) -> None:
    steps = {each: step for each in labels if (step := each.next_shorter())}
    while _votes_of(labels).n_conditions(pool) > budget:
        cheapest = min(steps, key=steps.__getitem__)
        _, cheapest.offer = steps.pop(cheapest)
        if step := cheapest.next_shorter():
            steps[cheapest] = step


def _votes_of(labels: list[_PromisedLabel]) -> Votes:
    return Votes(
        candidates=np.array([candidate for each in labels for candidate in each.rules], np.int64),
        labels=np.array([each.label for each in labels for _ in each.rules], np.int64),
    )


def _kept_rules_in_the_way(task: Task, label: int) -> dict[PromiseMeasure, list[int]]:
    """A kept rule gives its label whatever is promised. Return the lines of those that do harm."""
    kept, promises = task.guide.kept_votes, task.guide.promises[label]
    covers, lines = kept.covers[kept.labels == label], kept.lines[kept.labels == label]
    in_the_way: dict[PromiseMeasure, list[int]] = {"flags": lines[count_rows(covers) > 0].tolist()}
    if "precision" in promises:
        hits = count_rows(covers & task.label_rows[label])
        n_given = count_rows(covers & task.known_rows[label])
        is_imprecise = hits < promises["precision"].value * n_given
        # Rules that are precise enough one by one may still share their hits.
        in_the_way["precision"] = lines[is_imprecise].tolist() or in_the_way["flags"]
    return in_the_way
