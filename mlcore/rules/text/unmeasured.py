"""Rules that were read from text. They give labels, but nobody has measured how often rightly."""

import re
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.frames import as_pandas
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Flags, Floats
from mlcore.support.errors import DataError

NO_PROBABILITIES = (
    "These rules were read from text, so they have no measured probabilities. To get some, open "
    "them on the Rules page with labelled data, and download the model."
)


class UnmeasuredRules(RuleSet):
    """A rule set with no probabilities, until `measuring.py` tries it on labelled rows.

    Its baselines, and any weights that are not points, are stand-ins that only serve the decision.
    """

    def probabilities(self, totals: Floats) -> Floats:
        """They are unknown, which is NaN."""
        return np.full(totals.shape, np.nan)

    def predict_proba(self, X: Any) -> Floats:
        raise DataError(NO_PROBABILITIES)

    def decide(self, totals: Floats) -> Flags:
        """GFM needs probabilities, so it goes by the odds that the points state."""
        if self.decision.by == "gfm":
            return as_plain_rule_set(self).decide(totals)
        return super().decide(totals)

    def fires(self, X: Any) -> Flags:
        """A text does not tell where its columns stand in an array, unless they are x0, x1, …"""
        table = as_pandas(X)
        if isinstance(table, CoverCache):
            return super().fires(table)
        shape = table.shape if hasattr(table, "shape") else np.array(table, object).shape
        has_names = isinstance(table, pd.DataFrame) and list(table) != list(range(shape[1]))
        is_table = len(shape) == 2  # Anything else is refused as it is for any model.
        if has_names or not is_table or shape[1] == len(self.columns) == 1:
            return super().fires(table)
        if not all(re.fullmatch(r"x\d+", column.name) for column in self.columns):
            raise DataError("Rules from a text file find their columns by name. Pass a DataFrame.")
        by_place = {f"x{place}": Column(f"x{place}", "number") for place in range(shape[1])}
        by_place |= self.columns_by_name
        return super().fires(CoverCache(table, list(by_place.values())))


def is_measured(rules: RuleSet) -> bool:
    return not isinstance(rules, UnmeasuredRules)


def as_plain_rule_set(rules: RuleSet) -> RuleSet:
    """Return the same rules, with their weights and baselines taken at face value."""
    return RuleSet(**{field.name: getattr(rules, field.name) for field in fields(rules)})
