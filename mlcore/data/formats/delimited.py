"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mlcore.data.formats.archives import File
from mlcore.data.formats.grid import TOP_ROWS, Row
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts

# The rarer a separator is inside cells, the earlier it stands.
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^"\n ])"?[,;\s]*', re.IGNORECASE)
_LONGEST_CELL = 2**24


def find_separator(file: File) -> str:
    """The one that Excel's `sep=` line names, or that splits most rows into equal parts."""
    top = list(islice(filter(str.strip, file.lines()), TOP_ROWS))
    if top and (declared := _DECLARED.fullmatch(top[0])):
        return declared[1]
    check_counts(file.name, columns=max(map(top[0].count, _SEPARATORS)) if top else 0)

    def agreement(separator: str) -> float:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(top, delimiter=separator, skipinitialspace=True):
                widths[len(cells)] += 1
        return max((n / widths.total() for width, n in widths.items() if width > 1), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def read_rows(file: File, separator: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    record: list[str] = []

    def lines() -> Iterator[str]:
        for number, line in enumerate(file.lines()):
            record.append(line)
            yield "" if number == 0 and _DECLARED.fullmatch(line) else line

    number = 1
    try:
        for cells in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1 or record[0].count('"') % 2:
                # A stray quote swallows rows. Only strict parsing sees it, but it refuses padding.
                bare = (line.replace(" ", "") for line in record)
                next(csv.reader(bare, delimiter=separator, strict=True))
            yield number, cells
            number += len(record)
            record.clear()
    except csv.Error as error:
        raise DataError(
            f"{file.name}, line {number}: a quote is opened and not closed at the cell's end. "
            'Close it, and write a quote inside a cell as "".'
        ) from error
