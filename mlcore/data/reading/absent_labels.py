"""A test file that has no column for a rare label, since none of its rows has it."""

from dataclasses import replace

import numpy as np

from mlcore.data.cells import as_text, cells_of
from mlcore.data.formats.files import File
from mlcore.data.labels.match_labels import are_mostly_there, say_absent
from mlcore.data.labels.on_off import read_states
from mlcore.data.labels.pooling import are_pooled
from mlcore.data.labels.states import OFF, LabelOptions
from mlcore.data.layout.label_columns import find_label_columns
from mlcore.data.notices import Notices
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError


def with_absent_labels(
    test: RawTable, training: RawTable, options: ReadOptions, xml: File | None
) -> RawTable:
    """Give `test` the label columns that it lacks, saying "off" as `training` says it."""
    lacking = [name for name in training.columns if not (test.match(name) or test.implied(name))]
    if not lacking:
        return test
    values = LabelOptions.of(options).label_values
    try:
        columns, _ = find_label_columns(training, options.labels, xml, (), values, Notices())
    except DataError:
        return test
    absent = [name for name in columns if name in lacking]
    notices, n_there = Notices(test.notices), len(columns) - len(absent)
    words: dict[str, str] = {}
    if n_there and are_pooled(training, columns, values):
        words = dict.fromkeys(absent, "")  # A file has as many as its fullest row needs.
    elif are_mostly_there(n_there, len(columns)):
        for name, states in zip(
            absent, read_states(training, absent, values, Notices()), strict=True
        ):
            if len(off_rows := np.flatnonzero(states == OFF)):
                words[name] = as_text(training.columns[name]).word(off_rows[0])
                say_absent(test, name, notices)
    added = {name: cells_of([word] * len(test)) for name, word in words.items()}
    return replace(test, columns=test.columns | added, notices=notices.sentences())
