"""`rulescope export`: a model's rules as text, a table or code."""

from argparse import Namespace

from mlcore.commands import console
from mlcore.commands.reading import names
from mlcore.rules import exports
from mlcore.rules.model_file import SavedModel

_SEVERAL_CLASSES = (
    "These rules may give a row several classes or none, though the model predicts only the "
    "likeliest. Fit the model again to get rules that give exactly one."
)


def run(arguments: Namespace) -> None:
    output = console.writable(arguments.output, arguments.model) if arguments.output else None
    saved = SavedModel.load(arguments.model)
    keep = names(arguments.keep, [column.name for column in saved.rules.columns])
    text = exports.export(
        saved.rules, arguments.format, arguments.table, dialect=arguments.dialect, keep=keep
    )
    console.write(text, output)
    console.note([_SEVERAL_CLASSES] * saved.picks_likeliest)
