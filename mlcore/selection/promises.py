"""Keeping the guidance's promise of a precision or a recall on new rows.

A selector makes a label several *offers*: sets of its rules, or points that it might need. What
each would do on new rows is foreseen from the training rows, less the hits that it owes to luck.
"""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Floats, Ints
from mlcore.rules.guidance_text import where
from mlcore.rules.printing import name_text

# Figures that agree to so many decimals differ only by rounding.
_DECIMALS = 9
_TINY = 10.0**-_DECIMALS


class Offers(NamedTuple):
    """What each offer does on the training rows. All have shape (n_offers,)."""

    hits: Ints
    n_given: Ints
    bars: Floats
    """What its luck goes by: the sum of its conditions' bars."""
    copies: Floats
    """How many of the rows that are given the label are as much evidence as one."""


def best_offer(task: Task, label: int, offers: Offers) -> tuple[int, list[str]]:
    """Return the offer with the best F1 that keeps a label's promises, or else the nearest.

    Return too a notice for each promise that it does not keep.
    """
    precision = _share_on_new_rows(offers, offers.n_given)
    recall = _share_on_new_rows(offers, task.n_positive[label])
    foreseen = {"precision": precision, "recall": recall}
    promises = task.guide.promises[label]
    shortfall = sum((promise.share - foreseen[promise.measure]).clip(0) for promise in promises)
    half_f1 = precision * recall / (precision + recall + _TINY)
    best = int(np.lexsort((-half_f1, np.round(shortfall, _DECIMALS)))[0])
    notices = [
        f"{where(promise.line)}A {promise.measure} of {promise.share:g} cannot be promised for "
        f"{name_text(promise.label)}. The rules have the nearest that can be expected on new rows: "
        f"a precision of {_rounded_down(precision[best])} with a recall of "
        f"{_rounded_down(recall[best])}."
        for promise in promises
        if foreseen[promise.measure][best] < promise.share - _TINY
    ]
    return best, notices


def _share_on_new_rows(offers: Offers, n_rows: chance.Numbers) -> Floats:
    """Return the share of some rows that the hits are, without their luck."""
    variance = offers.copies * chance.variance_of_hits(offers.hits, n_rows)
    lasting_hits = offers.hits - chance.luck(variance, offers.bars)
    return lasting_hits.clip(0) / np.maximum(n_rows, 1)


def _rounded_down(share: float) -> str:
    """Rounded up, a figure that falls short could read as the very one that was asked for."""
    return f"{np.floor(100 * (share + _TINY)) / 100:.2f}"
