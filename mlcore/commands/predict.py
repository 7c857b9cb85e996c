"""`rulescope predict`: a 0/1 column for each label."""

from argparse import Namespace

import numpy as np
import pandas as pd

from mlcore.commands import console, reading
from mlcore.data.loading import load_rows
from mlcore.rules.model_file import SavedModel
from mlcore.support.safe_csv import to_csv


def run(arguments: Namespace) -> None:
    inputs = arguments.model, arguments.file
    output = console.writable(arguments.output, *inputs) if arguments.output else None
    saved = SavedModel.load(arguments.model)
    rules = saved.rules
    data = load_rows(arguments.file, rules.used_columns, rules.labels, **reading.layout(arguments))
    if saved.picks_likeliest:
        predicted = np.eye(len(rules.labels), dtype=int)[rules.predict_proba(data.X).argmax(axis=1)]
    else:
        predicted = rules.predict(data.X)
    table = pd.DataFrame(predicted, columns=list(rules.labels))
    console.write(to_csv(table), output)
    console.note(data.notices)
