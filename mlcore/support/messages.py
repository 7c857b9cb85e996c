"""Quoting and listing users' words in messages."""

from collections.abc import Iterable, Sequence

# Enough of a cell to find it by, and short enough for a message to stay on a line or two.
_LONGEST_VALUE = 60
# A survey's questions may differ only in their last words. Past this, a heading is a misread file.
_LONGEST_NAME = 500
MOST_SHOWN = 6


def quoted(value: str, longest: int = _LONGEST_VALUE) -> str:
    """Quote a value. A long one loses its middle, since a survey's names differ at their ends."""
    if len(value) <= longest:
        return repr(value)
    n_last = (longest - 3) // 2
    return repr(f"{value[: longest - 3 - n_last]}...{value[-n_last:]}")


def in_full(*names: str) -> str:
    """List columns' names, whole and all of them, so that they can be copied into an option."""
    return ", ".join(quoted(name, _LONGEST_NAME) for name in names)


def some(items: Sequence[str], shown: int = MOST_SHOWN) -> str:
    rest = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + rest


def named(names: Iterable[str], shown: int = MOST_SHOWN) -> str:
    return some([quoted(name) for name in names], shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
