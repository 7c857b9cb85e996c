"""Finding a model's columns in a file of rows to predict."""

import re
from collections.abc import Sequence

import pandas as pd

from mlcore.data.columns import Column, TrimmedColumn
from mlcore.data.formats.raw_table import Cells, RawTable, Text, fold, spell
from mlcore.data.items import Items
from mlcore.data.reading.cell_parsing import is_no_answer, plain_numbers
from mlcore.data.reading.column_kinds import Converter
from mlcore.data.reading.strings import read_as
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices, named, quoted

_DURATION = re.compile(r"(-?\d{1,4} days?,? \+?)?\d\d?:[0-5]\d:[0-5]\d(\.\d{1,9})?", re.ASCII)
"""A model of 0.1.0 has a file's durations as such categories. Readers now give their seconds."""


def match_features(converter: Converter, columns: Sequence[Column]) -> dict[str, Cells]:
    table = converter.table
    features: dict[str, Cells] = {}
    for column in columns:
        if (name := table.match(column.name)) is not None:
            kind = column.kind if column.kind in ("number", "date") else "category"
            cells = converter.convert(name, kind, strict=True)
            if isinstance(cells, Text):
                cells = _as_in_training(table, cells, column, converter.notices)
            features[column.name] = cells
        elif zeros := table.implied(column.name):
            features[column.name] = zeros
    if missing := [column.name for column in columns if column.name not in features]:
        raise DataError(
            f"{table.name} lacks columns that the rules use: {named(missing, 20)}. "
            f"It has {named(table.columns)}."
        )
    return features


def _as_in_training(table: RawTable, text: Text, column: Column, notices: Notices) -> Text:
    if column.kind == "ordered" and not column.categories:  # It was trimmed, as no rule reads it.
        return text
    if column.kind in ("category", "ordered") and column.categories:
        text = _respelt(text, column, notices)
    text = read_as(table, column, text)
    if column.kind == "list" and not isinstance(column, TrimmedColumn):
        listed = {item for word in text.words.tolist() for item in Items.from_json(word)}
        for item in sorted(listed.difference(column.categories)):
            example = f"{quoted(item)} in {quoted(column.name)}"
            notices.add("Items that the model has not seen", example)
    return text


def _respelt(text: Text, column: Column, notices: Notices) -> Text:
    """A spreadsheet turns 01 into 1 and true into TRUE, and these are still the same category."""
    known = set(column.categories)
    alike: dict[str, list[str]] = {}
    for category in column.categories:
        alike.setdefault(spelling_key(category), []).append(category)
    words = []
    for word, count in zip(text.words.tolist(), text.counts(), strict=True):
        words.append(word)
        if count and word not in known:
            example = f"{quoted(word)} in {quoted(column.name)}"
            if len(matches := alike.get(spelling_key(word), [])) == 1:
                words[-1] = matches[0]
                notices.add("Read as the model spells them", f"{example} as {quoted(words[-1])}")
            elif isinstance(column, TrimmedColumn):
                continue  # Training may well have seen it.
            elif column.kind == "category":
                notices.add("Categories that the model has not seen", example)
            elif not is_no_answer(word):
                notices.add("Answers outside the model's order were read as gaps", example)
    return text.reworded(words)


def spelling_key(word: str) -> str:
    """Words with the same key are spellings of one category, unless the model knows both."""
    if _DURATION.fullmatch(word):
        return spell(pd.Timedelta(word).total_seconds())
    number = plain_numbers([word]) if len(word) < 16 else None
    return fold(word) if number is None else spell(float(number[0]))
