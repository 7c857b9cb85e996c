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
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.unmeasured import NO_PROBABILITIES, is_measured
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full
from mlcore.support.safe_csv import to_csv

RowBatch = tuple[pd.DataFrame, pd.DataFrame]
"""Some rows' features, and their cells in the columns that --keep names."""


def run(arguments: Namespace) -> None:
    """Read, predict and write a batch at a time, so that a file of any length fits in memory."""
    inputs = arguments.model, arguments.file
    output = console.writable(arguments.output, *inputs) if arguments.output else None
    saved = SavedModel.load(arguments.model)
    if arguments.probabilities:
        _check_probabilities(saved.rules)
    options = reading.file_options(arguments)
    path = Path(arguments.file)
    document = open_for_batches(path, options) or open_source(path).document
    notices = Notices()
    batches = _read_batches(saved, document, options, arguments, notices)
    tables = (_predict(saved, batch, arguments.probabilities) for batch in batches)
    try:
        console.write_parts(_as_csv(tables, document, output), output)
    finally:
        console.show_progress("")
    console.note([*saved.notices, *notices.sentences()])


def _check_probabilities(rules: RuleSet) -> None:
    if not is_measured(rules):
        raise DataError(NO_PROBABILITIES)
    if clash := name_clash(rules.labels):
        raise DataError(clash)


def _read_batches(
    saved: SavedModel,
    document: Document,
    options: ReadOptions,
    arguments: Namespace,
    notices: Notices,
) -> Iterator[RowBatch]:
    columns = saved.rules.used_columns
    tables = document.layout(options, columns).batches()
    first = next(tables)  # It has the columns' names, which the flags refer to.
    kept = _kept_columns(arguments, first, saved.rules)
    options = replace(options, gaps=reading.gaps(arguments.gaps, first.columns))
    try:
        for X, kept_cells in read_in_batches(
            chain([first], tables), columns, kept, options, notices
        ):
            warn_of_changed_cells(kept_cells, notices)
            yield X, kept_cells
    except DataError as error:
        if saved.text is None or error.column is None:
            raise
        # With typed rules, the fault may be theirs: a typo, or a wrong guess at a column's kind.
        names_to_suggest = None if first.match(error.column) else first.columns
        hint = saved.text.about_column(error.column, names_to_suggest)
        raise DataError(f"{error} {hint}".strip()) from error


def _kept_columns(arguments: Namespace, table: RawTable, rules: RuleSet) -> list[str]:
    """Return the names that --keep gives. None may be that of a column which is predicted."""
    taken = dict.fromkeys(rules.labels, "a label")
    if arguments.probabilities:
        taken |= {probability_name(label): "a label's probability" for label in rules.labels}
    kept = reading.names(arguments.keep, table.columns)
    for name in kept:
        if what := taken.get(table.match(name) or name):
            raise DataError(f"{in_full(name)} is {what}, which the output has. Keep others.")
    return kept


def _predict(saved: SavedModel, batch: RowBatch, with_probabilities: bool) -> pd.DataFrame:
    rules = saved.rules
    X, kept_cells = batch
    totals = rules.tally(rules.fires(X))
    if saved.picks_likeliest:
        likeliest = rules.probabilities(totals).argmax(axis=1)
        predicted = np.eye(len(rules.labels), dtype=int)[likeliest]
    else:
        predicted = rules.decide(totals).astype(int)
    parts = [kept_cells, pd.DataFrame(predicted, columns=list(rules.labels))]
    if with_probabilities:
        names = [probability_name(label) for label in rules.labels]
        parts.append(pd.DataFrame(rules.probabilities(totals), columns=names))
    return pd.concat(parts, axis=1)


def _as_csv(
    tables: Iterable[pd.DataFrame], document: Document, output: Path | None
) -> Iterator[str]:
    # A bar would get in among the rows if they went to the terminal too.
    can_show_bar = output is not None or not sys.stdout.isatty()
    n_rows = 0
    for table in tables:
        yield to_csv(table, with_header=n_rows == 0)
        n_rows += len(table)
        if can_show_bar and isinstance(document.file, DiskFile):
            console.show_bar(document.file.share_read, f"{n_rows:,} rows")
