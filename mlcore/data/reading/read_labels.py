"""Reading the labels from the columns that hold them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlcore.data.formats.raw_table import RawTable
from mlcore.data.reading.labels import ON, LabelOptions, Labels
from mlcore.data.reading.lone_column import read_lone_column
from mlcore.data.reading.on_off import is_on_off, read_states
from mlcore.support.errors import DataError
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import Notices, named


def read_labels(
    table: RawTable,
    columns: list[str],
    options: LabelOptions,
    items: NDArray[np.intp] | None,
    notices: Notices,
) -> Labels:
    """Read a label from each column, or several from a lone column that is not on/off."""
    first, is_listed = columns[0], bool(options.separator or options.item)
    if len(columns) == 1:
        is_said = is_listed or options.kind not in (None, "number")
        if is_said or not is_on_off(first, table.columns[first], options.label_values):
            return read_lone_column(table, first, options, items, notices)
    elif is_listed:
        raise DataError(
            f"{table.name}: a separator or an item column needs one label column, which holds "
            f"the labels' names. The label columns are {named(columns)}."
        )
    check_label_cells(table.name, len(columns), len(table), "Choose fewer label columns.")
    options.check_names(table, columns)
    names, states = merged(columns, read_states(table, columns, options.label_values), options)
    if options.top_labels or options.drop_labels:
        counts = dict(zip(names, np.count_nonzero(states == ON, axis=1).tolist(), strict=True))
        kept = options.kept(table, counts)
        names, states = kept, states[np.isin(names, kept)]
    return Labels(names, states, columns, None, replace(options, kind=None))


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
    joined = [np.where((own == ON).any(axis=0), ON, own.max(axis=0)) for own in groups]
    return list(parts), np.array(joined, np.uint8).reshape(len(parts), states.shape[1])
