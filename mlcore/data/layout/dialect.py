"""Guessing what parts a CSV file's cells."""

import csv
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

from mlcore.data.formats.delimited import DECLARATION, NO_DELIMITER, Dialect
from mlcore.data.formats.text import TextFile
from mlcore.data.layout.header import FEWEST_TOP_ROWS, TOP_CELLS, TOP_ROWS, has_names
from mlcore.support.limits import check_counts

# The rarer a delimiter is inside cells, the earlier it stands, and the earlier wins a tie.
_DELIMITERS = "\t;,|"
# A cell takes about eight characters, so this is as much as the search for the header looks at.
_TOP_CHARACTERS = 8 * TOP_CELLS


def find_dialect(
    text: TextFile,
    delimiter: str | None = None,
    quote: str | None = None,
    expected: Collection[str] = (),
    usual: Dialect | None = None,
) -> Dialect:
    """Take the delimiter that Excel's `sep=` line names, or that splits most rows equally.

    For rows to predict, it must give a header with the `expected` names. `usual`, which is the
    training file's dialect, is tried first.
    """
    top = _top_lines(text)
    if delimiter is None and top and (declared := DECLARATION.fullmatch(top[0])):
        delimiter = declared[1]
    quote_or_default = '"' if quote is None else quote
    candidates = [Dialect(mark, quote_or_default) for mark in delimiter or _DELIMITERS]
    if usual and delimiter in (None, usual.delimiter) and quote in (None, usual.quote):
        candidates.insert(0, usual)
    check_counts(
        text.name, columns=max(top[0].count(c.delimiter) for c in candidates) if top else 0
    )
    rows = {dialect: _rows(top, dialect) for dialect in candidates}

    header_widths = {}
    for dialect in candidates if expected else ():
        if header := next((cells for cells in rows[dialect] if has_names(cells, expected)), None):
            header_widths[dialect] = len(header)
    if delimiter is None and 1 in header_widths.values():
        return Dialect(NO_DELIMITER, quote_or_default)  # In a lone column, any mark is just text.
    best = max(header_widths or candidates, key=lambda dialect: _agreement(rows[dialect]))
    return best if delimiter or _agreement(rows[best]) else Dialect(",", quote_or_default)


def _top_lines(text: TextFile) -> list[str]:
    top: list[str] = []
    for line in islice(filter(str.strip, text.lines()), TOP_ROWS):
        top.append(line)
        if len(top) >= FEWEST_TOP_ROWS and sum(map(len, top)) > _TOP_CHARACTERS:
            break
    return top


def _rows(lines: list[str], dialect: Dialect) -> list[list[str]]:
    rows = []
    with suppress(csv.Error):
        for cells in dialect.reader(lines):
            rows.append(cells)  # noqa: PERF402 (The rows before an error count.)
    return rows


def _agreement(rows: list[list[str]]) -> float:
    """Return the largest share of the rows that have the same number of cells, above one."""
    widths = Counter(map(len, rows))
    return max((n_rows / len(rows) for width, n_rows in widths.items() if width > 1), default=0)
