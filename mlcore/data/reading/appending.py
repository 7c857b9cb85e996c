"""Adding a new file's rows to a data set, read as its own were."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import (
    Cells,
    Dates,
    Numbers,
    Text,
    as_text,
    is_filled,
    kind_of,
    stacked,
    taken,
)
from mlcore.data.columns import Column, TrimmedColumn
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.encoding import encode_features
from mlcore.data.id_columns import STAND_INS
from mlcore.data.kinds.column_reader import ColumnReader
from mlcore.data.kinds.gaps import is_no_answer
from mlcore.data.kinds.ranges import natural_order
from mlcore.data.kinds.strings import as_categories
from mlcore.data.kinds.to_frame import to_frame
from mlcore.data.labels.match_labels import match_labels
from mlcore.data.labels.states import OFF, UNKNOWN, Labels
from mlcore.data.layout.identifiers import ID_NAME
from mlcore.data.layout.totals import without_totals
from mlcore.data.notation import notations_of
from mlcore.data.notices import Notice, Notices
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.data.reading import screening
from mlcore.data.reading.leaks import give_aways
from mlcore.data.reading.match_model import match_features
from mlcore.data.reading.overlap import overlap_notices
from mlcore.data.reading.repeats import NEW, repeats_by_cells, repeats_by_id
from mlcore.data.reading.source import Source
from mlcore.data.reading.training_rows import HELD_OUT_BY, is_id, read_weights
from mlcore.data.snapshot import cells_in
from mlcore.support.errors import DataError
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import counted, in_full, named


def with_new_rows(old: Dataset, source: Source, options: ReadOptions) -> Dataset:
    """Return `old`'s rows in their places, followed by those of `source` that it does not have.

    A row that both have takes its cells and its known labels from `source`. Labels that only
    `source` has come last. `options` say how to find the new file's table, as for `load_rows`.
    """
    n_old, reading = len(old.Y), old.reading or _plain_reading(old)
    features = encode_features(old.X).columns
    table = source.table(options, features)
    notices = Notices(table.notices)
    if table.header_row is not None:
        table = _rows_of_data(table, options, notices)
    earlier = cells_in(old.X) | ({} if old.aside is None else cells_in(old.aside))

    labels, table = _read_labels(table, old, reading, notices)
    later = _read_columns(table, features, earlier, reading, options, notices)
    both = {name: _stacked(cells, later.get(name), len(table)) for name, cells in earlier.items()}
    states = np.hstack([_old_states(old, reading, len(labels.names)), labels.states])

    shared = {name: cells for name, cells in both.items() if name in later}
    repeats = _repeats(table, old, earlier, shared, states, notices)
    repeating, added = np.flatnonzero(repeats != NEW), np.flatnonzero(repeats == NEW)
    # Each row of the result, among the stacked ones: its first version, and its latest.
    first = np.concatenate([np.arange(n_old), n_old + added])
    latest = first.copy()
    latest[repeats[repeating]] = n_old + repeating
    columns = {n: _taken(cells, latest if n in later else first) for n, cells in both.items()}
    states = np.where(states[:, latest] == UNKNOWN, states[:, first], states[:, latest])
    check_label_cells(table.name, len(labels.names), len(first), "Add fewer rows.")
    notices.say(f"{table.name} added {counted(len(added), 'row')} to the {n_old:,} before.")

    is_new_column = not reading.listing_columns and not labels.options.kind
    new_columns = labels.names[old.Y.shape[1] :] if is_new_column else []
    labels = Labels(labels.names, states, [*reading.label_columns, *new_columns])
    X = {name: columns[name] for name in old.X.columns}
    aside = {name: cells for name, cells in columns.items() if name not in X}
    leaks = _screen(labels, X, notices)
    kinds = reading.kinds | {name: kind_of(cells) for name, cells in columns.items()}
    return Dataset(
        name=old.name,
        X=to_frame(X, len(first), notations_of(old.X)),
        Y=labels.frame(),
        notices=list(dict.fromkeys([*_still_true(old, earlier), *notices.sentences()])),
        aside=to_frame(aside, len(first)) if aside else None,
        reading=replace(reading, label_columns=labels.columns, kinds=kinds, give_aways=leaks),
    )


def _rows_of_data(table: RawTable, options: ReadOptions, notices: Notices) -> RawTable:
    """A table read for a model keeps blank rows and totals, so that each gets an answer."""
    has_cells = reduce(np.logical_or, map(is_filled, table.columns.values()))
    if not has_cells.all():
        table = table.of_rows(np.flatnonzero(has_cells))
    return table if options.every_row else without_totals(table, notices)


def _plain_reading(data: Dataset) -> Reading:
    """Describe a data set that was read from no file."""
    return Reading(
        format="",
        sheet=None,
        header_row=None,
        label_columns=list(data.Y.columns),
        listing_column=None,
        kinds={},
        left_out={},
    )


# Labels.


def _read_labels(
    table: RawTable, old: Dataset, reading: Reading, notices: Notices
) -> tuple[Labels, RawTable]:
    names = list(old.Y.columns)
    holding_none = {table.match(name) for name in [*old.X, *reading.left_out]}
    spare = [name for name in table.columns if name not in holding_none]
    labels, table = match_labels(table, names, spare, reading, notices, to_learn=True)
    if (labels.states == UNKNOWN).all():
        raise DataError(
            f"{table.name} has no labels, so there is nothing to learn from it. Give its rows "
            f"their labels in {named(reading.listing_columns or names)}.",
            option="labels",
        )
    if added := labels.names[len(names) :]:
        notices.say(f"Labels that only {table.name} has were added: {named(added)}.")
    holding_labels = {*labels.columns, labels.listing}
    for name in spare:
        if name not in holding_labels:
            notices.add("Left out, since the earlier rows lack them", in_full(name), column=name)
    return labels, table


def _old_states(old: Dataset, reading: Reading, n_labels: int) -> NDArray[np.uint8]:
    """Return shape (n_labels, n_old). A row that listed all its tags has none of the new ones."""
    states = np.full((n_labels, len(old.Y)), UNKNOWN, np.uint8)
    if reading.listing_columns:
        states[:, old.labelled] = OFF
    states[: old.Y.shape[1]] = Labels.of_frame(old.Y).states
    return states


# Columns.


def _read_columns(
    table: RawTable,
    features: tuple[Column, ...],
    earlier: Mapping[str, Cells],
    reading: Reading,
    options: ReadOptions,
    notices: Notices,
) -> dict[str, Cells]:
    """Read the features, and those of the left-out columns that the table has."""
    if missing := [c.name for c in features if not (table.match(c.name) or table.implied(c.name))]:
        raise DataError(
            f"{table.name} lacks columns that the earlier rows have: {in_full(*missing)}. "
            f"It has {named(table.columns)}.",
            column=missing[0],
            others=missing[1:],
        )
    columns, _ = match_features(table, [_widened(table, c) for c in features], options, notices)
    for name, cells in earlier.items():
        reason = reading.left_out.get(name)
        if name == reading.weight:
            heading = table.find(name, "weight", asker=", which weighs the earlier rows")
            names = list(table.columns)
            reader = ColumnReader(table, names, notices, options.decimal, options.day_first)
            columns[name] = read_weights(reader, heading)
        elif name not in columns and table.match(name) and reason != STAND_INS:
            order = tuple(as_text(cells).words.tolist()) if kind_of(cells) == "ordered" else ()
            column = _widened(table, Column(name, kind_of(cells), order))
            try:
                columns |= match_features(table, [column], options, Notices())[0]
            except DataError:
                if reason == HELD_OUT_BY and column.kind == "date":
                    raise
                # Ids may have been numbers until now, and no rule reads them.
                columns[name] = as_categories(as_text(table.columns[table.find(name)]))
    return columns


def _widened(table: RawTable, column: Column) -> Column:
    """Make room for values that only the table has. An answer needs a clear place in the order."""
    if column.kind != "ordered":
        return TrimmedColumn(*column)  # Such a column takes new values without a warning.
    words = as_text(table.columns[table.find(column.name)]).words.tolist()
    answers = (w for w in words if not is_no_answer(w) and w not in column.notation.gaps)
    order = natural_order(list(dict.fromkeys([*column.categories, *answers]))) or ()
    keeps_order = tuple(filter(set(column.categories).__contains__, order)) == column.categories
    return column._replace(categories=order) if keeps_order else column


def _stacked(earlier: Cells, later: Cells | None, n_later: int) -> Cells:
    """A column that the new file lacks has gaps there."""
    if later is None:
        later = _gaps_like(earlier, n_later)
    if isinstance(earlier, Text) and isinstance(later, Text) and later.kind == "ordered":
        ranks = {answer: rank for rank, answer in enumerate(later.words.tolist())}
        codes = np.array([*map(ranks.get, earlier.words.tolist()), -1])[earlier.codes]
        return later._replace(codes=np.concatenate([codes, later.codes]))
    both = stacked(earlier, later)
    if not isinstance(both, Text) or both.kind != "category":
        return both
    # Categories are sorted, unless a file declared their order.
    words = earlier.words.tolist() if isinstance(earlier, Text) else []
    return as_categories(both) if words == sorted(words) else both


def _gaps_like(cells: Cells, length: int) -> Cells:
    if isinstance(cells, Text):
        return cells._replace(codes=np.full(length, -1))
    if isinstance(cells, Dates):
        return Dates(np.full(length, None, cells.values.dtype))
    return Numbers(np.full(length, np.nan), length)


def _taken(cells: Cells, rows: NDArray[np.intp]) -> Cells:
    """Unlike `taken`, keep the answers that no row has, since they are part of an order."""
    return (
        cells._replace(codes=cells.codes[rows]) if isinstance(cells, Text) else taken(cells, rows)
    )


# Rows that both have.


def _repeats(
    table: RawTable,
    old: Dataset,
    earlier: dict[str, Cells],
    shared: dict[str, Cells],
    states: NDArray[np.uint8],
    notices: Notices,
) -> NDArray[np.intp]:
    """Return for each of the table's rows the old row that it repeats, or NEW."""
    n_old, reading = len(old.Y), old.reading or _plain_reading(old)
    old_table = RawTable(old.name, earlier, np.arange(n_old))
    item = reading.label_options.get("item")
    ids = [n for n in shared if n != reading.weight and is_id(old_table, n, earlier[n])]
    ids = sorted(ids, key=lambda name: not ID_NAME.search(name))
    features = [shared[name] for name in old.X.columns]
    for name in [item, *ids] if item in shared else ids:
        is_called_id = name == item or bool(ID_NAME.search(name))
        if (repeats := repeats_by_id(shared[name], features, n_old, is_called_id)) is not None:
            sign = f"the same {in_full(name)}"
            break
    else:
        # Equal answers from two patients, or on two days, are two rows.
        groups = [n for n in shared if reading.left_out.get(n) == HELD_OUT_BY]
        features += [shared[name] for name in shared if name in (*groups, reading.repeated_id)]
        repeats = repeats_by_cells(features, states[: old.Y.shape[1]], n_old)
        sign = "the same cells"
    if repeats is None:
        notices.say(
            f"{table.name} has an equal of every earlier row, which may be chance, so all its rows "
            "were added. If it holds the earlier rows too, take them out.",
            is_danger=True,
        )
        return np.full(len(table), NEW)
    if n_repeats := np.count_nonzero(repeats != NEW):
        notices.say(
            f"Known by {sign}, and so counted once, as {table.name} has them now: "
            f"{counted(int(n_repeats), 'earlier row')}."
        )
    return repeats


# Notices.


def _screen(labels: Labels, features: dict[str, Cells], notices: Notices) -> list[str]:
    """Give the warnings that depend on all the rows. Return the features that give a label away."""
    screening.warn_of_labels(labels, notices)
    return give_aways(labels, features, notices)


def _still_true(old: Dataset, earlier: Mapping[str, Cells]) -> list[str]:
    """Return the notices, but for those that are given anew and those about a test file."""
    outdated = Notices()
    _screen(Labels.of_frame(old.Y), {name: earlier[name] for name in old.X.columns}, outdated)
    about = [notice for notice in old.notices if isinstance(notice, Notice)]
    outdated.extend(overlap_notices(old, filter(None, (notice.column for notice in about))))
    outdated.extend(notice for notice in about if notice.option == "test")
    gone = set(outdated.sentences())
    return [notice for notice in old.notices if notice not in gone]
