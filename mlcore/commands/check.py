"""`rulescope check`: do a model's rules still hold on a file?"""

import json
from argparse import Namespace
from dataclasses import replace

import pandas as pd

from mlcore.commands import console, reading
from mlcore.data.cells import as_text
from mlcore.data.columns import Column
from mlcore.data.dataset import Reading
from mlcore.data.kinds.listings import are_bracketed
from mlcore.data.labels.separators import find_separators
from mlcore.data.labels.states import LabelOptions
from mlcore.data.loading import open_source
from mlcore.data.options import ReadOptions
from mlcore.data.outcomes import AT_LEAST
from mlcore.data.raw_table import RawTable
from mlcore.data.weights import checked_weights
from mlcore.evaluation.checking.records import rows_of
from mlcore.evaluation.checking.report import NO_CHANGE, Check, check
from mlcore.rules.display.prediction_table import Predictions
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.track.counting import TriedRows, count_record
from mlcore.support.errors import DataError
from mlcore.support.messages import in_full

DO_NOT_HOLD = 1
"""The exit status if the rules no longer hold. An error's is 2."""
# A screenful. A table is longer only if more of its lines have changed.
MOST_LINES = 20


def run(arguments: Namespace) -> int:
    saved = SavedModel.load(arguments.model)
    console.note(saved.notices)
    record = saved.track_record
    if arguments.then:
        earlier_rows = _read_rows(arguments.then, saved, arguments)
        record = count_record(saved.rules, earlier_rows, "earlier")
    result = check(saved.rules, record, _read_rows(arguments.file, saved, arguments))
    if arguments.json:
        console.write(json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n")
    else:
        console.write(_text(result))
    if record is None:
        console.note(["Give --then OLD_FILE to compare with rows on which the rules held."])
    return DO_NOT_HOLD if result.holds is False else 0


def _read_rows(path: str, saved: SavedModel, arguments: Namespace) -> TriedRows:
    rules = saved.rules
    source = open_source(path)
    options = reading.file_options(arguments)
    columns = rules.used_columns
    table = source.table(options, columns)
    options = replace(options, gaps=reading.gaps(arguments.gaps, table.columns))
    weight = table.find(arguments.weight, asker=" for --weight") if arguments.weight else None
    if weight and all(column.name != weight for column in columns):
        columns += (Column(weight, "number"),)
    like = _label_reading(arguments, table, saved)
    data = source.rows(columns, rules.labels, options, like, are_classes=rules.gives_one_class)

    notices = [*data.notices, *Predictions(rules, data).notices]
    if arguments.then:  # There are two files, so each notice says which it is about.
        notices = [f"{source.name}: {notice}" for notice in notices]
    console.note(notices)

    # A column of yes and no may say no throughout, but one of tags must name some label.
    has_labels = (data.Y == 1).any(axis=None) if like.label_columns else data.annotated.any()
    if arguments.labels and not has_labels:
        raise DataError(
            f"No label of the model was found in {in_full(*arguments.labels)} of {source.name}. "
            "Correct --labels, or leave it out to check without labels."
        )
    rows = rows_of(rules, data, saved.id_columns)
    if not weight:
        return rows
    # As in training, a row with no weight is left out.
    return rows._replace(weights=checked_weights(data.X[weight].fillna(0), len(data.X)))


def _label_reading(arguments: Namespace, table: RawTable, saved: SavedModel) -> Reading:
    """Say how the flags would have the labels read.

    The dashboard reads new rows like the training file, by its `Reading`. A model file has none,
    so this makes one up.
    """
    rules = saved.rules
    remembered = ReadOptions(merge_labels=saved.merged_labels)
    options = LabelOptions.of(reading.with_label_options(remembered, arguments))
    given = reading.names(arguments.labels, table.columns)
    found = [table.find(name, asker=" for --labels") for name in given]
    # A column that is named after a label is found anyway. So is one of grades, such as "health"
    # for the label "health ≥ fair".
    found_anyway = {table.match(label.partition(AT_LEAST)[0]) for label in rules.labels}
    columns = [name for name in found if name not in found_anyway]
    cells = [cell for name in columns for cell in as_text(table.columns[name]).words.tolist()]

    is_for_the_only_label = len(columns) == len(rules.labels) == 1
    if is_for_the_only_label and not any(rules.labels[0] in cell for cell in cells):
        # No cell names the label, so the column says yes or no.
        options = replace(options, merge_labels={rules.labels[0]: columns})
        columns = []
    elif len(columns) == 1 and rules.gives_one_class:
        options = replace(options, kind="category")
    elif columns:
        separators = options.separator
        if separators is None and not are_bracketed(cells):
            separators = find_separators(table.name, columns[0], [cell for cell in cells if cell])
        options = replace(options, kind="list", separator=separators)
    return Reading(
        format=table.format,
        sheet=None,
        header_row=None,
        label_columns=columns,
        listing_column=None,
        kinds={},
        left_out={},
        label_options=options.given,
    )


def _text(result: Check) -> str:
    parts = [result.sentence, console.wrapped(result.basis)]
    parts += [_table_text(title, table) for title, table in result.shown().items()]
    return "\n\n".join(parts) + "\n"


def _table_text(title: str, table: pd.DataFrame) -> str:
    """Align the figures. Any change and a rule's text follow them, since their lengths vary."""
    n_changed = int((~table.change.isin(NO_CHANGE)).sum())
    shown = table.head(max(MOST_LINES, n_changed))
    figures = shown.select_dtypes("number").rename_axis(index=None)
    heading, *rows = figures.to_string(float_format="{:.1%}".format, na_rep="-").splitlines()
    rule_texts = shown.get("text", [""] * len(shown))
    lines = [f"{title}:", heading]
    for row, change, rule_text in zip(rows, shown.change, rule_texts, strict=True):
        line = row
        if change:
            line += f"  [{change}]"
        if rule_text:
            line += f"  {rule_text}"
        lines.append(line)
    if n_more := len(table) - len(shown):
        lines.append(f"and {n_more:,} more with no clear change, which --json lists")
    return "\n".join(lines)
