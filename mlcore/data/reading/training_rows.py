"""From a table to a data set to learn from: its labels, its features, and what to beware of."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mlcore.data.cells import Cells, Numbers, Text, kind_of
from mlcore.data.dataset import Dataset
from mlcore.data.formats.files import File
from mlcore.data.id_columns import id_columns
from mlcore.data.kinds.column_reader import ColumnReader
from mlcore.data.kinds.gaps import columns_with_gaps, gaps_by_column
from mlcore.data.labels.read_labels import read_labels
from mlcore.data.labels.states import LabelOptions, Labels
from mlcore.data.layout.identifiers import STRAY, is_stray, memorises
from mlcore.data.layout.item_rows import number_items, one_row_each, warn_of_continuations
from mlcore.data.layout.label_columns import find_label_columns
from mlcore.data.notation import Notation
from mlcore.data.notices import Notices, Refusals
from mlcore.data.options import KindChoice, ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.data.reading import screening
from mlcore.data.reading.assembly import assemble
from mlcore.data.reading.leaks import give_aways, repeated_id
from mlcore.data.reading.overlap import overlap_notices
from mlcore.data.spelling import spell
from mlcore.data.weights import WHAT_A_WEIGHT_IS, is_weight
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts
from mlcore.support.messages import counted, in_full, named

DROPPED = "by your choice"
"""The reason in `Reading.left_out` for a column named in `drop`. Any other reason is a guess."""
WEIGHTS, ITEM = "the row weights", "the item"
HELD_OUT_BY = "rows are held out by it"
_BOOKKEEPING = "the annotation tool's own record"


def read_training_rows(
    name: str,
    table: RawTable,
    options: ReadOptions,
    xml: File | None = None,
    held_out_by: str | None = None,
) -> Dataset:
    """`name` is the data set's, and `xml` is Mulan's list of labels.

    The column `held_out_by` is no feature unless it is kept: new rows will have other dates or
    groups than those that a rule could name.
    """
    notices = Notices(table.notices)
    gaps = gaps_by_column(table, options.gaps)
    table = replace(table, columns=columns_with_gaps(table, gaps, notices))
    kinds = {table.find(column, "kinds"): kind for column, kind in options.kinds.items()}
    keep = found_columns(table, options.keep, "keep")
    left_out = dict.fromkeys(found_columns(table, options.drop, "drop"), DROPPED)
    weight = None if options.weight is None else table.find(options.weight, "weight")
    if weight is not None:
        left_out[weight] = WEIGHTS

    table, labels, unfit = _with_labels(table, options, xml, kinds, left_out, notices)
    holding_labels = {*labels.columns, labels.listing}
    if weight in holding_labels - {None}:
        message = f"{in_full(str(weight))} holds labels, so it cannot be the row weights."
        raise DataError(message, option="weight", column=weight)
    names = [column for column in table.columns if column not in holding_labels]
    check_counts(table.name, features=len(names) - len(left_out))
    for column in names:
        reason = unfit.get(column) or _why_no_feature(table, column)
        if reason and column not in keep and column not in left_out:
            left_out[column] = reason
            if reason != ITEM:
                example = f"{in_full(column)} ({reason})"
                notices.add("Left out", example, option="keep", column=column)

    reader = ColumnReader(table, names, notices, options.decimal, options.day_first)
    columns = _read_columns(reader, kinds, keep, left_out)
    # The rows of a test file are held out instead of those that the column would pick.
    if held_out_by in columns.keys() - keep - left_out.keys() and not table.test_rows:
        left_out[held_out_by] = HELD_OUT_BY
        example = f"{in_full(held_out_by)} ({HELD_OUT_BY})"
        notices.add("Left out", example, option="keep", column=held_out_by)
    left_out = {column: left_out[column] for column in names if column in left_out}
    features = {column: cells for column, cells in columns.items() if column not in left_out}
    if not features:
        advice = f"Keep one of {named(left_out)}, or add" if left_out else "Add"
        raise DataError(
            f"{table.name} has no features. {advice} columns to learn from.", option="keep"
        )

    if labels.options.kind is not None:
        screening.warn_of_spellings(labels.listing or labels.columns[0], labels.names, notices)
    screening.warn_of_labels(labels, notices)
    leaks = give_aways(labels, features, notices)
    # An id that the user left out still has rows on both sides of a split at random.
    screened_out = {n for n, reason in left_out.items() if reason not in (DROPPED, HELD_OUT_BY)}
    unscreened = {n: cells for n, cells in columns.items() if n not in screened_out}
    if (group := repeated_id(labels, unscreened)) in features:
        screening.warn_of_repeats(str(group), labels, notices, bool(table.test_rows))
    notations = _notations(reader, features, gaps, options)
    data = assemble(name, table, columns, left_out, labels, notices, notations)
    assert data.reading is not None
    reading = replace(data.reading, give_aways=leaks, repeated_id=group, weight=weight)
    data = replace(data, reading=reading)
    if not table.test_rows:
        return data
    # An id that the user dropped or kept is still an id.
    chosen = (name for name in columns if name in keep or left_out.get(name) == DROPPED)
    chosen_ids = [name for name in chosen if is_id(table, name, columns[name])]
    overlaps = overlap_notices(data, dict.fromkeys([*id_columns(data), *chosen_ids]))
    return replace(data, notices=[*data.notices, *overlaps])


def is_id(table: RawTable, name: str, cells: Cells) -> bool:
    return _is_screened(cells) and memorises(table, name, cells) is not None


def _is_screened(cells: Cells) -> bool:
    """Words, items and ranks are shared by rows, even if no two cells are alike."""
    return kind_of(cells) not in ("text", "list", "ordered")


def found_columns(table: RawTable, names: Collection[str], option: str) -> set[str]:
    """Find the columns that an option names, or refuse all that are not there."""
    found, refusals = set(), Refusals()
    for name in [names] if isinstance(names, str) else names:
        with refusals.held_back():
            found.add(table.find(name, option))
    refusals.raise_any()
    return found


def _with_labels(
    table: RawTable,
    options: ReadOptions,
    xml: File | None,
    kinds: dict[str, KindChoice],
    dropped: Collection[str],
    notices: Notices,
) -> tuple[RawTable, Labels, dict[str, str]]:
    """Return the table with one row for each item, its labels, and what that makes no feature."""
    about = LabelOptions.of(options)
    if table.header_row is None and "" in about.label_values:  # In such a format, a null is blank.
        about = replace(about, label_values={"?": about.label_values[""], **about.label_values})
    columns, is_guess = find_label_columns(
        table, options.labels, xml, dropped, about.label_values, notices
    )
    if len(columns) == 1 and (kind := kinds.get(columns[0])):
        about = replace(about, kind=kind if isinstance(kind, str) else [*map(spell, kind)])
    items = None
    if about.item is not None:
        about = replace(about, item=(item := table.find(about.item, "item")))
        items = number_items(table, item, columns)
    labels = read_labels(table, columns, about, items, notices)
    if is_guess:
        origin = f"those in {in_full(*columns)}" if labels.options.kind else "the on/off columns"
        notices.say(
            f"The labels were taken to be {origin}: {named(labels.names)}. "
            "If that is wrong, choose the label columns.",
            option="labels",
        )
    if items is None:
        if labels.options.kind in ("list", "category"):
            warn_of_continuations(table, columns, notices)
        return table, labels, {}
    table, differing = one_row_each(table, items, notices)
    return table, labels, dict.fromkeys(differing, "it differs within an item") | {item: ITEM}


def _why_no_feature(table: RawTable, name: str) -> str | None:
    if name in table.bookkeeping:
        return _BOOKKEEPING
    return STRAY if is_stray(table, name) else None


def _read_columns(
    reader: ColumnReader, kinds: dict[str, KindChoice], keep: set[str], left_out: dict[str, str]
) -> dict[str, Cells]:
    """Read every column that holds no labels. Those found to be ids are added to `left_out`."""
    table, notices = reader.table, reader.notices
    columns: dict[str, Cells] = {}
    refusals = Refusals()
    for name in reader.names:
        with refusals.held_back():
            if left_out.get(name) == WEIGHTS:
                columns[name] = read_weights(reader, name)
            elif name in left_out:
                columns[name] = reader.read_leniently(name, kinds.get(name))
            else:
                columns[name] = reader.read(name, kinds.get(name))
    refusals.raise_any()
    for name, cells in columns.items():
        if name in left_out:
            continue
        is_screened = name not in keep and _is_screened(cells)
        if is_screened and (reason := memorises(table, name, cells)):
            left_out[name] = reason
            topic = "Left out, since rules on them would only memorise rows"
            notices.add(topic, f"{in_full(name)} ({reason})", option="keep", column=name)
        elif isinstance(cells, Text) and (table.format != "ARFF" or cells.kind == "text"):
            screening.warn_of_strings(name, cells, notices)
    return columns


def read_weights(reader: ColumnReader, name: str) -> Numbers:
    table = reader.table
    try:
        cells = reader.read(name, "number", strict=True)
    except DataError as error:
        option = "weight" if error.option == "kinds" else error.option
        message = f"{error} Or choose other row weights."
        raise DataError(message, option=option, column=name, line=error.line) from error
    assert isinstance(cells, Numbers)
    is_blank = np.isnan(cells.dense())
    values = np.where(is_blank, 0.0, cells.dense())
    if not (is_fine := is_weight(values)).all():
        row = int(is_fine.argmin())
        problem = (
            f"{in_full(name)} is {values[row]:g}. {WHAT_A_WEIGHT_IS} Correct the cell, or choose "
            "other row weights."
        )
        raise table.refusal(row, name, problem, "weight")
    if not values.any():
        message = f"{in_full(name)} is 0 or empty in every row. Choose other row weights."
        raise DataError(message, option="weight", column=name)
    if is_blank.any():
        row = int(is_blank.argmax())
        reader.notices.say(
            f"{in_full(name)} gives no weight to {counted(int(is_blank.sum()), 'row')}, first in "
            f"{table.where(row)}. Such a row counts for nothing, in learning and in scores.",
            option="weight",
            column=name,
            line=table.line(row),
            is_danger=True,
        )
    return Numbers(values, len(values))


def _notations(
    reader: ColumnReader,
    features: Collection[str],
    gaps: dict[str, tuple[str, ...]],
    options: ReadOptions,
) -> dict[str, Notation]:
    """Add to what the cells showed what new rows might not show again."""
    encoding = reader.table.encoding
    said = Notation(encoding="" if encoding.startswith("utf") else encoding)
    if reader.table.delimiter and (options.delimiter or options.quote is not None):
        quote = '"' if options.quote is None else options.quote
        said = said._replace(delimiter=reader.table.delimiter, quote=quote)
    if said == Notation() and not gaps:
        return reader.notations
    return {
        name: said._replace(gaps=gaps.get(name, ())).updated(reader.notations.get(name, Notation()))
        for name in features
    }
