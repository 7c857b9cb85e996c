"""A rule set as text, as a table, or as code that predicts exactly as it does."""

import pandas as pd

from mlcore.rules.codegen.python import to_python
from mlcore.rules.codegen.sql import MOST_RANKED, to_sql
from mlcore.rules.expressions import FINDING
from mlcore.rules.printing import name_text
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError
from mlcore.support.safe_csv import to_csv

__all__ = ["export"]


def export(rules: RuleSet, form: str, table: str = "data") -> str:
    """Write the rules as "text", "csv", "python" or "sql". The SQL reads from `table`."""
    if reason := obstacle(rules, form):
        raise DataError(reason)
    match form:
        case "text":
            return f"# {rules.how_rules_combine}\n{rules}\n"
        case "csv":
            frame = rules.to_frame().assign(edited=[int(rule.edited) for rule in rules])
            frame.index = pd.Index(rules.numbers, name="rule")
            lines = pd.DataFrame({"then": rules.decision_lines}, dtype=object)
            return to_csv(pd.concat([frame.reset_index().astype(str), lines]))
        case "python":
            return to_python(rules)
        case "sql":
            return to_sql(rules, table)
    raise DataError(f"There is no format {form!r}. Choose text, csv, python or sql.")


def obstacle(rules: RuleSet, form: str) -> str | None:
    """Say why a format could not predict exactly as the rules do, if it could not."""
    searched = [column for column in rules.used_columns if column.kind in FINDING]
    if form == "sql" and searched:
        parts = "words" if searched[0].kind == "text" else "items"
        return (
            f"Standard SQL cannot split {name_text(searched[0].name)} into {parts} as the rules "
            "do, so it would not predict alike. Use the Python module or the model file."
        )
    advice = "Use the model file, or choose thresholds on the Rules page."
    if rules.decision.by == "gfm" and form in ("python", "sql"):
        return f"{'SQL' if form == 'sql' else 'The Python module'} cannot carry GFM. {advice}"
    if rules.decision.by == "top" and form == "sql" and len(rules.labels) > MOST_RANKED:
        return f"SQL cannot carry the top k of more than {MOST_RANKED} labels. {advice}"
    return None
