"""Reading the labels from the columns that hold them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlcore.data.labels.lone_column import read_lone_column
from mlcore.data.labels.on_off import is_on_off, read_states
from mlcore.data.labels.pooling import are_pooled
from mlcore.data.labels.states import ON, LabelOptions, Labels
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import named


def read_labels(
    table: RawTable,
    columns: list[str],
    options: LabelOptions,
    items: NDArray[np.intp] | None,
    notices: Notices,
) -> Labels:
    """Read a label from each on/off column, or several from columns that name them."""
    is_listed = bool(options.separator or options.item)
    values = options.label_values
    are_on_off = (is_on_off(name, table.columns[name], values) for name in columns)
    if len(columns) == 1:
        if is_listed or options.kind not in (None, "number") or not all(are_on_off):
            return read_lone_column(table, columns, options, items, notices)
    elif is_listed:
        if all(are_on_off):
            raise DataError(
                f"{table.name}: a separator or an item column needs one label column, or several "
                f"of tags, which hold the labels' names. But {named(columns)} are on/off.",
                option="item" if options.item else "separator",
            )
        return read_lone_column(table, columns, options, items, notices)
    elif table.format != "ARFF" and are_pooled(table, columns, values):
        return read_lone_column(table, columns, options, items, notices)
    check_label_cells(table.name, len(columns), len(table), "Choose fewer label columns.")
    options.check_names(table, columns)
    names, states = merged(columns, read_states(table, columns, options.label_values), options)
    if options.top_labels or options.drop_labels:
        counts = dict(zip(names, np.count_nonzero(states == ON, axis=1).tolist(), strict=True))
        kept = options.kept(table, counts)
        names, states = kept, states[np.isin(names, kept)]
    return Labels(names, states, columns, options=replace(options, kind=None))


def merged(
    names: list[str], states: NDArray[np.uint8], options: LabelOptions
) -> tuple[list[str], NDArray[np.uint8]]:
    """A merged label is on if any part is, and otherwise unknown if any part is."""
    if not (new_names := options.new_names):
        return names, states
    parts: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        parts.setdefault(new_names.get(name, name), []).append(place)
    groups = (states[places] for places in parts.values())
    joined = [np.where((group == ON).any(axis=0), ON, group.max(axis=0)) for group in groups]
    return list(parts), np.array(joined, np.uint8).reshape(len(parts), states.shape[1])
