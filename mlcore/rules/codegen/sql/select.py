"""A rule set as one SELECT: its cells are read, its rules vote, and the votes become labels."""

from collections.abc import Sequence

from mlcore.rules.codegen.sql.cells import read_cell
from mlcore.rules.codegen.sql.conditions import ConditionWriter
from mlcore.rules.codegen.sql.dialects.database import Database
from mlcore.rules.codegen.sql.label_columns import label_columns
from mlcore.rules.codegen.sql.obstacles import check_kept_columns, output_names
from mlcore.rules.codegen.sql.probability_columns import probability_columns, tallies
from mlcore.rules.codegen.sql.query import Query
from mlcore.rules.expressions import Condition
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


def to_sql(
    rules: RuleSet, table: str, database: Database, keep: Sequence[str], probabilities: bool
) -> str:
    """Return a query that gives the columns in `keep`, the labels, and any probabilities."""
    if not table:
        raise DataError("Name the table that the SQL reads from.")
    outputs = output_names(rules, probabilities)
    check_kept_columns(keep, outputs, rules, database)
    query = Query(f"{database.table(table)} t", [column.name for column in rules.used_columns])
    query.carried = [f"t.{database.name(name)}" for name in keep]
    if rules.used_columns:
        query.nest(_cells(rules, database), "t", database.once)
    writer = ConditionWriter(rules.used_columns, database)
    tests = [writer.body(rule.body) for rule in rules]
    if probabilities:
        # The tallies pass through the labels' subqueries, and then the labels through theirs.
        query.carried += tallies(rules, tests, database)
        labels = label_columns(rules, tests, query, database)
        kept, tallied = query.carried[: len(keep)], query.carried[len(keep) :]
        query.carried = kept + labels
        columns = probability_columns(rules, tallied, query, database)
    else:
        columns = label_columns(rules, tests, query, database)
    named = zip(query.carried + columns, [*keep, *outputs], strict=True)
    select = query.select([f"{value} AS {database.name(name)}" for value, name in named])
    if any(column.kind == "date" for column in rules.used_columns):
        select = database.in_utc(select)
    return f"{_preface(rules, database, probabilities)}{select}{database.guard};\n"


def _preface(rules: RuleSet, database: Database, probabilities: bool) -> str:
    also = ", and has another for its probability" if probabilities else ""
    lines = [
        f"Multi-label rules, exported by rulescope for {database.title}. "
        f"Each label is a column of 0 and 1{also}.",
        *database.caveats,
        "The table must hold clean values of these types, with NULL for a gap:",
        *(f"  {name_text(column.name)}: {_TYPES[column.kind]}" for column in rules.used_columns),
    ]
    return "".join(f"-- {line}\n" for line in lines)


def _cells(rules: RuleSet, database: Database) -> list[str]:
    """Return the columns of the innermost SELECT, which reads each cell that the rules need."""
    cells = []
    for column in rules.used_columns:
        uses = rules.readings_by_column[column.name]
        asked = [use for use in uses if isinstance(use, Condition)]
        cells.append(f"{read_cell(column, asked, database)} AS {database.cell_name(column.name)}")
    return cells
