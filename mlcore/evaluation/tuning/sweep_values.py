"""Which parameters can be swept, and over which values: those suggested, and those typed."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pandas.api.types import is_numeric_dtype

from mlcore.data.dataset import Dataset
from mlcore.evolution.settings import OPERATORS, PARAMETERS, Settings, usual_budget
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted

UNSET = "automatic"
"""How None is typed."""

# Scores under different objectives cannot be compared, guidance has no range of values, and
# another genome or kind of population is another learner.
_NEVER_SWEPT = {"objective", "guidance", "genome", "populations"}
_BREEDING = {"tournament_size"} | {
    name for name, parameter in PARAMETERS.items() if parameter.group == OPERATORS
}
# The values that are suggested for a rate, and the multiples of a whole number's current value.
_RATES = (0.0, 0.25, 0.5, 0.75, 1.0)
_FACTORS = (1 / 4, 1 / 2, 1, 2, 4)
# Under 4, a quarter and a half round to much the same value.
_SMALL_VALUE = 4
_FACTORS_OF_SMALL_VALUE = (1 / 4, 1, 2, 4, 8)
# Few models come near the usual budget of conditions, so only far smaller ones show an effect.
_FACTORS_OF_USUAL_BUDGET = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 2)

_WITH_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
# Such as 1,500. Nobody sweeps to 50,100, so that is two values.
_ONE_OR_TWO_VALUES = re.compile(r"[1-9],\d{3}")


def sweepable(settings: Settings, data: Dataset) -> list[str]:
    """Return the parameters that apply to some data, beside the other settings."""
    left_out = _NEVER_SWEPT | settings.idle
    if len(settings.votings) == 1:
        left_out.add("voting")
    if replace(settings, final_selection=False).selects_rules:  # Its voting always selects.
        left_out.add("final_selection")
    if settings.generations == 0:
        left_out |= _BREEDING
    if data.Y.shape[1] == 1:
        left_out |= {"consequents", "contains_consequents"}
    if sum(map(is_numeric_dtype, data.X.dtypes)) < 2:  # A law joins two columns of numbers.
        left_out.add("laws")
    return [name for name in PARAMETERS if name not in left_out]


def values_around(settings: Settings, name: str, n_labels: int) -> list[Any]:
    """Suggest the values to sweep a parameter over. The current one is among them."""
    parameter, current = PARAMETERS[name], getattr(settings, name)
    if name == "voting":
        return list(settings.votings)
    if parameter.limits is None:
        return list(parameter.choices or (False, True))
    if parameter.type is float:
        return with_current(settings, name, n_labels, _RATES)
    if name == "max_conditions" and current is None:
        factors = _FACTORS_OF_USUAL_BUDGET
    elif current is not None and current < _SMALL_VALUE:
        factors = _FACTORS_OF_SMALL_VALUE
    else:
        factors = _FACTORS
    values = [scaled(settings, name, n_labels, factor) for factor in factors]
    return with_current(settings, name, n_labels, values)


def scaled(settings: Settings, name: str, n_labels: int, factor: float) -> int:
    """Return a multiple of a whole-number parameter, or if unset, of what it usually amounts to."""
    if name == "max_conditions":
        amount = settings.budget(n_labels)
    elif name == "generations":
        amount = settings.expected_generations
    else:
        amount = getattr(settings, name)
    multiple = round(max(amount, 1) * factor)
    limits = PARAMETERS[name].limits
    assert limits is not None
    low, high = limits
    return int(min(max(multiple, low), high))


def with_current(settings: Settings, name: str, n_labels: int, values: Iterable[Any]) -> list[Any]:
    """Add a parameter's current value, which the others are held against, and put them in order."""
    has_budget = name == "max_conditions" and settings.selects_rules
    amount_of_none = usual_budget(n_labels) if has_budget else math.inf
    distinct = {*values, getattr(settings, name)}
    return sorted(distinct, key=lambda value: amount_of_none if value is None else value)


def typed_values(values: Iterable[Any]) -> str:
    """Write numbers as `parse_values` reads them."""
    return ", ".join(UNSET if value is None else str(value) for value in values)


def parse_values(name: str, text: str) -> list[Any]:
    """Read a typed list of numbers, with commas, semicolons or spaces between them."""
    parameter = PARAMETERS[name]
    words = _words(parameter.title, text)
    if not words:
        raise DataError(f"Type some values of {parameter.title}, with commas between them.")
    can_be_unset = parameter.default is None
    return [
        None if can_be_unset and word.lower() == UNSET else parameter.parse(parameter.title, word)
        for word in words
    ]


def _words(title: str, text: str) -> list[str]:
    """Split a list into its values. A comma without a space may part two, or be inside one."""
    words = []
    for chunk in (part.strip(",") for part in re.split(r"[\s;]+", text)):
        # No value begins with 0 and goes on, and whoever uses semicolons needs no commas.
        is_one_value = "," in chunk and (";" in text or re.search(r",0\d", chunk))
        if is_one_value and _WITH_THOUSANDS.fullmatch(chunk):
            words.append(chunk.replace(",", ""))
        elif is_one_value or _ONE_OR_TWO_VALUES.fullmatch(chunk):
            raise DataError(
                f"{title}: {quoted(chunk)} could be one value or several. Put a comma and a space "
                "between values, write thousands without a comma, and decimals with a point."
            )
        else:
            words += filter(None, chunk.split(","))
    return words
