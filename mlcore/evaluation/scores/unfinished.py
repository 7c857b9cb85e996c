"""A table of scores that still lacks folds says so itself, and so does all that is made of it."""

import pandas as pd

UNFINISHED = "unfinished"
"""Only such a table has this column. It says "2 of 5 folds done", or nothing if a row has ended."""


def is_unfinished(table: pd.DataFrame) -> pd.Series:
    """Mark the rows that still lack folds."""
    if UNFINISHED not in table:
        return pd.Series(False, table.index)
    return table[UNFINISHED].astype(str).str.fullmatch(r"\d+ of \d+ folds? done", na=False)


def unfinished_notice(table: pd.DataFrame) -> str:
    """Return a sentence for an unfinished table, and nothing for a finished one."""
    n_unfinished = is_unfinished(table).sum()
    if not n_unfinished:
        return ""
    return f"This comparison is unfinished: {n_unfinished} of {len(table)} scores lack folds."
