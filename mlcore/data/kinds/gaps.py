"""The cells that hold no answer: the usual ones, and those that the user names."""

from collections.abc import Collection, Mapping

import numpy as np

from mlcore.data.cells import Cells, Dates, Numbers, as_text
from mlcore.data.kinds.numbers import spelt_number
from mlcore.data.notices import Notices
from mlcore.data.options import Gaps
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import fold, spell
from mlcore.support.limits import check_named_gaps
from mlcore.support.messages import in_full, quoted

GAP_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n"}
    | {"-", "--", "\u2013", "\u2014", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
)
"""In lower case. They are gaps among numbers and dates, and categories among text."""


def is_gap(cell: str) -> bool:
    """Whether a cell is a gap among numbers."""
    return cell == "?" or cell.lower() in GAP_WORDS


def is_no_answer(word: str) -> bool:
    """Whether a word is a gap among lists or ordered answers, where None is an answer."""
    return (folded := word.strip().lower()) in GAP_WORDS and folded != "none"


def value_key(word: str) -> str:
    """What the spellings of one value share, such as Yes and YES, or -1 and -1.0."""
    value, unit = spelt_number(word, "," if word.endswith((",0", ",00")) else ".")
    return fold(word).replace("\u2019", "'") if unit or np.isnan(value) else spell(value)


def gaps_by_column(table: RawTable, gaps: Gaps) -> dict[str, tuple[str, ...]]:
    """Settle the option `gaps`, which may name no column."""
    if not isinstance(gaps, Mapping):
        return dict.fromkeys(table.columns, values) if (values := gap_words(gaps)) else {}
    return {table.find(str(name), "gaps"): gap_words(values) for name, values in gaps.items()}


def gap_words(values: object) -> tuple[str, ...]:
    """Spell a list of values, or one that is given bare."""
    if isinstance(values, str) or not isinstance(values, Collection):
        return (spell(values),)
    check_named_gaps(values)
    return tuple(map(spell, values))


def with_gaps(cells: Cells, values: Collection[str]) -> tuple[Cells, set[str]]:
    """Make some values unknown. Also return the `value_key`s of those that occur."""
    keys = set(map(value_key, values))
    if isinstance(cells, Numbers) and cells.written is None:
        numbers = cells.dense()
        is_named = np.isin(numbers, [spelt_number(key, ".")[0] for key in keys])
        found = set(map(spell, np.unique(numbers[is_named]).tolist()))
        return Numbers(np.where(is_named, np.nan, numbers), cells.length).compact(), found
    text = as_text(cells)
    words = text.words.tolist()
    word_keys = [value_key(word) for word in words]
    if not (found := keys.intersection(word_keys)):
        return cells, found
    text = text.reworded(None if k in keys else w for w, k in zip(words, word_keys, strict=True))
    if isinstance(cells, Dates):
        return Dates(np.where(text.codes < 0, np.datetime64("NaT", "us"), cells.values)), found
    order = tuple(answer for answer in text.order if value_key(answer) not in keys)
    return text._replace(order=order), found


def columns_with_gaps(
    table: RawTable, gaps: Mapping[str, tuple[str, ...]], notices: Notices
) -> dict[str, Cells]:
    """Return all the columns. A value that none of its columns has may be misspelt."""
    columns, found = dict(table.columns), set[str]()
    for name, values in gaps.items():
        columns[name], keys = with_gaps(columns[name], values)
        found |= keys
    for name, values in gaps.items():
        for value in values:
            if value_key(value) not in found:
                found.add(value_key(value))  # Once is enough.
                example = f"{quoted(value)} in {in_full(name)}"
                topic = "Named as gaps, but in no cell"
                notices.add(topic, example, option="gaps", column=name, is_danger=True)
    return columns
