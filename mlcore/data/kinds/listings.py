"""What a whole column of lists shows that one cell cannot: its separators, and its options."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from mlcore.data.items import bracketed_items, is_bracketed, split_items
from mlcore.data.spelling import tidy

USUAL_SEPARATORS = ";|,\n"
"""These stand between names more often than inside them, so one cell with one is evidence."""

_BIT = re.compile(r"([01])(?:\.0*)?")
_QUOTED_INSIDE = re.compile(r"""[\[{]\s*['"{]|c\(["]""")
_MARKUP = re.compile(r"</?[a-z][^<>]{0,200}>|&#?\w{1,10};", re.IGNORECASE)
# Two pieces that follow each other fewer times than this may do so by chance.
_TOGETHER = 3


def spelt_lists(
    words: Sequence[str], separators: Sequence[str] | None = None, known: Collection[str] = ()
) -> list[set[str]]:
    """Return each word's items. The separators are worked out, unless they are given."""
    if separators is None:
        separators = usual_separators(words)
    all_bracketed = are_bracketed(words)
    lists = [
        bracketed_items(word)
        if word not in known and (all_bracketed or is_packed(word))
        else [word]
        for word in words
    ]
    for mark in separators:
        whole = {item for item in known if "," in item}
        if mark == ",":
            whole |= _options_with_commas([part for parts in lists for part in parts])
        lists = [[i for part in parts for i in split_items(part, mark, whole)] for parts in lists]
    return [{tidy(item) for item in items} - {""} for items in lists]


def are_bracketed(words: Sequence[str]) -> bool:
    return all(is_bracketed(word) or not word for word in words)


def is_packed(word: str) -> bool:
    """Whether a cell is a list or an object that a program wrote, even among bare words."""
    return word in ("[]", "character(0)") or (
        bool(_QUOTED_INSIDE.match(word)) and is_bracketed(word)
    )


def bare_words(words: Sequence[str]) -> list[str]:
    """Return the cells that may hold a separator. One that a list has as an item holds none."""
    if are_bracketed(words):
        return []
    items = {item for word in filter(is_packed, words) for item in bracketed_items(word)}
    return [word for word in words if not is_packed(word) and word not in items]


def first_mark(words: Sequence[str]) -> str | None:
    """Return the likeliest of ; | and , that occurs. That of HTML's &amp; does not count."""
    joined = _MARKUP.sub("", " ".join(words))
    return next((mark for mark in ";|," if mark in joined), None)


def usual_separators(words: Sequence[str]) -> list[str]:
    """The first mark that occurs, and any other that leaves fewer different items."""
    words = bare_words(words)
    joined = _MARKUP.sub("", " ".join(words))
    present = [mark for mark in USUAL_SEPARATORS if mark in joined]
    found = present[:1]
    for mark in present[1:]:
        if n_items(words, [*found, mark]) < n_items(words, found):
            found.append(mark)
    return found


def n_items(words: Sequence[str], separators: Sequence[str]) -> int:
    return len(distinct_items(words, separators))


def distinct_items(words: Sequence[str], separators: Sequence[str]) -> set[str]:
    return set().union(*spelt_lists(words, separators))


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
    needs it too, or it lacks the capital that every cell starts with. Single words in a column
    with no capitals are tags, though, and two tags may well come only together.
    """
    rows = [[piece for piece in split_items(word, ", ", ()) if piece] for word in words]
    before, after = defaultdict(set), defaultdict(set)
    pairs = Counter(pair for row in rows for pair in pairwise(["", *row, ""]))
    for first, second in pairs:
        after[first].add(second)
        before[second].add(first)
    has_capitals = not any(start[:1].islower() for start in after[""])
    starts = {start.casefold() for start in after[""]}

    def goes_on(first: str, second: str) -> bool:
        is_bound = len(after[first]) == 1 and pairs[first, second] >= _TOGETHER
        is_bound &= has_capitals or " " in first + second
        is_small = has_capitals and second.split(" ")[0].islower()
        stands_alone = len(before[second]) > 1 or second.casefold() in starts
        return bool(first) and not stands_alone and (is_bound or is_small)

    options = set()
    for row in rows:
        for is_joined, run in groupby(pairwise(row), lambda pair: goes_on(*pair)):
            if is_joined:
                links = list(run)
                options.add(", ".join([links[0][0], *(second for _, second in links)]))
    return options
