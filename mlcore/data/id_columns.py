"""The columns that say what a row is about, by which its labels can be joined to it."""

import re

from mlcore.data.dataset import Dataset
from mlcore.data.layout.identifiers import IDENTIFIER, NAME, ROW_NUMBER

STAND_INS = "it only says how rows are held out"
"""The reason in `Reading.left_out` for made-up values that take a private column's place."""
_NO_HEADING = re.compile(r"column_\d+|Unnamed: .*")


def id_columns(data: Dataset) -> tuple[str, ...]:
    """Return their names. A database's table would lack one that had no heading."""
    if (reading := data.reading) is None:
        return ()
    found = [n for n, why in reading.left_out.items() if why in (ROW_NUMBER, IDENTIFIER, NAME)]
    found += filter(None, [reading.label_options.get("item"), reading.repeated_id])
    return tuple(
        name
        for name in dict.fromkeys(found)
        if not _NO_HEADING.fullmatch(name)
        and name not in data.Y
        and reading.left_out.get(name) != STAND_INS
    )
