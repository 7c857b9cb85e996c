"""Putting the columns and the labels that have been read together as a data set."""

from collections.abc import Mapping

import numpy as np

from mlcore.data.cells import Cells, kind_of
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.kinds.to_frame import to_frame
from mlcore.data.labels.states import Labels
from mlcore.data.notation import Notation
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable


def assemble(
    name: str,
    table: RawTable,
    columns: Mapping[str, Cells],
    left_out: dict[str, str],
    labels: Labels,
    notices: Notices,
    notations: Mapping[str, Notation],
) -> Dataset:
    """`columns` are all that hold no labels. `left_out` says why some of them are no features."""
    length = len(table)
    features = {column: cells for column, cells in columns.items() if column not in left_out}
    aside = {column: columns[column] for column in left_out}
    return Dataset(
        name=name,
        X=to_frame(features, length, notations),
        Y=labels.frame(),
        notices=list(notices.sentences()),
        given_test=np.arange(length) >= length - table.test_rows if table.test_rows else None,
        aside=to_frame(aside, length) if aside else None,
        reading=Reading(
            format=table.format,
            sheet=table.sheet,
            header_row=table.header_row,
            label_columns=labels.columns,
            listing_column=labels.listing,
            kinds={column: kind_of(cells) for column, cells in columns.items()},
            left_out=left_out,
            label_options=labels.options.given,
        ),
    )
