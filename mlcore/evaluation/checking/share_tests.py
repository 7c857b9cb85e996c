"""Whether two shares differ by more than chance, when many pairs are compared at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import rel_entr

from mlcore.metrics.uncertainty import ALPHA, Share
from mlcore.support.arrays import Floats
from mlcore.support.fisher import p_of_fall

# Keeps a root's bracket off 0, where the divergence is infinite.
_TINY = 1e-12


class TryCounts(NamedTuple):
    """Whole counts of independent tries, for a test of whether a share has fallen."""

    hits_then: int
    tries_then: int
    hits_now: int
    tries_now: int

    @classmethod
    def of(cls, then: Share, now: Share, luck: float = 0.0) -> "TryCounts":
        """Count two shares for what they are worth, with `luck` nats taken off the first.

        Both get the larger of their design effects. If the rows are alike those are the same, and
        one side may hide its own: it may have no miss among its heavy rows, or name no groups.
        """
        if not (then.worth and now.worth and then.tries and now.tries):
            return cls(hits_then=0, tries_then=0, hits_now=0, tries_now=0)
        design_effect = max(then.tries / then.worth, now.tries / now.worth)
        tries_then = round(then.tries / design_effect)
        tries_now = round(now.tries / design_effect)
        share_then = without_luck(then.value, then.worth, luck)
        return cls(
            hits_then=round(share_then * tries_then),
            tries_then=tries_then,
            hits_now=round(now.value * tries_now),
            tries_now=tries_now,
        )

    def fallen_by(self, fall: float) -> "TryCounts":
        """Return the counts in which the share has fallen by so much Cohen's h, at most to 0."""
        share = shifted(self.hits_then / max(1, self.tries_then), -fall)
        return self._replace(hits_now=round(share * self.tries_now))

    @property
    def most_extreme(self) -> "TryCounts":
        """The counts with the same totals in which the share has fallen furthest."""
        all_hits = self.hits_then + self.hits_now
        hits_then = min(all_hits, self.tries_then)
        return self._replace(hits_then=hits_then, hits_now=all_hits - hits_then)

    @property
    def fall(self) -> float:
        """How far the share has fallen, as Cohen's h."""
        if not (self.tries_then and self.tries_now):
            return 0.0
        return angle(self.hits_then / self.tries_then) - angle(self.hits_now / self.tries_now)


def angle(share: float) -> float:
    """Put a share on the scale of Cohen's h, where a step is as hard to see near 0 as near ½."""
    return 2 * math.asin(math.sqrt(share))


def shifted(share: float, step: float) -> float:
    """Move a share along that scale, at most to 0 or 1."""
    moved = min(max(angle(share) + step, 0), math.pi)
    return math.sin(moved / 2) ** 2


def without_luck(share: float, tries: float, luck: float) -> float:
    """Return the lowest true share of which the best of exp(`luck`) tries might show this one.

    That is where tries × KL(share ‖ true share) = luck: Chernoff's bound, with Bonferroni's.
    """
    if not luck:
        return share

    def excess(true_share: float) -> float:
        divergence = rel_entr(share, true_share) + rel_entr(1 - share, 1 - true_share)
        return float(tries * divergence - luck)

    if share <= _TINY or excess(_TINY) <= 0:  # Luck could explain all of it.
        return 0.0
    return float(brentq(excess, _TINY, share))


def p_values(tables: Sequence[TryCounts]) -> Floats:
    """Return the chance of so few hits now, by Fisher's exact test. Shape (n_tables,)."""
    hits_then, tries_then, hits_now, tries_now = np.array(tables, np.int64).reshape(-1, 4).T
    return p_of_fall(hits_then, tries_then, hits_now, tries_now)


def shared_level(tables: Sequence[TryCounts]) -> float:
    """Return the p-value at which each test may fail, so that together they keep to `ALPHA`.

    It is Bonferroni's, except that a test whose counts are too small ever to reach the level takes
    no part of it (Tarone, 1990). So hundreds of rare labels do not blunt the other tests.
    """
    least_possible = np.sort(p_values([table.most_extreme for table in tables]))
    n_parts = np.arange(1, len(tables) + 2)
    levels = ALPHA / n_parts
    n_able_to_fail = least_possible.searchsorted(levels, side="right")
    # The highest level at which there is a part for each test that could fail.
    return float(levels[np.argmax(n_able_to_fail <= n_parts)])
