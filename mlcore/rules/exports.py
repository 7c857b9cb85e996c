"""A rule set as text, as a table, or as code that predicts exactly as it does."""

from collections.abc import Sequence

import pandas as pd

from mlcore.rules.codegen.python.module import to_python
from mlcore.rules.codegen.sql.dialects.by_name import find_dialect
from mlcore.rules.codegen.sql.obstacles import MOST_RANKED, dialect_obstacle, probability_obstacle
from mlcore.rules.codegen.sql.select import to_sql
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.unmeasured import NO_PROBABILITIES, is_measured
from mlcore.rules.text.writing import write_text
from mlcore.support.errors import DataError
from mlcore.support.safe_csv import to_csv

__all__ = ["export"]


def export(
    rules: RuleSet,
    form: str,
    table: str = "data",
    *,
    dialect: str | None = None,
    keep: Sequence[str] = (),
    probabilities: bool = False,
) -> str:
    """Write the rules as "text", "csv", "python" or "sql".

    The SQL reads from `table`, and gives the columns in `keep` before the labels. Its `dialect` is
    "duckdb", "postgres", "mysql" or "sqlite". Without one it is SQLite's, and runs nowhere else.

    With `probabilities`, the Python module gains `predict_proba(row)`, and the SQL a column
    `probability NAME` for each label. Both agree with `rules.predict_proba`.
    """
    keep = [keep] if isinstance(keep, str) else list(dict.fromkeys(keep))
    if form != "sql" and (dialect or keep):
        raise DataError("Only SQL has a dialect or keeps columns. Choose the format sql.")
    if reason := obstacle(rules, form, dialect, probabilities):
        raise DataError(reason)
    match form:
        # These two hold no probabilities to set against a cut-off, so muted votes are left out.
        case "text":
            return write_text(rules.unmuted)
        case "csv":
            return _write_csv(rules.unmuted)
        case "python":
            return to_python(trimmed(rules, most_choices=0), probabilities)
        case "sql":
            database = find_dialect(dialect)
            return to_sql(trimmed(rules, most_choices=0), table, database, keep, probabilities)
    raise DataError(f"There is no format {form!r}. Choose text, csv, python or sql.")


def _write_csv(rules: RuleSet) -> str:
    """Return a row for each rule, and then one for each of the `decision_lines`."""
    rule_rows = rules.to_frame().assign(edited=[int(rule.edited) for rule in rules])
    decision_rows = pd.DataFrame({"then": rules.decision_lines}, dtype=object)
    return to_csv(pd.concat([rule_rows.reset_index().astype(str), decision_rows]))


def obstacle(
    rules: RuleSet, form: str, dialect: str | None = None, probabilities: bool = False
) -> str | None:
    """Say why a format could not predict exactly as the rules do, if it could not."""
    if probabilities and form in ("text", "csv"):
        return (
            f"The format {form} only lists the rules, and cannot carry probabilities. "
            "Choose python or sql."
        )
    if probabilities and not is_measured(rules):
        return NO_PROBABILITIES
    advice = "Use the model file, or choose thresholds on the Rules page."
    if rules.decision.by == "gfm" and form in ("python", "sql"):
        return f"{'SQL' if form == 'sql' else 'The Python module'} cannot carry GFM. {advice}"
    if rules.decision.by == "top" and form == "sql" and len(rules.labels) > MOST_RANKED:
        return f"SQL cannot carry the top k of more than {MOST_RANKED} labels. {advice}"
    if form != "sql":
        return None
    database = find_dialect(dialect)
    if reason := dialect_obstacle(rules, database):
        return reason
    return probability_obstacle(rules, database) if probabilities else None
