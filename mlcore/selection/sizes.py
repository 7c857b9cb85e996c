"""What a selector gives: a model in numbers, at each of several sizes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mlcore.data.outcomes import OutcomeKind
from mlcore.evolution.task import Task
from mlcore.rules.voting import POINTS_PER_LOGIT, VotingName
from mlcore.selection.pool import Pool
from mlcore.support.arrays import Floats, Ints

# A model grows as the price of a condition falls, each time to this share of the last. So the most
# useful rules join first. Smaller steps would take longer, and give sizes too alike.
PRICE_RATIO = 0.7


class Selection(NamedTuple):
    """A model as its *votes*. A vote is one label of one rule, and a rule's votes stand together.

    The first three fields have shape (n_votes,), and the next two (n_labels,).
    """

    candidates: Ints
    """Places in the pool. An always-true rule has none, and is numbered as `Sizes` explains."""
    labels: Ints
    """-1 is the one vote of a rule that gives no label."""
    weights: Floats
    """Points under weighted voting, and otherwise the label's probability where the rule fires."""
    baselines: Floats
    """Each label's probability where no rule speaks of it."""
    pass_marks: Ints | None = None
    """Under weighted voting, the points that each label needs."""
    is_ordered: bool = False
    """Whether the first rule that fires decides."""
    outcome: OutcomeKind = "labels"
    points_per_logit: float = POINTS_PER_LOGIT
    kept_points: tuple[float, ...] = ()
    """Under weighted voting, those of each vote of the guidance's kept rules."""
    notices: tuple[str, ...] = ()
    """The promises that could not be kept."""
    withheld: tuple[tuple[int, str], ...] = ()
    """The labels that no row gets because of their promises, each with the reason."""

    @property
    def voting(self) -> VotingName:
        if self.is_ordered:
            return "class" if self.outcome == "classes" else "first"
        return "any" if self.pass_marks is None else "weighted"


Sized = tuple[int, Selection]
"""A selection, after the number that orders it in a path: as a rule, its conditions."""

Selector = Callable[[Pool, Task], Iterator[Sized]]
"""It yields the selection that it recommends, and then those of other sizes. It changes neither
argument, and may be left unfinished, so it should do the work for each only when it is asked."""


class Sizes:
    """A selector's results on one pool, each worked out when it is first asked for.

    A selector numbers its always-true rules on from the end of the pool. Here they become -1, -2
    and so on, so that they stay what they are when a refiner adds candidates.
    """

    def __init__(self, selector: Selector, pool: Pool, task: Task) -> None:
        self._selector = selector
        self._pool = pool
        self._task = task
        self._recommended: Sized | None = None
        self._paused_selectors: list[Iterator[Sized]] = []

    def recommended(self) -> Sized:
        if self._recommended is None:
            selections = self._select()
            self._recommended = next(selections)
            self._paused_selectors.append(selections)
        return self._recommended

    def others(self) -> list[Sized]:
        """Let the selector go on. If that is interrupted, the next call starts it again."""
        try:
            # A generator that an exception has passed through yields nothing more. So it is taken
            # off the list before it runs, which also keeps a second thread from running it.
            paused = self._paused_selectors.pop()
        except IndexError:
            return self.all()[1:]
        return list(paused)

    def all(self) -> list[Sized]:
        return list(self._select())

    def _select(self) -> Iterator[Sized]:
        n_candidates = self._pool.size
        for size, selection in self._selector(self._pool, self._task):
            places = selection.candidates
            renumbered = np.where(places < n_candidates, places, n_candidates - 1 - places)
            yield size, selection._replace(candidates=renumbered)


def reading_order(candidates: Ints, labels: Ints, strengths: Floats) -> Ints:
    """Order votes so that rules with the same main label stand together, and the strongest lead.

    A rule's main label is that of its strongest vote. All arrays have shape (n_votes,).
    """
    by_strength = np.argsort(-strengths, kind="stable")
    rank_of_rule = _first_alike(candidates[by_strength])
    rank_of_label = _first_alike(labels[by_strength])
    rank_of_main_label = rank_of_label[rank_of_rule]
    return by_strength[np.lexsort((rank_of_rule, rank_of_main_label))]


def _first_alike(values: Ints) -> Ints:
    """Return for each value the first place at which it stands."""
    _, first_places, distinct_of = np.unique(values, return_index=True, return_inverse=True)
    return first_places[distinct_of]
