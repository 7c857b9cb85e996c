"""The lessons' world: plots with some sun and some water, and the plants that grow on them."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore.rules.expressions import And, Condition, Expression, Or

BLUEBELL = "bluebell"
SUNFLOWER = "sunflower"
MINT = "mint"
ROSE = "rose"
PLANTS = (BLUEBELL, SUNFLOWER, MINT, ROSE)
SIDE = 10
"""Sun and water both run from 0 to this."""
SEEDS = (1, 2, 3, 4, 5)
"""Few enough for tests to check a lesson's claims on each."""

# The edge of a box that each kind of condition sets.
_EDGES = {
    ("sun", ">"): "left",
    ("sun", "≤"): "right",
    ("water", ">"): "bottom",
    ("water", "≤"): "top",
}


class Box(NamedTuple):
    """A rectangle on the map, which has sun across and water upwards."""

    left: float = 0
    right: float = SIDE
    bottom: float = 0
    top: float = SIDE

    def holds(self, X: pd.DataFrame) -> pd.Series:
        """Mark the plots that are inside. As with > and ≤, only the upper edges belong to it."""
        has_sun = X["sun"].between(self.left, self.right, inclusive="right")
        has_water = X["water"].between(self.bottom, self.top, inclusive="right")
        return has_sun & has_water


Beds = Mapping[str, Sequence[Box]]
"""Where each plant grows."""


def tiles(across: int = SIDE) -> pd.DataFrame:
    """Return a plot at the centre of each square of a grid, row by row from the driest."""
    centres = (np.arange(across) + 0.5) * SIDE / across
    return pd.DataFrame({"sun": np.tile(centres, across), "water": centres.repeat(across)})


def scattered(across: int, random: np.random.RandomState) -> pd.DataFrame:
    """Return a plot somewhere in each square of a grid, so that no part of the map is bare."""
    return tiles(across) + random.uniform(-0.5, 0.5, (across**2, 2)) * SIDE / across


def grown(X: pd.DataFrame, beds: Beds) -> pd.DataFrame:
    """Return a column for each plant, which marks the plots that are in one of its boxes."""
    return pd.DataFrame(
        {plant: np.any([box.holds(X) for box in bed], axis=0) for plant, bed in beds.items()}
    )


def boxes(body: Expression) -> list[Box]:
    """Return rectangles that together are the region of a rule with quantile thresholds."""
    if isinstance(body, Condition):
        return [_box_of(body)]
    if isinstance(body, Or):
        return [box for term in body.terms for box in boxes(term)]
    assert isinstance(body, And)
    overlaps = [_overlap(one_of_each) for one_of_each in product(*map(boxes, body.terms))]
    return [box for box in overlaps if box.left < box.right and box.bottom < box.top]


def _box_of(condition: Condition) -> Box:
    if condition.operator == "is known":
        return Box()
    edge: dict[str, Any] = {_EDGES[condition.column, condition.operator]: condition.value}
    return Box(**edge)


def _overlap(parts: Sequence[Box]) -> Box:
    """Return what some boxes share of the map. If that is nothing, its edges are crossed."""
    parts = [Box(), *parts]
    return Box(
        left=max(box.left for box in parts),
        right=min(box.right for box in parts),
        bottom=max(box.bottom for box in parts),
        top=min(box.top for box in parts),
    )
