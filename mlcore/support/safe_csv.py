"""Writing CSV that a spreadsheet shows as it is."""

import re

import pandas as pd

_FORMULA = re.compile(r"(?![-+]?[\d.,]*\d(?:[eE][-+]?\d+)?\Z)(?:\s*[-+=@]|[\t\r])")


def to_csv(table: pd.DataFrame, with_header: bool = True) -> str:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    safe = table.set_axis(range(table.shape[1]), axis=1)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe[place] = safe[place].astype(object).map(as_text)
    header = with_header and [*map(as_text, table.columns)]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def is_like_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell))


def as_text(cell: str) -> str:
    """Put an apostrophe before one cell, if a spreadsheet would run it as a formula."""
    return f"'{cell}" if is_like_formula(cell) else cell
