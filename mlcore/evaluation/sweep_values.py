"""Which parameters can be swept, and over which values: those suggested, and those typed."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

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
_RATES = (0.0, 0.25, 0.5, 0.75, 1.0)
_WITH_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def sweepable(settings: Settings, n_labels: int) -> list[str]:
    """Return the parameters that apply beside the other settings."""
    left_out = _NEVER_SWEPT | settings.idle
    if len(settings.votings) == 1:
        left_out.add("voting")
    if settings.voting == "weighted":
        left_out.add("final_selection")
    if settings.generations == 0:
        left_out |= _BREEDING
    if n_labels == 1:
        left_out.add("consequents")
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
    factors: tuple[float, ...] = (1 / 4, 1 / 2, 1, 2, 4)
    if name == "max_conditions" and current is None:  # Few models come near the usual budget.
        factors = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 2)
    elif current is not None and current < 4:
        factors = (1 / 4, 1, 2, 4, 8)
    values = [scaled(settings, name, n_labels, factor) for factor in factors]
    return with_current(settings, name, n_labels, values)


def scaled(settings: Settings, name: str, n_labels: int, factor: float) -> int:
    """Return a multiple of a whole-number parameter, or if unset, of what it usually amounts to."""
    amounts = {
        "max_conditions": settings.budget(n_labels),
        "generations": settings.expected_generations,
    }
    amount = amounts.get(name, getattr(settings, name))
    limits = PARAMETERS[name].limits
    assert limits is not None
    low, high = limits
    return int(min(max(round(max(amount, 1) * factor), low), high))


def with_current(settings: Settings, name: str, n_labels: int, values: Iterable[Any]) -> list[Any]:
    """Add a parameter's current value, which the others are held against, and put them in order."""
    has_budget = name == "max_conditions" and settings.selects_rules
    unset = usual_budget(n_labels) if has_budget else math.inf
    return sorted(
        {*values, getattr(settings, name)}, key=lambda value: unset if value is None else value
    )


def typed_values(values: Iterable[Any]) -> str:
    """Write numbers as `parse_values` reads them."""
    return ", ".join(UNSET if value is None else str(value) for value in values)


def parse_values(name: str, text: str) -> list[Any]:
    """Read a typed list of numbers, with commas, semicolons or spaces between them."""
    parameter = PARAMETERS[name]
    if not (words := _words(parameter.title, text)):
        raise DataError(f"Type some values of {parameter.title}, with commas between them.")
    can_be_unset = parameter.default is None
    return [
        None if can_be_unset and word.lower() == UNSET else parameter.parse(parameter.title, word)
        for word in words
    ]


def _words(title: str, text: str) -> list[str]:
    """Split a list into its values. A comma without a space may part two, or mark thousands."""
    chunks = [chunk.strip(",") for chunk in re.split(r"[\s;]+", text) if chunk.strip(",")]
    with_commas = [chunk for chunk in chunks if "," in chunk]
    if not with_commas:
        return chunks

    readings = []
    apart = [word for chunk in chunks for word in chunk.split(",") if word]
    if ";" not in text and not re.search(r",0\d", text):
        readings.append(apart)
    if all(map(_WITH_THOUSANDS.fullmatch, with_commas)):
        readings.append([chunk.replace(",", "") for chunk in chunks])
    if len(readings) == 2:  # People list values in order: "50,100, 200", but "10, 1,500".
        readings = [apart] if len(chunks) == 1 else list(filter(_is_rising, readings))
    if len(readings) != 1:
        raise DataError(
            f"{title}: {quoted(with_commas[0])} could be one value or several. Put a comma and a "
            "space between values, write thousands without a comma, and decimals with a point."
        )
    return readings[0]


def _is_rising(words: list[str]) -> bool:
    numbers = [float(word) for word in words if word.isdecimal()]
    return all(first < second for first, second in pairwise(numbers))
