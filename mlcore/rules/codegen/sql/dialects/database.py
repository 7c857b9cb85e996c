"""What the export asks of a database's dialect.

It does not know the types of the table's columns. So each reading of a cell must be valid SQL for a
column of any type, and mostly goes by way of its text.
"""

import re
import sys
from abc import ABC, abstractmethod

import numpy as np
import pandas as pd

from mlcore.support.errors import DataError

# The databases' own casts take more than these, such as 0x10, `now`, or 01/02/2024 in whichever
# order the connection is set to. The patterns keep to what all their regular expressions share.
NUMBER = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$"
DAY = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
CLOCK = "[ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
OFFSET = "[+-][0-9]{2}(:?[0-5][0-9])?"
_FIRST_GROUP = r"\1"

BLANK_CODES = (9, 10, 13, 32, 160)  # tab, line feed, carriage return, space, no-break space
_MOST_ARGUMENTS = 100  # An SQLite function may take no more than this in some builds.


class Database(ABC):
    """A dialect. Its methods take and return pieces of SQL, but for names and constants."""

    title: str
    name_quote = '"'
    double_type = "DOUBLE PRECISION"
    most_columns = sys.maxsize
    least = "LEAST"
    greatest_function = "GREATEST"
    once = ""
    """Ends a subquery, so that its columns are not worked out again wherever they are used."""
    guard = ""
    """Ends the query, so that another database refuses it."""
    no_moment = "NULL"
    """NULL, with the type that `moment` gives."""
    caveats: tuple[str, ...] = ()

    def name(self, name: str) -> str:
        return _quoted(name, self.name_quote)

    def cell_name(self, name: str) -> str:
        """What the rules' tests call a column."""
        return self.name(name)

    def name_fault(self, name: str, *, is_label: bool) -> str | None:
        """Say why a column cannot have a name, if it cannot, in words that follow "which"."""
        return None

    def name_key(self, name: str) -> bytes:
        """Names with the same key are one name here. Most ignore the case of A to Z alone."""
        return name.encode().lower()

    def table(self, table: str) -> str:
        """Dots part a schema from its table, except in double quotes."""
        part = r'"((?:[^"]|"")+)"|([^."][^.]*)'
        if not re.fullmatch(rf"(?:{part})(?:\.(?:{part})){{0,2}}", table):
            raise DataError(
                f"{table!r} is not a table's name. Write it as orders or sales.orders, with "
                "double quotes around a part that holds a dot."
            )
        names = (bare or quoted.replace('""', '"') for quoted, bare in re.findall(part, table))
        return ".".join(map(self.name, names))

    def string(self, text: str) -> str:
        return _quoted(text, "'")

    def constant(self, value: float) -> str:
        """Without an exponent it would be a decimal."""
        return repr(value) if "e" in repr(value) else f"{value!r}e0"

    def moment_constant(self, value: pd.Timestamp) -> str:
        """A constant that compares with what `moment` gives."""
        iso_text = str(np.datetime_as_string(value.to_datetime64(), "us"))
        return f"'{iso_text.replace('T', ' ')}'"

    def double(self, value: str) -> str:
        return f"CAST({value} AS {self.double_type})"

    def greatest(self, values: list[str]) -> str:
        if len(values) > _MOST_ARGUMENTS:
            half = len(values) // 2
            values = [self.greatest(values[:half]), self.greatest(values[half:])]
        return values[0] if len(values) == 1 else f"{self.greatest_function}({', '.join(values)})"

    def exp(self, value: str) -> str:
        """e to the power of a double between -700 and 700."""
        return f"EXP({value})"

    def nan_as_gap(self, value: str) -> str:
        """A double, with NULL in place of NaN. Most databases have no NaN."""
        return value

    def in_utc(self, select: str) -> str:
        """A whole query, made to read timestamps in UTC where the connection's zone would count."""
        return select

    @abstractmethod
    def holds_number(self, cell: str) -> str:
        """Whether the cell is a number or a boolean."""

    @abstractmethod
    def is_encoded(self, cell: str) -> str:
        """Whether a cell that is no number is JSON or bytes, so that its text is not its value."""

    @abstractmethod
    def number(self, cell: str) -> str:
        """A cell that `holds_number`, as a double. A 32-bit float is its shortest decimal."""

    @abstractmethod
    def text(self, cell: str) -> str:
        """The cell as text that equals only the very same characters."""

    @abstractmethod
    def word(self, cell: str) -> str:
        """The cell as text with no blanks around it. A date or a timestamp is spelt year first."""

    @abstractmethod
    def spells_number(self, word: str) -> str:
        """Whether the whole of a `word` is a decimal number."""

    @abstractmethod
    def moment(self, word: str) -> str:
        """A `word` in UTC, or as it is if it has no zone. It compares with ISO text.

        A word that is no date gives NULL, or stops the query.
        """

    @abstractmethod
    def stop(self, message: str, cell: str) -> str:
        """A number whose working out stops the query, with an error that holds the message.

        It reads the cell, since a database may work out a constant before it sees any row.
        """


class Searching(Database):
    """A database with arrays, regular expressions and Unicode's normal forms.

    Only such a one can search texts and lists. The attributes below are templates for `str.format`.
    """

    no_moment = "CAST(NULL AS TIMESTAMP)"
    escape: str
    """A character in a regular expression, by its number."""
    composed: str
    """A text in the form NFC."""
    bind: str
    """A `body` in which `word` stands for a `value`."""
    each: str
    """The array of a `body` for each `item` of some `items`."""
    as_json: str
    """An array as JSON, and any other cell as its text."""
    from_json: str
    """The array of the texts in a JSON list."""
    is_match: str
    """Whether a `pattern` matches anywhere in a `text`."""
    all_matches: str
    """The array of the first group of each match of a `pattern` in a `text`."""

    def nan_as_gap(self, value: str) -> str:
        """These databases take NaN for the greatest number."""
        return f"NULLIF({value}, 'NaN')"

    def matches(self, text: str, pattern: str) -> str:
        return self.is_match.format(text=text, pattern=self.string(pattern))

    def spells_number(self, word: str) -> str:
        return self.matches(word, NUMBER)

    def moment(self, word: str) -> str:
        # Before standard time, a zone's offset had seconds, and a timestamp prints them.
        zone = f" ?(Z|UTC|{OFFSET}(:[0-9]{{2}})?)"
        # PostgreSQL would round to microseconds, where the model cuts.
        cut = f"regexp_replace({word}, '([.][0-9]{{6}})[0-9]+', {self.string(_FIRST_GROUP)})"
        # DuckDB takes what follows a space for the name of a zone.
        zoned = f"replace(replace({cut}, ' +', '+'), ' -', '-')"
        return (
            f"CASE WHEN {self.matches(word, f'^{DAY}({CLOCK})?$')}\n"
            f"    THEN CAST({cut} AS TIMESTAMP)\n"
            f"  WHEN {self.matches(word, f'^{DAY}{CLOCK}{zone}$')}\n"
            f"    THEN CAST({zoned} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' END"
        )

    def _trimmed(self, text: str) -> str:
        blanks = " || ".join(f"chr({code})" for code in BLANK_CODES)
        return f"trim({text}, {blanks})"


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r}. Remove it from the data.")
    return quote + text.replace(quote, 2 * quote) + quote
