"""A column's strings as text, lists or ordered answers, by guess or by choice."""

from collections.abc import Sequence

import numpy as np

from mlcore.data.cells import STRINGS, Text
from mlcore.data.columns import SEARCHED, Column
from mlcore.data.items import as_json, items_of
from mlcore.data.kinds.gaps import is_no_answer
from mlcore.data.kinds.ranges import natural_order
from mlcore.data.kinds.string_kinds import guess_column, listed_items
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import spell, tidy
from mlcore.support.errors import DataError
from mlcore.support.limits import check_cells
from mlcore.support.messages import in_full, named, quoted

# Enough for a survey's scale with its ways of not answering.
_ANSWERS_SHOWN = 12


def as_categories(text: Text) -> Text:
    """Sort the words, and make an empty cell a gap."""
    words = text.words.tolist()
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
    if len(order) and not words[order[0]]:
        order = order[1:]
    ranks = np.full(len(text.words) + 1, -1, np.min_scalar_type(-len(order) - 1))
    ranks[order] = np.arange(len(order))
    return text._replace(codes=ranks[text.codes], words=text.words[order], untidied=None)


def guessed(name: str, text: Text, notices: Notices) -> Column:
    column = guess_column(name, text.words.tolist(), text.counts())
    if column.kind == "text":
        topic, details = "Read as text, whose words rules can look for", ""
    elif column.kind == "list":
        topic, details = "Read as lists of items", f" ({named(column.categories, 3)})"
    elif column.kind == "ordered":
        lowest, *_, highest = map(quoted, column.categories)
        topic, details = "Read as ordered answers", f" (from {lowest} to {highest})"
    else:
        return column
    notices.add(topic, in_full(name) + details, option="kinds", column=name)
    return column


def chosen(table: RawTable, name: str, text: Text, kind: str | Sequence[str]) -> Column:
    """`kind` is "text", "list", "ordered", or an order."""
    words = text.words.tolist()
    if kind == "text":
        return Column(name, "text")
    if kind == "list":
        return Column(name, "list", listed_items(words))
    used = [word for word, count in zip(words, text.counts(), strict=True) if count]
    answers = [word for word in used if not is_no_answer(word)]
    if kind != "ordered":
        order = tuple(tidy(spell(answer)) for answer in kind)
    elif not (order := text.order or natural_order(answers) or ()):
        raise DataError(
            f"{table.name}: the answers of {in_full(name)} do not order themselves. "
            f"Give their order, lowest first. They are {named(answers, _ANSWERS_SHOWN)}.",
            option="kinds",
            column=name,
        )
    if len(places := set(order)) < len(order):
        twice = next(answer for answer in order if order.count(answer) > 1)
        message = f"The order of {in_full(name)} has {quoted(twice)} twice. Give it once."
        raise DataError(message, option="kinds", column=name)
    if lacking := [answer for answer in answers if answer not in places]:
        problem = (
            f"the order of {in_full(name)} lacks {named(lacking, _ANSWERS_SHOWN)}. Give every "
            "answer a place, or name it among the gaps if it means no answer."
        )
        raise table.refusal(text.first_row(text.words == lacking[0]), name, problem, "kinds")
    return Column(name, "ordered", order)


def read_as(table: RawTable, column: Column, text: Text) -> Text:
    """Read categories as a column of any kind of strings, in training and in predicting alike."""
    words, known = text.words.tolist(), set(column.categories)

    def where(place: int) -> str:
        return table.where(int((text.codes == place).argmax()))

    if column.kind in SEARCHED:
        check_cells(column.name, map(len, words), "characters", where)
    if column.kind == "list":
        lists = [
            set() if is_no_answer(word) and word not in known else items_of(word, known)
            for word in words
        ]
        check_cells(column.name, map(len, lists), "items", where)
        text = text.reworded(map(as_json, words, lists))
    elif column.kind == "ordered":
        ranks = {answer: rank for rank, answer in enumerate(column.categories)}
        codes = np.array([*(ranks.get(word, -1) for word in words), -1])[text.codes]
        text = Text(codes, np.array(column.categories, STRINGS))
    return text._replace(kind=column.kind)
