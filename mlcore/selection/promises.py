"""Keeping a promise of precision or recall on new rows.

A label has *offers*: sets of its rules, or points that it might need. What each would do on new
rows is foreseen from the training rows, less the hits that its conditions owe to chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Floats, Ints, sizes
from mlcore.rules.guidance import Promise
from mlcore.rules.guidance_text import where
from mlcore.rules.printing import name_text


class Luck(NamedTuple):
    """The hits that training rows owe to chance, as measured on public data, and a little more."""

    for_each: float
    """For each condition, as a multiple of the label's optimism."""
    spread: float
    """For the root of the number of conditions, in standard deviations of the hits."""


class Offers(NamedTuple):
    hits: Ints
    given: Ints
    conditions: Ints


def foreseen(task: Task, label: int, offers: Offers, luck: Luck) -> tuple[Floats, Floats]:
    """Return each offer's precision and recall on new rows."""
    hits, given, conditions = offers
    own = task.label_rows[[label]], task.known_rows[[label]]
    found = hits - luck.for_each * task.optimism(*own) * conditions

    def share_of(rows: Ints) -> Floats:
        variance = task.copies * (hits + 1) * (rows - hits + 1) / (rows + 2)
        return (found - luck.spread * np.sqrt(variance * conditions)).clip(0) / rows.clip(1)

    return share_of(given), share_of(sizes(own[0]))


def best_offer(
    promises: Sequence[Promise], precision: Floats, recall: Floats
) -> tuple[int, tuple[str, ...]]:
    """Return the offer with the best F1 that keeps the promises, or else the nearest and why."""
    figures = {"precision": precision, "recall": recall}
    shortfall = sum((own.share - figures[own.measure]).clip(0) for own in promises)
    f1 = precision * recall / (precision + recall + 1e-9)
    best = int(np.lexsort((-f1, np.round(shortfall, 9)))[0])
    notices = [
        f"{where(own.line)}A {own.measure} of {own.share:g} cannot be promised for "
        f"{name_text(own.label)}. The rules have the nearest that can be expected on new rows: a "
        f"precision of {_down(precision[best])} with a recall of {_down(recall[best])}."
        for own in promises
        if figures[own.measure][best] < own.share - 1e-9
    ]
    return best, tuple(notices)


def _down(share: float) -> str:
    return f"{np.floor(100 * share + 1e-7) / 100:.2f}"
