"""A multi-label data set in memory."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels, row by row, with what was noticed while reading them.

    A column of `X` is numeric (sparse with fill value 0 where the data is mostly zeros),
    categorical with text categories, or a date. `Y` holds 0 and 1, and NaN for an unknown label.
    """

    name: str
    X: pd.DataFrame
    Y: pd.DataFrame
    notices: list[str] = field(default_factory=list)
    given_test: NDArray[np.bool_] | None = None
    """Marks the rows that came from a separate test file."""

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Marks the rows whose labels are all known: only these are trained on and scored."""
        return self.Y.notna().to_numpy().all(axis=1)
