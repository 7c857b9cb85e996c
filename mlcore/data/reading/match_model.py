"""Finding a model's columns in a file of rows to predict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlcore.data.cells import Cells, Numbers, Text
from mlcore.data.columns import Column, TrimmedColumn
from mlcore.data.items import Items
from mlcore.data.kinds.column_reader import ColumnReader
from mlcore.data.kinds.durations import read_times
from mlcore.data.kinds.gaps import gaps_by_column, is_no_answer, with_gaps
from mlcore.data.kinds.numbers import as_fractions, check_no_fractions, plain_values
from mlcore.data.kinds.strings import read_as
from mlcore.data.notation import Notation
from mlcore.data.notices import Notices, Refusals
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import fold, spell
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full, named, quoted

# A float keeps 15 digits for certain. Two longer codes could become one number.
_LONGEST_NUMBER = 15


def match_features(
    table: RawTable, columns: Sequence[Column], options: ReadOptions, notices: Notices
) -> tuple[dict[str, Cells], dict[str, Notation]]:
    """Read a model's columns as it read them. Also return how this table wrote them."""
    found = {column: table.match(column.name) for column in columns}
    if missing := [c.name for c, name in found.items() if not (name or table.implied(c.name))]:
        raise lacking(table, missing)
    known = {name: column.notation for column, name in found.items() if name}
    more_gaps, with_their_gaps = gaps_by_column(table, options.gaps), dict(table.columns)
    for heading, notation in known.items():
        if gaps := (*notation.gaps, *more_gaps.get(heading, ())):
            with_their_gaps[heading] = with_gaps(table.columns[heading], gaps)[0]
    table = replace(table, columns=with_their_gaps)
    reader = ColumnReader(
        table, list(table.columns), notices, options.decimal, options.day_first, known
    )
    features: dict[str, Cells] = {}
    refusals = Refusals()
    for column, name in found.items():
        with refusals.held_back():
            features[column.name] = _read(reader, name, column)
    refusals.raise_any()
    written = {
        c.name: reader.notations[name] for c, name in found.items() if name in reader.notations
    }
    return features, written


def lacking(table: RawTable, names: Sequence[str]) -> DataError:
    return DataError(
        f"{table.name} lacks columns that the rules use: {in_full(*names)}. "
        f"It has {named(table.columns)}.",
        column=names[0],
        others=names[1:],
    )


def _read(reader: ColumnReader, name: str | None, column: Column) -> Cells:
    """`name` is the table's name for the column, or None if its zeros are only implied."""
    table, notices = reader.table, reader.notices
    if name is None:
        zeros = table.implied(column.name)
        assert zeros is not None
        return zeros
    cells = reader.read(
        name, column.kind if column.kind in ("number", "date") else "category", strict=True
    )
    written = reader.notations.get(name, Notation())
    if isinstance(cells, Numbers) and column.notation.unit == "%" and not written.unit:
        check_no_fractions(column.name, cells.values, column.notation)
        reader.notations[name] = written._replace(unit="%")
    if not isinstance(cells, Text):
        return cells
    if column.kind == "ordered" and not column.categories:  # It was trimmed, as no rule reads it.
        return cells
    if column.kind in ("category", "ordered") and column.categories:
        cells = _respelt(cells, column, notices)
    cells = read_as(table, column, cells)
    if column.kind == "list" and not isinstance(column, TrimmedColumn):
        listed = {item for word in cells.words.tolist() for item in Items.from_json(word)}
        for item in sorted(listed.difference(column.categories)):
            example = f"{quoted(item)} in {in_full(column.name)}"
            notices.add("Items that the model has not seen", example, column=column.name)
    return cells


def _respelt(text: Text, column: Column, notices: Notices) -> Text:
    """A spreadsheet turns 01 into 1 and true into TRUE, and these are still the same category."""
    known = set(column.categories)
    alike: dict[str, list[str]] = {}
    for category in column.categories:
        alike.setdefault(spelling_key(category), []).append(category)
    words = []
    for word, count in zip(text.words.tolist(), text.counts(), strict=True):
        words.append(word)
        if not count or word in known:
            continue
        example = f"{quoted(word)} in {in_full(column.name)}"
        if len(matches := alike.get(spelling_key(word), [])) == 1:
            words[-1] = matches[0]
            example += f" as {quoted(matches[0])}"
            notices.add("Read as the model spells them", example, column=column.name)
        elif isinstance(column, TrimmedColumn):
            continue  # Training may well have seen it.
        elif column.kind == "category":
            topic = "Categories that the model has not seen"
            notices.add(topic, example, column=column.name, is_danger=True)
        elif not is_no_answer(word):
            topic = "Answers outside the model's order were read as gaps"
            notices.add(topic, example, column=column.name, is_danger=True)
    return text.reworded(words)


def spelling_key(word: str) -> str:
    """Words with the same key are spellings of one category, unless the model knows both."""
    # A duration or a percentage is a plain number in one format, and spelt out in another.
    if word.count(":") == 2 and not np.isnan(seconds := read_times([word])[0][0]):
        return spell(float(seconds))
    number = plain_values([word.removesuffix("%")]) if len(word) <= _LONGEST_NUMBER else None
    if number is None:
        return fold(word)
    return spell(float((as_fractions(number) if word.endswith("%") else number)[0]))
