"""`rulescope export`: a model's rules as text, a table or code."""

from argparse import Namespace

from mlcore.commands import console, reading
from mlcore.rules import exports
from mlcore.rules.files.model_file import SavedModel
from mlcore.support.messages import named

_SEVERAL_CLASSES = (
    "These rules may give a row several classes or none, though the model predicts only the "
    "likeliest. Fit the model again to get rules that give exactly one."
)
_FOR_SQLITE = (
    "This SQL runs only in SQLite. For another database, give --dialect duckdb, postgres or mysql."
)


def run(arguments: Namespace) -> None:
    output = console.writable(arguments.output, arguments.model) if arguments.output else None
    saved = SavedModel.load(arguments.model)
    known = [*saved.id_columns, *(column.name for column in saved.rules.columns)]
    keep = reading.names(arguments.keep, known)
    is_sql = arguments.format == "sql"
    notes = list(saved.notices)
    if saved.picks_likeliest:
        notes.append(_SEVERAL_CLASSES)
    if is_sql and arguments.dialect is None:
        notes.append(_FOR_SQLITE)
    if is_sql and saved.id_columns and not (keep or arguments.keep_none):
        keep = list(saved.id_columns)
        notes.append(f"The SQL keeps {named(keep)}. To change that, give --keep or --keep-none.")
    text = exports.export(
        saved.rules,
        arguments.format,
        arguments.table,
        dialect=arguments.dialect,
        keep=keep,
        probabilities=arguments.probabilities,
    )
    console.write(text, output)
    console.note(notes)
