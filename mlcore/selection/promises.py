"""Where to draw the line for a label, so that the guidance's promises hold on new rows.

A selector makes a label several *offers*: sets of its rules, or points that it might need. What
each would do on new rows is foreseen from the training rows, less the hits that it owes to luck.

The offers do not depend on the precision that is asked for, and one that gives the label to no row
is never wrong. So asking for more precision gives more, or else leaves the label to a person.
"""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.task import Task
from mlcore.rules.guidance.statements import PromiseMeasure
from mlcore.support.arrays import Flags, Floats, Ints

# Figures that agree to so many decimals differ only by rounding.
DECIMALS = 9


class Offers(NamedTuple):
    """What each offer does on the training rows. All have shape (n_offers,)."""

    hits: Ints
    n_given: Ints
    """The rows that are given the label, of those in which it is known."""
    n_flagged: Ints
    """The same, of all rows."""
    bars: Floats
    """What its luck goes by: the sum of its conditions' bars."""
    copies: Floats
    """How many of the rows that are given the label are as much evidence as one."""


class Outlook(NamedTuple):
    """What each of a label's offers can be expected to do on new rows.

    All arrays have shape (n_offers,).
    """

    precision: Floats
    recall: Floats
    flags: Floats
    """The share of all rows that get the label."""
    shortfalls: dict[PromiseMeasure, Floats]
    """By how much it misses each limit that is set. Where they clash, the earlier one is kept."""
    worth: Floats
    """What is made as high as the limits allow. It is in hits, so that labels can be compared."""


def foresee(task: Task, label: int, offers: Offers) -> Outlook:
    promises, n_positive = task.guide.promises[label], task.n_positive[label]
    hits_of_given = _lasting_hits(offers, offers.n_given)
    hits_of_positive = _lasting_hits(offers, n_positive)
    sure_hits = (hits_of_given - _luck_of_being_taken(task, label, offers)).clip(0)
    precision = sure_hits / np.maximum(offers.n_given, 1)
    recall = hits_of_positive / max(n_positive, 1)
    flags = offers.n_flagged / task.n_rows

    shortfalls: dict[PromiseMeasure, Floats] = {}
    if "flags" in promises:
        shortfalls["flags"] = flags - promises["flags"].value
    if "precision" in promises:
        gaps = np.where(flags > 0, promises["precision"].value - precision, 0)
        # To drown a bad kept rule by giving the label to every row is no way to come near.
        shortfalls["precision"] = np.where((flags == 1) & (gaps.round(DECIMALS) > 0), 1, gaps)
    if "recall" in promises:
        shortfalls["recall"] = promises["recall"].value - recall

    break_even = break_even_precision(task, label)
    if break_even is None:
        f1 = 2 * precision * recall / (precision + recall).clip(np.finfo(float).tiny)
        worth = f1 * n_positive
    else:
        # The luck is small if nearly all given rows are hits, and also if nearly all hits are had.
        worth = np.maximum(hits_of_given, hits_of_positive) - break_even * offers.n_given
    return Outlook(
        precision=precision,
        recall=recall,
        flags=flags,
        shortfalls={name: gaps.clip(0).round(DECIMALS) for name, gaps in shortfalls.items()},
        worth=worth,
    )


def best_offer(outlook: Outlook, is_allowed: Flags | None = None) -> int:
    """Return the offer that is worth most within the limits, or else the nearest to them.

    Of equals, it is the one that flags the fewest rows.
    """
    keys = [*outlook.shortfalls.values(), -outlook.worth.round(DECIMALS), outlook.flags]
    best_first = np.lexsort(keys[::-1])
    if is_allowed is not None:
        best_first = best_first[is_allowed[best_first]]
    return int(best_first[0])


def break_even_precision(task: Task, label: int) -> float | None:
    """Return the precision from which giving a label to more rows pays, or None to go by its F1.

    If a miss costs c false alarms, the cost is c × positives − (1 + c) × (hits − given / (1 + c)).
    With FLAGS and no cost, the room goes to rows that are likelier than most to have the label.
    """
    promises = task.guide.promises[label]
    if "miss_cost" in promises:
        return 1 / (1 + promises["miss_cost"].value)
    if "flags" in promises:
        return min(float(task.frequencies[label]), 0.5)
    return None


def _lasting_hits(offers: Offers, n_rows: chance.NumberOrArray) -> Floats:
    """Return the hits among some rows, without the luck of the offer's conditions."""
    return np.asarray(offers.hits - chance.luck(_variance(offers, n_rows), offers.bars)).clip(0)


def _luck_of_being_taken(task: Task, label: int, offers: Offers) -> Floats:
    """Return the hits that an offer's precision owes to its being the one that is taken.

    A precision jumps about from one narrow offer to the next, so the one that reaches a high target
    is often just the luckiest. A recall only rises as offers broaden, and needs no such charge.
    """
    evidence = chance.evidence(
        offers.hits, offers.n_given, task.n_positive[label], task.n_known[label]
    )
    variance, n_offers = _variance(offers, offers.n_given), len(offers.hits)
    luck = chance.luck_of_choice(variance, n_offers, offers.bars, evidence / offers.copies)
    # No search has shaped the others, such as the label for every row.
    return np.where(offers.bars > 0, luck, 0)


def _variance(offers: Offers, n_rows: chance.NumberOrArray) -> Floats:
    return np.asarray(offers.copies * chance.variance_of_hits(offers.hits, n_rows))
