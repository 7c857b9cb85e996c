"""A rule set as text, as a table, or as code that predicts exactly as it does."""

from mlcore.data.errors import DataError
from mlcore.data.spreadsheets import to_csv
from mlcore.rules.python_export import to_python
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.sql_export import to_sql

__all__ = ["export"]


def export(rules: RuleSet, form: str, table: str = "data") -> str:
    """Write the rules as "text", "csv", "python" or "sql". The SQL reads from `table`."""
    match form:
        case "text":
            return f"# {rules.how_rules_combine}\n{rules}\n"
        case "csv":
            frame = rules.to_frame().assign(edited=[int(rule.edited) for rule in rules])
            return to_csv(frame.reset_index())
        case "python":
            return to_python(rules)
        case "sql":
            return to_sql(rules, table)
    raise DataError(f"There is no format {form!r}. Choose text, csv, python or sql.")
