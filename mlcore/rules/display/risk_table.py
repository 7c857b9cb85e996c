"""A scorecard's table from total points to risk, kept short enough to read."""

from collections.abc import Iterable
from itertools import count

import numpy as np
import pandas as pd

from mlcore.rules.expressions import ALWAYS
from mlcore.rules.rule import Rule
from mlcore.support.arrays import Flags, Floats, Ints

# Nobody adds up more conditions than this by hand.
MOST_CONDITIONS = 20
# Totals whose risk is this near to 0 or 1 are pooled: one more point there changes next to nothing.
_NEARLY_CERTAIN = 0.02
# With the two ends, this many rows fit on half a page. It gives each total its own row on a scale
# of up to 2.5 points for a logit, and each ten totals on the scale of 20.
_MOST_BANDS = 20


def possible_totals(rules: Iterable[Rule]) -> Ints:
    """Return, in rising order, every sum of the points of some rules for one label.

    A rule with no conditions is in every sum. That one rule may exclude another is not considered.
    """
    totals = np.zeros(1, np.int64)
    for rule in rules:
        if_met = totals + round(rule.weights[0])
        totals = if_met if rule.body == ALWAYS else np.union1d(totals, if_met)
    return totals


def tabulate(totals: Ints, risks: Floats, given: Flags) -> pd.DataFrame:
    """Return the table that `RuleSet.risk_table` describes.

    The arrays have shape (n_totals,), from the lowest total up. No row mixes totals that are given
    the label with totals that are not.
    """
    is_low = (risks < _NEARLY_CERTAIN) & ~given
    is_high = (risks > 1 - _NEARLY_CERTAIN) & given
    is_between = ~is_low & ~is_high
    # The two ends are bands too, which sort before and after all the others.
    bands = np.where(is_low, -np.inf, np.inf)
    bands[is_between] = _bands(totals[is_between], given[is_between])
    each_total = pd.DataFrame({"points": totals, "risk": risks, "given": given})
    table = each_total.groupby(bands).agg(
        from_points=("points", "min"),
        to_points=("points", "max"),
        from_risk=("risk", "min"),
        to_risk=("risk", "max"),
        given=("given", "all"),
    )
    titles = map(_title, table.index, table.from_points, table.to_points)
    return table.set_axis(pd.Index(list(titles), name="points"))


def _bands(totals: Ints, given: Flags) -> Ints:
    """Number the narrowest bands of a round width that are few enough, and put each total in one.

    A band begins at the first total that is given the label.
    """
    edge = totals[given][0] if given.any() else 0
    widths = (digit * 10**power for power in count() for digit in (1, 2, 5))
    bandings = ((totals - edge) // width for width in widths)
    return next(bands for bands in bandings if len(np.unique(bands)) <= _MOST_BANDS)


def _title(band: float, lowest: int, highest: int) -> str:
    if lowest == highest:
        title = f"{lowest}"
    elif band == -np.inf:
        title = f"{highest} or less"
    elif band == np.inf:
        title = f"{lowest} or more"
    else:
        title = f"{lowest} to {highest}"
    return title.replace("-", "−")
