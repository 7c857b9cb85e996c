"""A rule set as one SELECT: its cells are read, its rules vote, and the votes become labels."""

from collections import defaultdict
from collections.abc import Sequence

from mlcore.data.columns import SEARCHED
from mlcore.rules.codegen.sql.cells import read_cell
from mlcore.rules.codegen.sql.conditions import ConditionWriter, flag
from mlcore.rules.codegen.sql.dialects import Database, Searching
from mlcore.rules.expressions import Condition, readings
from mlcore.rules.printing import name_text
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError

_TYPES = {
    "number": "a number or a boolean",
    "category": "text with no spaces around it, a number or a boolean",
    "ordered": "text with no spaces around it, a number or a boolean",
    "date": "a date, a timestamp, or text such as '2024-01-31 08:00:00'",
    "text": "text",
    "list": "an array, or text such as 'a; b'",
}
_LONGEST_SUM = 200  # Databases limit how deep an expression may be.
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
        return f"{dialect.title} cannot select over {dialect.most_columns:,} columns. Use {advice}."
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


def _keep_fault(name: str, rules: RuleSet, dialect: Database, keep: Sequence[str]) -> str | None:
    if not name:
        return "it has no name. Name one"
    if name in rules.labels:
        return "a label has that name. Keep another"
    others = [*keep, *rules.labels, *(column.name for column in rules.columns)]
    if twins := _twins([name], others, dialect):
        return f"{dialect.title} takes {twins[1]!r} for the same name. Keep another, or none"
    return None


def to_sql(rules: RuleSet, table: str, dialect: Database, keep: Sequence[str]) -> str:
    if not table:
        raise DataError("Name the table that the SQL reads from.")
    for name in keep:
        if fault := _keep_fault(name, rules, dialect, keep):
            raise DataError(f"The SQL cannot keep the column {name!r}: {fault}.")
    source, kept = f"{dialect.table(table)} t", [f"t.{dialect.name(name)}" for name in keep]

    def nest(columns: list[str], alias: str, end: str = "") -> None:
        nonlocal source, kept
        aliases = _free_names(rules, len(kept))
        carried = [f"{value} AS {name}" for value, name in zip(kept, aliases, strict=True)]
        source, kept = f"(\n{_select(carried + columns, source)}{end}\n) {alias}", aliases

    if rules.used_columns:
        nest(_cells(rules, dialect), "t", dialect.once)
    writer = ConditionWriter(rules.used_columns, dialect)
    tests = [writer.body(rule.body) for rule in rules]
    if rules.otherwise is not None:
        nest([_class_place(rules, tests)], "classes", dialect.once)
        columns = [flag(f"place = {place}") for place in range(len(rules.labels))]
    elif not rules.voting_kind.has_points:
        columns = [_given(rules, label, tests) for label in rules.labels]
    elif rules.ranks_labels:
        starts = enumerate(zip(rules.labels, rules.starts, strict=True))
        points = [f"{start} + {_points(rules, n, tests)} AS p{i}" for i, (n, start) in starts]
        nest(points, "points", dialect.once)
        columns = [_among_top(rules, place) for place in range(len(rules.labels))]
    else:
        marks = zip(rules.labels, rules.pass_marks, strict=True)
        columns = [flag(f"{_points(rules, label, tests)} >= {mark}") for label, mark in marks]
    if rules.graded:
        names = [f"g{place}" for place in range(len(columns))]
        flags = [f"{value} AS {name}" for value, name in zip(columns, names, strict=True)]
        nest(flags, "grades", dialect.once)
        columns = [flag(f"1 IN ({', '.join(names[place:])})") for place in range(len(names))]
    named = zip(kept + columns, [*keep, *rules.labels], strict=True)
    select = _select([f"{value} AS {dialect.name(name)}" for value, name in named], source)
    if any(column.kind == "date" for column in rules.used_columns):
        select = dialect.in_utc(select)
    return f"{_preface(rules, dialect)}{select}{dialect.guard};\n"


def _preface(rules: RuleSet, dialect: Database) -> str:
    lines = [
        f"Multi-label rules, exported by rulescope for {dialect.title}. "
        "Each label is a column of 0 and 1.",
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


def _free_names(rules: RuleSet, count: int) -> list[str]:
    """Names for kept columns inside the query, where a rule may read the same column."""
    start = "kept"
    while any(column.name.lower().startswith(start) for column in rules.used_columns):
        start += "_"
    return [f"{start}{place}" for place in range(count)]


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"


def _given(rules: RuleSet, label: str, tests: list[str]) -> str:
    votes = rules.votes[label]
    asked = range(max(votes, default=-1) + 1) if rules.voting_kind.is_ordered else votes
    cases = "".join(
        f"    WHEN {tests[r]} THEN {int(r in votes)} -- rule {rules.numbers[r]}\n" for r in asked
    )
    return f"CASE\n{cases}    ELSE 0\n  END" if votes else "0"


def _class_place(rules: RuleSet, tests: list[str]) -> str:
    """Number each row's class, from 0."""
    cases = "".join(
        f"    WHEN {test} THEN {rules.labels.index(rule.labels[0])} -- rule {number}\n"
        for number, rule, test in zip(rules.numbers, rules, tests, strict=True)
    )
    last = rules.labels.index(str(rules.otherwise))
    return f"CASE\n{cases}    ELSE {last}\n  END AS place" if cases else f"{last} AS place"


def _points(rules: RuleSet, label: str, tests: list[str]) -> str:
    terms = [
        f"CASE WHEN {tests[r]} THEN {points:.0f} ELSE 0 END -- rule {rules.numbers[r]}\n    "
        for r, points in rules.votes[label].items()
    ]
    return f"(\n    {_sum(terms)})"


def _among_top(rules: RuleSet, place: int) -> str:
    """Count the labels that are ahead of this one. An earlier one is ahead in a tie."""
    ahead = [
        flag(f"p{other} {'>=' if other < place else '>'} p{place}") + "\n    "
        for other in range(len(rules.labels))
        if other != place
    ]
    return flag(f"(\n    {_sum(ahead)}) < {rules.decision.k}")


def _sum(terms: list[str]) -> str:
    if len(terms) > _LONGEST_SUM:
        return f"({_sum(terms[: len(terms) // 2])}) + ({_sum(terms[len(terms) // 2 :])})"
    return "+ ".join(terms) or "0"
