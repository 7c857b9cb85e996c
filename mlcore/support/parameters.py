"""Declaring a learner's parameter once, for validation, typed text, widgets and the docs."""

import math
from contextlib import suppress
from dataclasses import field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from mlcore.support.errors import DataError
from mlcore.support.messages import quoted

MODEL, SEARCH = "Model", "Search"
"""The groups of parameters that any learner may have."""

ABOVE_ZERO, NOT_ZERO = (0, math.inf), (-math.inf, math.inf)
"""Limits that leave out 0 and infinity. All others include their ends."""
_OPEN = {ABOVE_ZERO: "above 0", NOT_ZERO: "other than 0"}

_SWITCH = {"true": True, "yes": True, "on": True, "1": True}
_SWITCH |= {"false": False, "no": False, "off": False, "0": False}


class Parameter(NamedTuple):
    group: str
    title: str
    help: str
    default: Any
    type: type
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()

    @property
    def is_text(self) -> bool:
        return self.type is str and not self.choices

    @property
    def allowed(self) -> str:
        """Say in words which values it takes."""
        if self.is_text:
            return "text, or None"
        if self.limits is None:
            return " or ".join(map(repr, self.choices or (True, False)))
        number = "a whole number" if self.type is int else "a number"
        span = _OPEN.get(self.limits) or f"from {self.limits[0]:,} to {self.limits[1]:,}"
        return f"{number} {span}" + ", or None" * (self.default is None)

    def accepts(self, value: Any) -> bool:
        """As in Python, True and False are 1 and 0."""
        if value is None:
            return self.default is None
        if self.is_text:
            return isinstance(value, str)
        if self.limits is None:
            is_single = isinstance(value, str | Real | np.bool_)
            return is_single and value in (self.choices or (True, False))
        low, high = self.limits
        is_number = isinstance(value, Integral if self.type is int else Real)
        left_out = (0, low, high) if self.limits in _OPEN else ()
        return is_number and low <= value <= high and value not in left_out

    def check(self, name: str, value: Any) -> Any:
        """Return a value as plain Python. An error calls the parameter `name`."""
        if not self.accepts(value):
            raise ValueError(f"{name} must be {self.allowed}, not {value!r}.")
        return None if value is None else self.type(value)

    def parse(self, name: str, text: str) -> Any:
        """Read a value as people type it. An error calls the parameter `name`."""
        value: Any = None if text.lower() == "none" else text
        with suppress(ValueError, KeyError):
            value = value and (_SWITCH[text.lower()] if self.type is bool else self.type(text))
        if not self.accepts(value):
            raise DataError(f"{name} must be {self.allowed}, not {quoted(text)}.")
        return value


def declare(group: str, title: str, purpose: str, default: Any, allowed: Any = None) -> Any:
    """Return a dataclass's field. `allowed` is `str`, a text's choices, or a number's limits."""
    if allowed is str:
        parameter = Parameter(group, title, purpose, default, str)
    elif isinstance(default, str):
        parameter = Parameter(group, title, purpose, default, str, choices=allowed)
    else:
        kind = type(allowed[0] if default is None else default)
        parameter = Parameter(group, title, purpose, default, kind, limits=allowed)
    return field(default=default, metadata={"parameter": parameter})


def declared(owner: Any) -> dict[str, Parameter]:
    """Return the parameters of a dataclass, or of one of its instances."""
    return {f.name: f.metadata["parameter"] for f in fields(owner) if "parameter" in f.metadata}


def checked_values(owner: Any) -> dict[str, Any]:
    """Return the parameters' values as plain Python, or say which is not allowed."""
    return {
        name: parameter.check(name, getattr(owner, name))
        for name, parameter in declared(owner).items()
    }
