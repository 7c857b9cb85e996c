"""Which category a value is. Exported modules hold copies of these, so they stand alone."""

from collections.abc import Collection
from contextlib import suppress
from numbers import Real


def category_name(value: object) -> str:
    # One gap turns a column of whole numbers into floats, and 1.0 is still the category 1.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def spellings(value: object, known: Collection[str]) -> list[str]:
    """Return the categories that a reader may have turned into a number or a truth value."""
    found = []
    is_truth = str(value) in ("True", "False") and not isinstance(value, str)
    for word in known if is_truth or isinstance(value, Real) else ():
        if is_truth:
            found += [word] * (word.lower() == str(value).lower())
        else:
            with suppress(ValueError):
                number = int(word) if word.isdecimal() else float(word)
                found += [word] * bool(number == value and "_" not in word)
    return found


def category_of(value: object, known: Collection[str]) -> str:
    """False is the category FALSE, and 1234 is 01234."""
    first, *others = spellings(value, known) or [category_name(value)]
    if others:
        raise ValueError(f"{value} may be {first!r} or {others[0]!r}. Read the column as text.")
    return first
