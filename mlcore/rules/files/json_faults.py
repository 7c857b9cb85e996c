"""Saying what is wrong with a model's JSON in our own words, and never in Python's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mlcore.rules.rule import MOST_NUMBER
from mlcore.support.limits import MAX_DEPTH

TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


class JsonFaultError(ValueError):
    """Its message is a phrase that can be shown to a user."""


def require(fact: bool, fault: str) -> None:
    if not fact:
        raise JsonFaultError(fault)


@contextmanager
def reading(part: str) -> Iterator[None]:
    """Blame a part of the file for whatever a missing field, or one of a wrong type, raises."""
    try:
        yield
    except JsonFaultError:
        raise
    except RecursionError:
        raise JsonFaultError(TOO_DEEP) from None
    except (ValueError, LookupError, TypeError, ArithmeticError, AttributeError) as error:
        raise JsonFaultError(f"something in {part} is missing, or is of the wrong kind") from error


def read_rule_number(value: Any) -> int:
    require(type(value) is int and 0 <= value <= MOST_NUMBER, "a rule's number is out of range")
    return value


def names_in(entry: Any) -> tuple[str, ...]:
    """Read a list of distinct names."""
    if not isinstance(entry, list | tuple) or not all(isinstance(name, str) for name in entry):
        raise TypeError("These are no names.")
    require(len(set(entry)) == len(entry), "a list has one name twice")
    return tuple(entry)
