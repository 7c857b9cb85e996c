"""What a whole column of lists shows that one cell cannot: its separators, and its options."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from mlcore.data.formats.raw_table import tidy
from mlcore.data.items import bracketed_items, is_bracketed, split_items

USUAL_SEPARATORS = ";|,\n"
OTHER_SEPARATORS = " /+&\t"
"""These stand inside names more often than between them."""

_BIT = re.compile(r"([01])(?:\.0*)?")
_TOGETHER = 3


def spelt_lists(
    words: Sequence[str], separators: Sequence[str] | None = None, known: Collection[str] = ()
) -> list[set[str]]:
    """Return each word's items. The separators are worked out, unless they are given."""
    if separators is None:
        separators = usual_separators(words)
    lists = [[word] for word in words]
    if are_bracketed(words):
        lists = [[word] if word in known else bracketed_items(word) for word in words]
    for mark in separators:
        whole = {item for item in known if "," in item}
        if mark == ",":
            whole |= _options_with_commas([part for parts in lists for part in parts])
        lists = [[i for part in parts for i in split_items(part, mark, whole)] for parts in lists]
    return [{tidy(item) for item in items} - {""} for items in lists]


def are_bracketed(words: Sequence[str]) -> bool:
    return all(is_bracketed(word) or not word for word in words)


def usual_separators(words: Sequence[str]) -> list[str]:
    """The first mark that occurs, and any other that leaves fewer different items."""
    if are_bracketed(words):
        return []
    joined = "".join(words)
    present = [mark for mark in USUAL_SEPARATORS if mark in joined]
    found = present[:1]
    for mark in present[1:]:
        if n_items(words, [*found, mark]) < n_items(words, found):
            found.append(mark)
    return found


def n_items(words: Sequence[str], separators: Sequence[str]) -> int:
    return len(set().union(*spelt_lists(words, separators)))


def bit_vectors(words: Sequence[str]) -> list[str] | None:
    """Return each word's 0s and 1s, if all have equally many: [1, 0, 1], 1 0 1 or 101."""
    vectors = []
    for word in words:
        if re.search(r"[^01.,;|\s\[\]()]", word) or re.fullmatch(r"\d+\.\d*", word):
            return None
        vectors.append("".join(_BIT.findall(word)))
    are_numbers = all(word.isdigit() and word[0] == "1" for word in words)
    if are_numbers or len({*map(len, vectors)}) != 1 or len(vectors[0]) < 2:
        return None
    return vectors


def _options_with_commas(words: Sequence[str]) -> set[str]:
    """A form joins its options with commas, even those that hold one, such as "Yes, often".

    A piece goes on with an option if it only ever follows one piece, and either that piece
    needs it too, or it lacks the capital that every cell starts with.
    """
    rows = [[own for own in split_items(word, ", ", ()) if own] for word in words]
    before, after = defaultdict(set), defaultdict(set)
    pairs = Counter(pair for row in rows for pair in pairwise(["", *row, ""]))
    for first, second in pairs:
        after[first].add(second)
        before[second].add(first)
    has_capitals = not any(start[:1].islower() for start in after[""])
    starts = {start.casefold() for start in after[""]}

    def goes_on(first: str, second: str) -> bool:
        is_bound = len(after[first]) == 1 and pairs[first, second] >= _TOGETHER
        is_small = has_capitals and second.split(" ")[0].islower()
        is_own = len(before[second]) > 1 or second.casefold() in starts
        return bool(first) and not is_own and (is_bound or is_small)

    options = set()
    for row in rows:
        for is_joined, run in groupby(pairwise(row), lambda pair: goes_on(*pair)):
            if is_joined:
                links = list(run)
                options.add(", ".join([links[0][0], *(second for _, second in links)]))
    return options
