"""`rulescope export`: a model's rules as text, a table or code."""

from argparse import Namespace

from mlcore.commands import console
from mlcore.rules import exports
from mlcore.rules.model_file import SavedModel


def run(arguments: Namespace) -> None:
    output = console.writable(arguments.output, arguments.model) if arguments.output else None
    text = exports.export(SavedModel.load(arguments.model).rules, arguments.format, arguments.table)
    console.write(text, output)
