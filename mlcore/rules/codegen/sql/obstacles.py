"""What can keep a database from giving just what the rules give: its names, types and limits."""

from collections import defaultdict
from collections.abc import Sequence

from mlcore.data.columns import SEARCHED
from mlcore.rules.codegen.sql.dialects.database import Database, Searching
from mlcore.rules.display.probability_names import name_clash, probability_name
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.errors import DataError

MOST_RANKED = 50
"""Ranking compares every pair of labels, so the SQL grows with the square of their number."""


def dialect_obstacle(rules: RuleSet, database: Database) -> str | None:
    """Say why a dialect could not read the rules' columns or name their labels, if it could not."""
    advice = "the Python module or the model file"
    for column in rules.used_columns:
        if column.kind in SEARCHED and not isinstance(database, Searching):
            parts = "words" if column.kind == "text" else "items"
            return (
                f"{database.title} cannot split {name_text(column.name)} into {parts} as the rules "
                f"do, so it would not predict alike. Use SQL for DuckDB or PostgreSQL, {advice}."
            )
    for name in (*(column.name for column in rules.used_columns), *rules.labels):
        if fault := database.name_fault(name, is_label=name in rules.labels):
            return (
                f"{database.title} cannot name a column {name_text(name)}, which {fault}. "
                f"Rename it and learn again, or use {advice}."
            )
    read = [column.name for column in rules.used_columns]
    in_table = [*rules.columns_by_name, *rules.labels]
    # A table may hold the labels too. Loading it renames the second of two such names, whichever
    # that is, and both then stand for the first.
    if twins := _twins(read, in_table, database) or _twins(rules.labels, rules.labels, database):
        first, second = map(name_text, twins)
        return (
            f"{database.title} takes {first} and {second} for the same name. "
            f"Rename one and learn again, or use {advice}."
        )
    if max(len(rules.labels), len(rules.used_columns)) > database.most_columns:
        return f"{_too_wide(database)}. Use {advice}."
    return None


def probability_obstacle(rules: RuleSet, database: Database) -> str | None:
    """Say why a dialect that can give the labels could not add their probabilities, if so."""
    if clash := name_clash(rules.labels):
        return clash
    advice = "Leave out the probabilities, or use the Python module or the model file."
    names = [probability_name(label) for label in rules.labels]
    outputs = output_names(rules, probabilities=True)
    for name in names:
        if fault := database.name_fault(name, is_label=True):
            return (
                f"{database.title} cannot name a column {name_text(name)}, which {fault}. {advice}"
            )
    if twins := _twins(names, outputs, database):
        first, second = map(name_text, twins)
        return f"{database.title} takes {first} and {second} for the same name. {advice}"
    if len(outputs) > database.most_columns:
        return f"{_too_wide(database)}, and each label needs two. {advice}"
    return None


def check_kept_columns(
    keep: Sequence[str], outputs: Sequence[str], rules: RuleSet, database: Database
) -> None:
    """Refuse columns of the table that cannot stand beside the query's `outputs`."""
    for name in keep:
        if fault := _keep_fault(name, rules, database, keep, outputs):
            raise DataError(f"The SQL cannot keep the column {name!r}: {fault}.")
    if len(keep) + len(outputs) > database.most_columns:
        raise DataError(f"{_too_wide(database)}. Keep fewer.")


def _twins(names: Sequence[str], others: Sequence[str], database: Database) -> tuple[str, ...]:
    """Return a name and a different one of the others that the database cannot tell apart."""
    by_key = defaultdict(list)
    for other in others:
        by_key[database.name_key(other)].append(other)
    for name in names:
        for other in by_key[database.name_key(name)]:
            if other != name:
                return name, other
    return ()


def _keep_fault(
    name: str, rules: RuleSet, database: Database, keep: Sequence[str], outputs: Sequence[str]
) -> str | None:
    if not name:
        return "it has no name. Name one"
    if name in outputs:
        return f"a {'label' if name in rules.labels else 'probability'} has that name. Keep another"
    others = [*keep, *outputs, *rules.columns_by_name]
    if twins := _twins([name], others, database):
        return f"{database.title} takes {twins[1]!r} for the same name. Keep another, or none"
    return None


def output_names(rules: RuleSet, probabilities: bool) -> list[str]:
    """Return the names of the columns that the query adds."""
    names = list(rules.labels)
    if probabilities:
        names += map(probability_name, rules.labels)
    return names


def _too_wide(database: Database) -> str:
    return f"{database.title} cannot select over {database.most_columns:,} columns"
