"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mlcore.data.errors import DataError
from mlcore.data.formats.files import File
from mlcore.data.formats.grid import TOP_ROWS, Row

# The rarer a separator is inside cells, the earlier it stands.
_SEPARATORS = "\t;,|"
_DECLARED = re.compile(r'"?sep=([^"\n ])"?[,;\s]*', re.IGNORECASE)
_LONGEST_CELL = 2**24


def find_separator(file: File) -> str:
    """The one that Excel's `sep=` line names, or that splits most lines into equal parts."""
    top = list(islice(filter(str.strip, file.lines()), TOP_ROWS))
    if top and (declared := _DECLARED.fullmatch(top[0])):
        return declared[1]

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(top, delimiter=separator, skipinitialspace=True):
                widths[len(cells)] += len(cells) > 1
        return max(widths.values(), default=0)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def read_rows(file: File, separator: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        for number, line in enumerate(file.lines()):
            yield "" if number == 0 and _DECLARED.fullmatch(line) else line
        ended = True

    # Strict parsing would also refuse padding after a closing quote.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    number = 1
    with suppress(csv.Error):
        for cells in reader:
            if ended:  # only an open quote makes the reader look past the last line
                break
            yield number, cells
            number = reader.line_num + 1
        else:
            return
    raise DataError(
        f"{file.name}, line {number}: a quote is opened and never closed. "
        'Close it, and write a quote inside a cell as "".'
    )
