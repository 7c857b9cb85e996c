"""Telling prose, lists and ordered answers from categories, in a file or a DataFrame alike."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress, filterfalse

import numpy as np
from numpy.typing import NDArray

from mlcore.data.columns import Column
from mlcore.data.items import is_bracketed
from mlcore.data.kinds.gaps import is_no_answer
from mlcore.data.kinds.listings import bit_vectors, first_mark, spelt_lists
from mlcore.data.kinds.numbers import plain_values
from mlcore.data.kinds.ranges import natural_order
from mlcore.data.unspaced import UNSPACED

MARKED_AS_TEXT = "text_columns"
"""The key in a frame's `attrs` that lists the columns which are text, whatever they look like."""

_FEW = 20
_MOST_LEVELS = 150
_SAMPLE = 2000
_CODE = re.compile(r"[\d@_=\\]|://|\w[./]\w+[./]\w")
_OBJECT = re.compile(r"""\{\s*(['"]).*?\1\s*:""")
_QUOTED_LIST = re.compile(r"""(?s)\[\s*(?:['"].*)?\]""")
_DECIMAL_COMMA = re.compile(r"[^\w,]*[\d.]+(?:,\d+|(?:,\d{3})+[.\d]*)?[^\w,]*")
# Tibetan parts its syllables by a dot, which is enough to find terms, but has no spaces either.
_UNSPACED = re.compile(f"{UNSPACED.pattern}|[\u0f00-\u0fff]")


def guess_column(name: str, words: Sequence[str], counts: NDArray) -> Column:
    """Guess from a column's distinct strings, which are sorted, and how many rows have each."""
    is_answer = ~np.fromiter(map(is_no_answer, words), bool)
    answers = list(compress(words, is_answer.tolist()))
    # Digits alone that were not read as numbers are codes.
    may_order = 2 < len(answers) <= _MOST_LEVELS and plain_values(answers) is None
    if may_order and (order := natural_order(answers)):
        return Column(name, "ordered", order)
    if len(answers) > 1:
        if _are_lists(_sample(answers)):
            return Column(name, "list", listed_items(answers))
        are_options = len(answers) <= min(_FEW, counts[is_answer].sum() / 2)
        if not are_options and _is_prose(_sample(answers)):
            return Column(name, "text")
    return Column(name, "category", tuple(words))


def listed_items(words: Sequence[str]) -> tuple[str, ...]:
    """A cell such as ["a", "b"] is a list even where other cells are written in another way."""
    answers = [word for word in words if not is_no_answer(word)]
    lists = spelt_lists([*filter(_QUOTED_LIST.fullmatch, answers)])
    lists += spelt_lists([*filterfalse(_QUOTED_LIST.fullmatch, answers)])
    return tuple(sorted(set().union(*lists)))


def _lacks_spaces(cells: Sequence[str]) -> bool:
    """Whether much of what some cells say is in a script that does not part its words.

    A quarter of the letters will do, since one Latin name has as many as a Chinese clause.
    """
    joined = "".join(cells)
    return 4 * len(_UNSPACED.findall(joined)) > sum(map(str.isalpha, joined))


def _sample(words: Sequence[str]) -> Sequence[str]:
    return words[:: 1 + len(words) // _SAMPLE]


def _are_lists(cells: Sequence[str]) -> bool:
    """Lists share their items, unlike prose, and an item has no fixed place, unlike France."""
    if any(map(_OBJECT.match, cells)) or bit_vectors(cells):
        return False
    bracketed = all(is_bracketed(c) and re.match(r"[\[<]|.['\"]|..$|set", c) for c in cells)
    mark = first_mark(cells)
    if not bracketed and (mark is None or all(map(_DECIMAL_COMMA.fullmatch, cells))):
        return False
    lists = spelt_lists(cells)
    uses = Counter(item for items in lists for item in items)
    together = [item for items in lists if bracketed or len(items) > 1 for item in items]
    shared = 2 * sum(uses[item] > 1 for item in together) >= len(together) > 0
    shared &= sum(count > 1 for count in uses.values()) > 1
    if bracketed or not shared:
        return shared or (bracketed and len(cells) <= _FEW)
    rows = [[item.strip() for item in cell.split(mark)] for cell in cells]
    moving = {row[0] for row in rows}
    moving &= {item for row in rows for item in row[1:]}
    moving &= {item for row in rows for item in row[:-1]}
    move = 4 * sum(item in moving for item in together) >= len(together)
    brief = sum(item.count(" ") for item in uses) <= 3 * len(uses)
    return (brief and move) if mark == "," else (brief or move)


def _is_prose(cells: Sequence[str]) -> bool:
    """Codes have no words. Names have few, about as many in each cell, and capitals."""
    if _lacks_spaces(cells):
        return sum(map(len, cells)) >= 8 * len(cells)
    if all(map(_OBJECT.match, cells)):
        return False
    texts = [[word for word in cell.split() if _is_word(word)] for cell in cells]
    lengths, words = np.array([*map(len, texts)]), [word for text in texts for word in text]
    mean, spread = lengths.mean(), lengths.std()
    if mean < 1.5 or mean >= 5:
        return bool(mean >= 5)
    if sum(word == word.lower() for word in words) >= len(words) / 3:
        return bool(mean >= 2.75 or spread > 0.55)
    return bool(spread > 0.9 and sum(map(str.istitle, words)) < len(words) * 2 / 3)


def _is_word(token: str) -> bool:
    return not _CODE.search(token) and any(map(str.isalpha, token))
