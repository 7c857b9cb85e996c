"""The lessons' world: plots with some sun and some water, and the plants that grow on them."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore.rules.expressions import And, Condition, Expression, Or

PLANTS = BLUEBELL, SUNFLOWER, MINT, ROSE = "bluebell", "sunflower", "mint", "rose"
SIDE = 10
"""Sun and water both run from 0 to this."""
SEEDS = (1, 2, 3, 4, 5)
"""Few enough for tests to check a lesson's claims on each."""


class Box(NamedTuple):
    """A rectangle on the map, which has sun across and water upwards."""

    left: float = 0
    right: float = SIDE
    bottom: float = 0
    top: float = SIDE

    def holds(self, X: pd.DataFrame) -> pd.Series:
        across = X["sun"].between(self.left, self.right, "right")
        return across & X["water"].between(self.bottom, self.top, "right")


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
    return pd.DataFrame(
        {plant: np.any([box.holds(X) for box in bed], axis=0) for plant, bed in beds.items()}
    )


def boxes(body: Expression) -> list[Box]:
    """Return rectangles that together are the region of a rule with quantile thresholds."""
    if isinstance(body, Condition):
        if body.operator == "is known":
            return [Box()]
        sides = ("left", "right") if body.column == "sun" else ("bottom", "top")
        edge: dict[str, Any] = {sides[(">", "≤").index(body.operator)]: body.value}
        return [Box(**edge)]
    if isinstance(body, Or):
        return [box for term in body.terms for box in boxes(term)]
    assert isinstance(body, And)
    overlaps = (zip(Box(), *parts, strict=True) for parts in product(*map(boxes, body.terms)))
    found = (Box(max(left), min(right), max(low), min(top)) for left, right, low, top in overlaps)
    return [box for box in found if box.left < box.right and box.bottom < box.top]
