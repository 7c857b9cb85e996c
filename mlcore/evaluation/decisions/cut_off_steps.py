"""The cut-offs that are worth offering.

A model has only so many different probabilities, so a whole range of cut-offs gives the same
answers. Each such range is one *step*, and goes by its highest cut-off.
"""

import math

import pandas as pd

from mlcore.evaluation.decisions import cut_offs
from mlcore.evaluation.inspection import Inspection


def steps(tried: Inspection) -> list[float]:
    """Return the steps, from the lowest up."""
    return sorted(set(_step_by_cut_off(tried).tolist()))


def current_step(tried: Inspection) -> float:
    """Return the step of the model's cut-off, or else the one that is most like its decision."""
    return float(_step_by_cut_off(tried).loc[cut_offs.nearest(tried)])


def cheaper_step(tried: Inspection, miss_cost: float) -> float | None:
    """Return the step that costs least on training rows, or None if the model costs no more."""
    cheapest = cut_offs.cheapest(tried, miss_cost)
    least_cost = cut_offs.costs(tried, "train", miss_cost).loc[cheapest]
    cost_now = tried.counts("train").cost(miss_cost)
    if cost_now < least_cost or math.isclose(cost_now, least_cost):
        return None
    return float(_step_by_cut_off(tried).loc[cheapest])


def _step_by_cut_off(tried: Inspection) -> pd.Series:
    # A higher cut-off only takes labels away, so two that give as many give the same ones.
    n_given = [cut_offs.curve(tried, part).given for part in tried.parts]
    return n_given[0].index.to_series().groupby(n_given).transform("max")
