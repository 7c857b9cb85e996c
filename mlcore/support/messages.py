"""Quoting, listing and suggesting users' words in messages."""

from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches

# Enough of a cell to find it by, and short enough for a message to stay on a line or two.
_LONGEST_VALUE = 60
# A survey's questions may differ only in their last words. Past this, a heading is a misread file.
_LONGEST_NAME = 500
MOST_SHOWN = 6
# The share of their letters that two names have in common, in order. It is difflib's default.
_USUAL_LIKENESS = 0.6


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


def like_name(typed: str, names: Iterable[str], likeness: float = _USUAL_LIKENESS) -> str | None:
    """Return the name of which `typed` may be a misspelling, if there is one. Case is ignored."""
    by_folded = {name.casefold(): name for name in names}
    nearest = get_close_matches(typed.casefold(), by_folded, n=1, cutoff=likeness)
    return by_folded[nearest[0]] if nearest else None


def suggestion(typed: str, names: Collection[str], written: Callable[[str], str] = quoted) -> str:
    """Return a sentence for a name that is not among `names`: a like one, or else what there is.

    `written` prints a name as the user would have to type it.
    """
    if (meant := like_name(typed, names)) is not None:
        return f"Did you mean {written(meant)}?"
    if len(names) == 0:
        return "There are none to choose from."
    return f"Choose from {some([written(name) for name in names])}."
