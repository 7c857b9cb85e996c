"""A column's strings as text, lists or ordered answers, by guess or by choice."""

from collections.abc import Sequence

import numpy as np

from mlcore.data.columns import SEARCHED, Column
from mlcore.data.formats.raw_table import STRINGS, RawTable, Text, spell, tidy
from mlcore.data.items import as_json, items_of
from mlcore.data.ranges import natural_order
from mlcore.data.reading.cell_parsing import is_no_answer
from mlcore.data.string_kinds import guess_column, listed_items
from mlcore.support.errors import DataError
from mlcore.support.limits import check_cells
from mlcore.support.messages import Notices, named, quoted


def guessed(name: str, text: Text, notices: Notices) -> Column:
    column = guess_column(name, text.words.tolist(), text.counts())
    if column.kind == "text":
        notices.add("Read as text, whose words rules can look for", quoted(name))
    elif column.kind == "list":
        notices.add("Read as lists of items", f"{quoted(name)} ({named(column.categories, 3)})")
    elif column.kind == "ordered":
        lowest, *_, highest = map(quoted, column.categories)
        notices.add("Read as ordered answers", f"{quoted(name)} (from {lowest} to {highest})")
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
            f"{table.name}: the answers of {quoted(name)} do not order themselves. "
            f"Give their order, lowest first. They are {named(answers, 12)}."
        )
    if len(places := set(order)) < len(order):
        twice = next(answer for answer in order if order.count(answer) > 1)
        raise DataError(f"The order of {quoted(name)} has {quoted(twice)} twice. Give it once.")
    if lacking := [answer for answer in answers if answer not in places]:
        raise DataError(
            f"{table.where(text.first_row(text.words == lacking[0]))}: the order of {quoted(name)} "
            f"lacks {named(lacking)}. Give every answer a place, or empty its cells."
        )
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
