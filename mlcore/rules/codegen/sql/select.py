"""A rule set as one SELECT: its cells are read, its rules vote, and the votes become labels."""

from collections import defaultdict
from collections.abc import Sequence

from mlcore.data.columns import SEARCHED
from mlcore.rules.codegen.sql.cells import read_cell
from mlcore.rules.codegen.sql.conditions import ConditionWriter
from mlcore.rules.codegen.sql.dialects import Database, Searching
from mlcore.rules.codegen.sql.label_columns import label_columns
from mlcore.rules.codegen.sql.probability_columns import probability_columns, tallies
from mlcore.rules.codegen.sql.query import Query
from mlcore.rules.display.probability_names import name_clash, probability_name
from mlcore.rules.expressions import Condition, readings
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.errors import DataError

_TYPES = {
    "number": "a number or a boolean",
    "category": "text with no spaces around it, a number or a boolean",
    "ordered": "text with no spaces around it, a number or a boolean",
    "date": "a date, a timestamp, or text such as '2024-01-31 08:00:00'",
    "text": "text",
    "list": "an array, or text such as 'a; b'",
}
MOST_RANKED = 50
"""Ranking compares every pair of labels, so the SQL grows with the square of their number."""


def dialect_obstacle(rules: RuleSet, dialect: Database) -> str | None:
    """Say why a dialect could not read the rules' columns or name their labels, if it could not."""
    advice = "the Python module or the model file"
    for column in rules.used_columns:
        if column.kind in SEARCHED and not isinstance(dialect, Searching):
            parts = "words" if column.kind == "text" else "items"
            return (
                f"{dialect.title} cannot split {name_text(column.name)} into {parts} as the rules "
                f"do, so it would not predict alike. Use SQL for DuckDB or PostgreSQL, {advice}."
            )
    for name in (*(column.name for column in rules.used_columns), *rules.labels):
        if fault := dialect.name_fault(name, is_label=name in rules.labels):
            return (
                f"{dialect.title} cannot name a column {name_text(name)}, which {fault}. "
                f"Rename it and learn again, or use {advice}."
            )
    read, columns = ([c.name for c in part] for part in (rules.used_columns, rules.columns))
    # A table may hold the labels too. Loading it renames the second of two such names, whichever
    # that is, and both then stand for the first.
    twins = _twins(read, [*columns, *rules.labels], dialect)
    if twins := twins or _twins(rules.labels, rules.labels, dialect):
        first, second = map(name_text, twins)
        return (
            f"{dialect.title} takes {first} and {second} for the same name. "
            f"Rename one and learn again, or use {advice}."
        )
    if max(len(rules.labels), len(rules.used_columns)) > dialect.most_columns:
        return f"{_too_wide(dialect)}. Use {advice}."
    return None


def probability_obstacle(rules: RuleSet, dialect: Database) -> str | None:
    """Say why a dialect that can give the labels could not add their probabilities, if so."""
    if clash := name_clash(rules.labels):
        return clash
    advice = "Leave out the probabilities, or use the Python module or the model file."
    names, outputs = [*map(probability_name, rules.labels)], _output_names(rules, True)
    for name in names:
        if fault := dialect.name_fault(name, is_label=True):
            return (
                f"{dialect.title} cannot name a column {name_text(name)}, which {fault}. {advice}"
            )
    if twins := _twins(names, outputs, dialect):
        first, second = map(name_text, twins)
        return f"{dialect.title} takes {first} and {second} for the same name. {advice}"
    if len(outputs) > dialect.most_columns:
        return f"{_too_wide(dialect)}, and each label needs two. {advice}"
    return None


def _twins(names: Sequence[str], others: Sequence[str], dialect: Database) -> tuple[str, ...]:
    """Return a name and a different one of the others that the database cannot tell apart."""
    by_key = defaultdict(list)
    for other in others:
        by_key[dialect.name_key(other)].append(other)
    for name in names:
        for other in by_key[dialect.name_key(name)]:
            if other != name:
                return name, other
    return ()


def _keep_fault(
    name: str, rules: RuleSet, dialect: Database, keep: Sequence[str], outputs: Sequence[str]
) -> str | None:
    if not name:
        return "it has no name. Name one"
    if name in outputs:
        return f"a {'label' if name in rules.labels else 'probability'} has that name. Keep another"
    others = [*keep, *outputs, *(column.name for column in rules.columns)]
    if twins := _twins([name], others, dialect):
        return f"{dialect.title} takes {twins[1]!r} for the same name. Keep another, or none"
    return None


def to_sql(
    rules: RuleSet, table: str, dialect: Database, keep: Sequence[str], probabilities: bool
) -> str:
    if not table:
        raise DataError("Name the table that the SQL reads from.")
    outputs = _output_names(rules, probabilities)
    for name in keep:
        if fault := _keep_fault(name, rules, dialect, keep, outputs):
            raise DataError(f"The SQL cannot keep the column {name!r}: {fault}.")
    if len(keep) + len(outputs) > dialect.most_columns:
        raise DataError(f"{_too_wide(dialect)}. Keep fewer.")
    query = Query(f"{dialect.table(table)} t", [column.name for column in rules.used_columns])
    query.carried = [f"t.{dialect.name(name)}" for name in keep]
    if rules.used_columns:
        query.nest(_cells(rules, dialect), "t", dialect.once)
    writer = ConditionWriter(rules.used_columns, dialect)
    tests = [writer.body(rule.body) for rule in rules]
    if probabilities:
        query.carried += tallies(rules, tests, dialect)
    columns = label_columns(rules, tests, query, dialect)
    if probabilities:
        tallied = query.carried[len(keep) :]
        query.carried = query.carried[: len(keep)] + columns
        columns = probability_columns(rules, tallied, query, dialect)
    named = zip(query.carried + columns, [*keep, *outputs], strict=True)
    select = query.select([f"{value} AS {dialect.name(name)}" for value, name in named])
    if any(column.kind == "date" for column in rules.used_columns):
        select = dialect.in_utc(select)
    return f"{_preface(rules, dialect, probabilities)}{select}{dialect.guard};\n"


def _output_names(rules: RuleSet, probabilities: bool) -> list[str]:
    return [*rules.labels, *map(probability_name, rules.labels if probabilities else ())]


def _too_wide(dialect: Database) -> str:
    return f"{dialect.title} cannot select over {dialect.most_columns:,} columns"


def _preface(rules: RuleSet, dialect: Database, probabilities: bool) -> str:
    also = ", and has another for its probability" if probabilities else ""
    lines = [
        f"Multi-label rules, exported by rulescope for {dialect.title}. "
        f"Each label is a column of 0 and 1{also}.",
        *dialect.caveats,
        "The table must hold clean values of these types, with NULL for a gap:",
        *(f"  {name_text(column.name)}: {_TYPES[column.kind]}" for column in rules.used_columns),
    ]
    return "".join(f"-- {line}\n" for line in lines)


def _cells(rules: RuleSet, database: Database) -> list[str]:
    asked = defaultdict(list)
    for reading in (found for rule in rules for found in readings(rule.body)):
        if isinstance(reading, Condition):
            asked[reading.column].append(reading)
    return [
        f"{read_cell(column, asked[column.name], database)} AS {database.cell_name(column.name)}"
        for column in rules.used_columns
    ]
