"""`rulescope predict`: a 0/1 column for each label, and exactly one row for each row."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from mlcore.commands import console, reading
from mlcore.data.formats.files import DiskFile
from mlcore.data.loading import open_source
from mlcore.data.notices import Notices
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.data.reading.document import Document, open_for_batches
from mlcore.data.reading.new_rows import read_in_batches
from mlcore.rules.display.prediction_table import warn_of_changed_cells
from mlcore.rules.display.probability_names import name_clash, probability_name
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.text.unmeasured import NO_PROBABILITIES, is_measured
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full
from mlcore.support.safe_csv import to_csv

PredictedRows = tuple[pd.DataFrame, pd.DataFrame]
"""Some rows' features, and the columns that are kept."""


def run(arguments: Namespace) -> None:
    inputs = arguments.model, arguments.file
    output = console.writable(arguments.output, *inputs) if arguments.output else None
    saved, notices = SavedModel.load(arguments.model), Notices()
    options = reading.file_options(arguments)
    path = Path(arguments.file)
    document = open_for_batches(path, options) or open_source(path).document
    tables = _predictions(saved, document, options, arguments, notices)
    try:
        console.write_parts(_as_csv(tables, document, output), output)
    finally:
        console.show_progress("")
    console.note([*saved.notices, *notices.sentences()])


def _predictions(
    saved: SavedModel,
    document: Document,
    options: ReadOptions,
    arguments: Namespace,
    notices: Notices,
) -> Iterator[pd.DataFrame]:
    rules = saved.rules
    if arguments.probabilities and not is_measured(rules):
        raise DataError(NO_PROBABILITIES)
    if arguments.probabilities and (clash := name_clash(rules.labels)):
        raise DataError(clash)
    probability_names = [*map(probability_name, rules.labels)] if arguments.probabilities else []
    layout = document.layout(options, rules.used_columns)
    batches = layout.batches()
    first = next(batches)
    kept = reading.names(arguments.keep, first.columns)
    for name in kept:
        if (found := first.match(name) or name) in (*rules.labels, *probability_names):
            what = "a label" if found in rules.labels else "a label's probability"
            raise DataError(f"{in_full(name)} is {what}, which the output has. Keep others.")
    options = replace(options, gaps=reading.gaps(arguments.gaps, first.columns))
    read = read_in_batches(chain([first], batches), rules.used_columns, kept, options, notices)
    for X, ids in _naming_lines(read, saved, first):
        totals = rules.tally(rules.fires(X))
        if saved.picks_likeliest:
            likeliest = rules.probabilities(totals).argmax(axis=1)
            predicted = np.eye(len(rules.labels), dtype=int)[likeliest]
        else:
            predicted = rules.decide(totals).astype(int)
        warn_of_changed_cells(ids, notices)
        parts = [ids, pd.DataFrame(predicted, columns=list(rules.labels))]
        if arguments.probabilities:
            parts.append(pd.DataFrame(rules.probabilities(totals), columns=probability_names))
        yield pd.concat(parts, axis=1)


def _naming_lines(
    read: Iterable[PredictedRows], saved: SavedModel, first: RawTable
) -> Iterator[PredictedRows]:
    """With typed rules, the fault in a column may be theirs: a typo, or a guess at its kind."""
    try:
        yield from read
    except DataError as error:
        if saved.text is None or error.column is None:
            raise
        names = None if first.match(error.column) else first.columns
        hint = saved.text.about_column(error.column, names)
        raise DataError(f"{error} {hint}".strip()) from error


def _as_csv(
    tables: Iterable[pd.DataFrame], document: Document, output: Path | None
) -> Iterator[str]:
    has_room_for_bar = output is not None or not sys.stdout.isatty()
    n_rows = 0
    for table in tables:
        yield to_csv(table, with_header=n_rows == 0)
        n_rows += len(table)
        if has_room_for_bar and isinstance(document.file, DiskFile):
            console.show_bar(document.file.share_read, f"{n_rows:,} rows")
