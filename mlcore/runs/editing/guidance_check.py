"""Reading guidance against a data set before any run is begun."""

from weakref import WeakKeyDictionary

import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.outcomes import Outcome, outcome_of
from mlcore.evolution.guide import guidance_for
from mlcore.evolution.settings import Settings
from mlcore.rules.guidance import Guidance

_outlines = WeakKeyDictionary[Dataset, tuple[tuple[Column, ...], tuple[str, ...], Outcome]]()


def checked_guidance(settings: Settings, data: Dataset) -> Guidance:
    if not settings.guidance:
        return Guidance()
    if data not in _outlines:
        labels, Y = tuple(data.Y.columns), data.Y.to_numpy()[data.annotated]
        outcome = outcome_of(labels, Y == 1, pd.notna(Y))
        # Only a list's items are found in the rows. Categories are in a column's type.
        has_lists = any(map(pd.api.types.is_object_dtype, data.X.dtypes))
        _outlines[data] = (
            encode_features(data.X[: None if has_lists else 1]).columns,
            labels,
            outcome,
        )
    return guidance_for(settings, *_outlines[data])
