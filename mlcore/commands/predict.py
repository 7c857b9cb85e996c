"""`rulescope predict`: a 0/1 column for each label."""

from argparse import Namespace

import numpy as np
import pandas as pd

from mlcore.commands import console, reading
from mlcore.data.formats.raw_table import as_text
from mlcore.data.loading import open_source
from mlcore.data.reading.source import Source
from mlcore.data.reading.to_frame import to_frame
from mlcore.rules.model_file import SavedModel
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted
from mlcore.support.safe_csv import to_csv


def run(arguments: Namespace) -> None:
    inputs = arguments.model, arguments.file
    output = console.writable(arguments.output, *inputs) if arguments.output else None
    saved = SavedModel.load(arguments.model)
    rules = saved.rules
    source = open_source(arguments.file)
    data = source.rows(rules.used_columns, rules.labels, **reading.layout(arguments))
    if saved.picks_likeliest:
        predicted = np.eye(len(rules.labels), dtype=int)[rules.predict_proba(data.X).argmax(axis=1)]
    else:
        predicted = rules.predict(data.X)
    table = pd.DataFrame(predicted, columns=list(rules.labels))
    if arguments.keep:
        table = pd.concat([_kept(source, arguments, rules.labels), table], axis=1)
    console.write(to_csv(table), output)
    console.note(data.notices)


def _kept(source: Source, arguments: Namespace, labels: tuple[str, ...]) -> pd.DataFrame:
    """Return some columns as they were written, so that 007 is still 007."""
    table = source.table(arguments.sheet, arguments.header_row)[0]
    names = [table.find(name) for name in reading.names(arguments.keep, table.columns)]
    if clashing := [name for name in names if name in labels]:
        raise DataError(f"{quoted(clashing[0])} is a label, which the output has. Keep others.")
    return to_frame({name: as_text(table.columns[name]) for name in names}, len(table))
