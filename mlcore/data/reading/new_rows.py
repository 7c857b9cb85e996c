"""From a table to rows to predict: all at once with their labels, or a batch at a time without."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from mlcore.data.cells import Cells, Numbers, Text, as_written, cells_of
from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.kinds.to_frame import to_frame
from mlcore.data.labels.match_labels import match_labels
from mlcore.data.notation import Notation
from mlcore.data.notices import Notices
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.data.reading.assembly import assemble
from mlcore.data.reading.match_model import lacking, match_features
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full

_UNUSED = "not used by the rules"
_CURES = {"decimal": "decimal mark", "day_first": "date order"}


def read_new_rows(
    name: str,
    table: RawTable,
    columns: Sequence[Column],
    labels: Sequence[str],
    options: ReadOptions,
    like: Reading | None = None,
    are_classes: bool | None = None,
) -> Dataset:
    """`load_rows` describes the result."""
    notices = Notices(table.notices)
    used = {table.match(column.name) for column in columns}
    spare = [column for column in table.columns if column not in used]
    found, table = match_labels(table, labels, spare, like, notices, are_classes=are_classes)
    features, notations = match_features(table, columns, options, notices)
    holding_labels = {*found.columns, found.listing}
    aside = {n: _as_given(table.columns[n]) for n in spare if n not in holding_labels}
    left_out = dict.fromkeys(aside, _UNUSED)
    data = assemble(name, table, features | aside, left_out, found, notices, notations)
    as_known = {table.match(column): column for column in features}
    assert data.reading is not None
    order = [as_known.get(column, column) for column in table.columns]
    return replace(data, reading=replace(data.reading, order=order))


def _as_given(cells: Cells) -> Cells:
    """A column that is only passed on stays as the file has it, be that words or typed values."""
    is_written = isinstance(cells, Text) or (isinstance(cells, Numbers) and cells.written)
    return as_written(cells) if is_written else cells


def read_in_batches(
    tables: Iterable[RawTable],
    columns: Sequence[Column],
    copied: Sequence[str],
    options: ReadOptions,
    notices: Notices,
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield each batch's features, and its `copied` columns to the letter.

    What one batch shows of a column's notation holds for the later ones. In JSON, a batch may lack
    a key that another has, so a column is found to be missing only after the last.
    """
    shown = {column.name: Notation() for column in columns}
    unseen = dict.fromkeys([*shown, *copied])
    for batch in tables:
        notices.extend(batch.notices)
        unseen = {name: None for name in unseen if not (batch.match(name) or batch.implied(name))}
        table = _with_blanks(batch, [*shown, *copied]) if batch.format == "JSON" else batch
        known = [
            column._replace(notation=column.notation.updated(shown[column.name]))
            for column in columns
        ]
        features, notations = match_features(table, known, options, notices)
        for name, notation in notations.items():
            _check_alike(table, name, shown[name], notation)
            marks = Notation(notation.decimal, notation.thousands, day_first=notation.day_first)
            shown[name] = shown[name].updated(marks)
        found = (table.find(name) for name in copied)
        ids: dict[str, Cells] = {name: as_written(table.columns[name]) for name in found}
        yield to_frame(features, len(table), notations), to_frame(ids, len(table))
    if missing := [name for name in unseen if name in shown]:
        raise lacking(batch, missing)
    for name in unseen:
        batch.find(name)


def _with_blanks(table: RawTable, names: Sequence[str]) -> RawTable:
    blank = cells_of([""] * len(table))
    return replace(table, columns=table.columns | {n: blank for n in names if not table.match(n)})


def _check_alike(table: RawTable, name: str, earlier: Notation, now: Notation) -> None:
    if option := earlier.contradicts(now):
        raise DataError(
            f"From {table.where(0)} on, {in_full(name)} shows another {_CURES[option]} than the "
            f"rows above were read with. Set the {_CURES[option]} ({option}).",
            option=option,
            column=name,
            line=table.line(0),
        )
