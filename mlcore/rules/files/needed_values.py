"""Which of a column's values a trimmed model must keep, so that it reads every cell as before."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from mlcore.data.items import items_of, split_items
from mlcore.data.kinds.gaps import GAP_WORDS, is_no_answer
from mlcore.data.reading.match_model import spelling_key
from mlcore.data.spelling import tidy
from mlcore.rules.codegen.python.cells import NAN_TO_PANDAS
from mlcore.rules.codegen.sql.cells import BLANKS, BOOLEANS


def needed_categories(categories: tuple[str, ...], named: set[str]) -> set[str]:
    """Return the named categories, and those that would be taken for one of them, or for a gap.

    A file's `Red` is read as `red`, and the number 7 as `007`, unless the model knows both.
    """
    keys = {key for category in named for key in _likenesses(category)}
    return {
        category
        for category in categories
        if not keys.isdisjoint(_likenesses(category))
        or tidy(category).lower() in GAP_WORDS
        or tidy(category) in (*BLANKS, *NAN_TO_PANDAS)
    }


def _likenesses(category: str) -> Iterator[str | float]:
    """Yield what a category may be matched by: in a file, in a DataFrame and in a database."""
    yield spelling_key(category)
    yield spelling_key(tidy(category))
    with suppress(ValueError):
        yield float(category)
    yield from (number for number, words in BOOLEANS.items() if category.lower() in words)


def needed_items(items: tuple[str, ...], named: set[str]) -> set[str]:
    """Return the named items, and those that decide whether a cell has one of them, or is a gap.

    A known item is never split, so a cell `Smith, Jo` has `Jo` only if that whole is unknown.
    """
    needed = named | {item for item in items if is_no_answer(item)}
    # A compound item would be read as several, or as none, if it were not known.
    compound = [item for item in items if items_of(item, ()) != {item}]
    for item in compound:
        parts = items_of(item, ()) | items_of(item, named - {item})
        if not parts or parts & named:
            needed.add(item)
    return _with_overlapping(needed, compound)


def _with_overlapping(needed: set[str], compound: list[str]) -> set[str]:
    """Add the compound items that can overlap a needed one in a cell, and those that overlap them.

    `a, b` and `b, c` overlap in the cell `a, b, c`. The first then wins, and hides the other.
    """
    pieces_of = {item: [*map(tidy, split_items(item, ",", ()))] for item in compound}
    items_with_piece = defaultdict(list)
    for item, pieces in pieces_of.items():
        for piece in pieces:
            items_with_piece[piece].append(item)
    needed = set(needed)
    waiting = [item for item in compound if item in needed]
    while waiting:
        pieces = pieces_of[waiting.pop()]
        sharing_a_piece = {item for piece in pieces for item in items_with_piece[piece]}
        for other in sharing_a_piece - needed:
            if _runs_into(pieces, pieces_of[other]) or _runs_into(pieces_of[other], pieces):
                needed.add(other)
                waiting.append(other)
    return needed


def _runs_into(first: list[str], second: list[str]) -> bool:
    """Whether `second` can start at one of the pieces of `first`."""
    return any(
        first[start : start + len(second)] == second[: len(first) - start]
        for start in range(len(first))
    )
