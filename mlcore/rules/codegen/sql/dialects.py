"""How each database spells things, and reads a cell whose type the export does not know.

So each reading must be valid SQL for a column of any type, and mostly goes by way of its text.
"""

import re
import sys
from abc import ABC, abstractmethod

from mlcore.support.errors import DataError

DEFAULT_DIALECT = "sqlite"

# The databases' own casts take more than these, such as 0x10, `now`, or 01/02/2024 in whichever
# order the connection is set to. The patterns keep to what all their regular expressions share.
_NUMBER = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$"
_DAY = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_CLOCK = "[ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
_OFFSET = "[+-][0-9]{2}(:?[0-5][0-9])?"
_FIRST_GROUP = r"\1"

_BLANK_CODES = (9, 10, 13, 32, 160)  # tab, line feed, carriage return, space, no-break space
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
        return value

    def in_utc(self, select: str) -> str:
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
    """A database with arrays, regular expressions and Unicode's normal forms."""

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
    is_match: str
    all_matches: str
    """The array of the first group of each match of a `pattern` in a `text`."""

    def nan_as_gap(self, value: str) -> str:
        """These databases take NaN for the greatest number."""
        return f"NULLIF({value}, 'NaN')"

    def matches(self, text: str, pattern: str) -> str:
        return self.is_match.format(text=text, pattern=self.string(pattern))

    def spells_number(self, word: str) -> str:
        return self.matches(word, _NUMBER)

    def moment(self, word: str) -> str:
        # Before standard time, a zone's offset had seconds, and a timestamp prints them.
        zone = f" ?(Z|UTC|{_OFFSET}(:[0-9]{{2}})?)"
        # PostgreSQL would round to microseconds, where the model cuts.
        cut = f"regexp_replace({word}, '([.][0-9]{{6}})[0-9]+', {self.string(_FIRST_GROUP)})"
        # DuckDB takes what follows a space for the name of a zone.
        zoned = f"replace(replace({cut}, ' +', '+'), ' -', '-')"
        return (
            f"CASE WHEN {self.matches(word, f'^{_DAY}({_CLOCK})?$')}\n"
            f"    THEN CAST({cut} AS TIMESTAMP)\n"
            f"  WHEN {self.matches(word, f'^{_DAY}{_CLOCK}{zone}$')}\n"
            f"    THEN CAST({zoned} AS TIMESTAMPTZ) AT TIME ZONE 'UTC' END"
        )

    def _trimmed(self, text: str) -> str:
        blanks = " || ".join(f"chr({code})" for code in _BLANK_CODES)
        return f"trim({text}, {blanks})"


class _SQLite(Database):
    title = "SQLite"
    double_type = "REAL"
    most_columns = 2000
    least = "MIN"
    greatest_function = "MAX"
    once = "\nLIMIT -1 OFFSET 0"
    # Other databases would run much of this dialect, and give other labels.
    guard = "\nWHERE sqlite_version() IS NOT NULL"
    caveats = ("It runs only in SQLite. For another database, export again and name it.",)

    def cell_name(self, name: str) -> str:
        """SQLite renames a subquery's column that is called true or false."""
        return self.name(name + " (cell)" * (name.lower() in ("true", "false")))

    def constant(self, value: float) -> str:
        """SQLite may misread the last bit of a long decimal, but not of a binary fraction."""
        if abs(value) < 1e11 and round(value, 4) == value:
            return repr(value)
        top, bottom = value.as_integer_ratio()
        shift = max(top.bit_length() - 53, 0)
        sign, power = ("*", shift) if shift else ("/", bottom.bit_length() - 1)
        steps = "".join(f" {sign} {2 ** min(left, 62)}" for left in range(power, 0, -62))
        return f"({self.double(str(top >> shift))}{steps} /* {value!r} */)"

    def exp(self, value: str) -> str:
        """Many builds of SQLite have no EXP. This is right to 10 digits.

        It sums the series for a 16,384th of the value, and squares the result 14 times.
        """
        series = "1 + u / 7"
        for order in range(6, 0, -1):
            series = f"1 + u / {order} * ({series})"
        return (
            "(WITH RECURSIVE squares(n, y) AS (\n"
            f"      SELECT 0, {series}\n"
            f"        FROM (SELECT {value} / 16384.0 AS u)\n"
            "      UNION ALL SELECT n + 1, y * y FROM squares WHERE n < 14)\n"
            "    SELECT y FROM squares WHERE n = 14)"
        )

    def holds_number(self, cell: str) -> str:
        return f"typeof({cell}) IN ('integer', 'real')"

    def is_encoded(self, cell: str) -> str:
        """SQLite has no type for JSON: it is text, to the model too."""
        return f"typeof({cell}) = 'blob'"

    def number(self, cell: str) -> str:
        return self.double(cell)

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT) COLLATE BINARY"

    def word(self, cell: str) -> str:
        return f"trim({cell}, char({', '.join(map(str, _BLANK_CODES))}))"

    def spells_number(self, word: str) -> str:
        """CAST makes a number of any text. A comparison does so only if all of it is one."""
        return f"CAST({word} AS NUMERIC) = {word}"

    def moment(self, word: str) -> str:
        """SQLite's functions take only an offset such as +02:00, and round to milliseconds.

        They also take a number, `now` and 30 February, so the day must come back as it was.
        """
        return (
            "(SELECT datetime(substr(clock, 1, 19) || CASE\n"
            "      WHEN zone IN ('', 'Z', 'UTC') THEN ''\n"
            "      WHEN zone GLOB '[+-]??' THEN zone || ':00'\n"
            "      WHEN zone GLOB '[+-]????' THEN substr(zone, 1, 3) || ':' || substr(zone, 4)\n"
            "      WHEN zone GLOB '[+-]??:??' THEN zone END, '+0 days')\n"
            "    || '.' || substr(substr(clock, 21) || '000000', 1, 6)\n"
            "  FROM (SELECT substr(word, 1, length(word) - length(rest)) AS clock,"
            " trim(rest) AS zone\n"
            "    FROM (SELECT word, ltrim(substr(word, 17), ':.0123456789') AS rest\n"
            f"      FROM (SELECT {word} AS word)))\n"
            "  WHERE date(substr(clock, 1, 10), '+0 days') = substr(clock, 1, 10)\n"
            "    AND (length(clock) = 10 OR substr(clock, 11) GLOB '[ T]??:??*')\n"
            "    AND datetime(clock) IS NOT NULL)"
        )

    def stop(self, message: str, cell: str) -> str:
        """RAISE is for triggers alone, but the error about a bad JSON path quotes the path."""
        return f"json_extract('0', {self.string(message + ' It holds: ')} || quote({cell}))"


class _MySQL(Database):
    title = "MySQL"
    name_quote = "`"
    double_type = "DOUBLE"
    once = "\nLIMIT 18446744073709551615"
    caveats = ("To read dates in a view or inside another statement, SET time_zone = '+00:00'.",)

    def name_fault(self, name: str, *, is_label: bool) -> str | None:
        if max(name, default="") > "\uffff":
            return "holds an emoji or a character as rare"
        if name != name.strip(" \t\n\v\f\r") or name[:1] < " " or name[0] == "\x7f":
            return "starts or ends with a blank"
        return "is longer than 255 bytes" if len(name.encode()) > 255 else None

    def name_key(self, name: str) -> bytes:
        return name.lower().encode()

    def string(self, text: str) -> str:
        """The server's mode decides what a backslash means, and whether '' is NULL."""
        quoted = super().string(text)
        if "\\" in text or not text or not text.isprintable():
            return f"X'{text.encode().hex()}'"
        return quoted if text.isascii() else f"_utf8mb4{quoted}"

    def in_utc(self, select: str) -> str:
        """SQL cannot tell a TIMESTAMP from a DATETIME. MariaDB heeds one line, MySQL the other."""
        return (
            "/*M! SET STATEMENT time_zone = '+00:00' FOR */\n"
            f"SELECT /*+ SET_VAR(time_zone = '+00:00') */{select.removeprefix('SELECT')}"
        )

    def holds_number(self, cell: str) -> str:
        """HEX spells a number's value, but a text's bytes."""
        return f"HEX({cell}) <> HEX(CONCAT({cell}))"

    def is_encoded(self, cell: str) -> str:
        """A JSON array takes JSON as it is, and puts text in quotes.

        Some values of a wide BIT pass for text in `holds_number`. MariaDB's array takes those as
        they are too, and MySQL's names their type.
        """
        return (
            f"(HEX(JSON_ARRAY({cell})) = HEX(CONCAT('[', {cell}, ']'))\n"
            f"    OR INSTR(JSON_ARRAY({cell}), 'base64:type16:') = 3)"
        )

    def number(self, cell: str) -> str:
        """A FLOAT prints only 6 digits. Where those are too few, try 7, 8 and 9."""
        exact, size = self.double(cell), f"FLOOR(LOG10(ABS({cell})))"
        printed = self.double(f"CONCAT({cell})")
        longer = (
            self.double(f"CONCAT(ROUND({exact} * POW(10, {n} - {size})), 'e', {size} - {n})")
            for n in (6, 7, 8)
        )
        tries = "".join(
            f"  WHEN CAST({digits} AS FLOAT) = {exact}\n    THEN {digits}\n"
            for digits in (printed, *longer)
        )
        return f"CASE WHEN {printed} = {exact} THEN {exact}\n{tries}  ELSE {exact} END"

    def text(self, cell: str) -> str:
        return f"CAST(CONVERT({cell} USING utf8mb4) AS BINARY)"

    def word(self, cell: str) -> str:
        """As a number, an ENUM would be its index and a TIME would be HHMMSS. Their text is not."""
        text = f"CONVERT({cell} USING utf8mb4)"
        return f"REGEXP_REPLACE({text}, '^[[:space:]]+|[[:space:]]+$', SPACE(0))"

    def spells_number(self, word: str) -> str:
        return f"{word} REGEXP '{_NUMBER}'"

    def moment(self, word: str) -> str:
        # 26 characters reach to the microseconds. MySQL would round the rest, where the model cuts.
        clock = f"LEFT(REGEXP_SUBSTR({word}, '^{_DAY}({_CLOCK})?'), 26)"
        # The first 16 characters are passed over, since a day ends as an offset does.
        offset = f"REPLACE(REGEXP_SUBSTR(SUBSTR({word}, 17), '{_OFFSET}$'), ':', SPACE(0))"
        padded = f"CONCAT(COALESCE({offset}, SPACE(0)), '00000')"
        return (
            f"CASE WHEN {word}\n    REGEXP '^{_DAY}({_CLOCK}( ?(Z|UTC|{_OFFSET}))?)?$'\n"
            f"  THEN CAST({clock} AS DATETIME(6))\n"
            f"    - INTERVAL INSERT(LEFT({padded}, 5), 4, 0, ':') HOUR_MINUTE END"
        )

    def stop(self, message: str, cell: str) -> str:
        """SIGNAL is for stored programs alone, but the error about an overflow quotes the sum."""
        return f"~0 + LENGTH(CONCAT({self.string(message)}, HEX({cell})))"


class _DuckDB(Searching):
    title = "DuckDB"
    double_type = "DOUBLE"
    escape = r"\x{{{:x}}}"
    composed = "nfc_normalize({})"
    bind = "[{body} FOR word IN [{value}]][1]"
    each = "[{body} FOR item IN {items}]"
    as_json = "(to_json({}) ->> '$')"
    from_json = "({} ->> '$[*]')"
    is_match = "regexp_matches({text}, {pattern})"
    all_matches = "regexp_extract_all({text}, {pattern}, 1)"

    def holds_number(self, cell: str) -> str:
        types = "^(BOOLEAN|FLOAT|DOUBLE|DECIMAL[(][0-9,]+[)]|BIGNUM|[A-Z]*INT(EGER)?)$"
        return self.matches(f"typeof({cell})", types)

    def is_encoded(self, cell: str) -> str:
        return f"typeof({cell}) IN ('JSON', 'VARIANT', 'BLOB', 'BIT')"

    def number(self, cell: str) -> str:
        """A large FLOAT may print more digits than it needs, so look for the fewest."""
        exact = self.double(cell)
        return self.nan_as_gap(
            f"CASE typeof({cell}) WHEN 'BOOLEAN' THEN {exact}\n"
            f"  WHEN 'FLOAT' THEN [{self.double('digits')}\n"
            f"    FOR digits IN [printf('%.' || n || 'e', {exact}) FOR n IN [5, 6, 7, 8]]\n"
            f"    IF TRY_CAST(digits AS FLOAT) = {exact}][1]\n"
            f"  ELSE {self.double(f'CAST({cell} AS VARCHAR)')} END"
        )

    def text(self, cell: str) -> str:
        return f'CAST({cell} AS VARCHAR) COLLATE "binary"'

    def word(self, cell: str) -> str:
        return self._trimmed(self.text(cell))

    def stop(self, message: str, cell: str) -> str:
        return f"CAST(error({self.string(message + ' It holds: ')} || {self.text(cell)}) AS INT)"


class _PostgreSQL(Searching):
    title = "PostgreSQL"
    most_columns = 1664
    once = "\nOFFSET 0"
    caveats = ("The setting extra_float_digits must be at least 1, as it is by default.",)
    escape = r"\U{:08x}"
    composed = "normalize({})"
    bind = "(SELECT {body} FROM (SELECT {value} AS word OFFSET 0) bound)"
    each = "ARRAY(SELECT {body} FROM unnest({items}) item)"
    as_json = "(to_jsonb({}) #>> '{{}}')"
    from_json = "ARRAY(SELECT json_array_elements_text(CAST({} AS JSON)))"
    is_match = "{text} ~ {pattern}"
    all_matches = "ARRAY(SELECT (regexp_matches({text}, {pattern}, 'g'))[1])"

    def name_fault(self, name: str, *, is_label: bool) -> str | None:
        """A column's name is cut short too, but just as it was when its table was made."""
        return "is longer than 63 bytes" if is_label and len(name.encode()) > 63 else None

    def name_key(self, name: str) -> bytes:
        return name.encode()[:63].decode(errors="ignore").encode()

    def string(self, text: str) -> str:
        """Only after an E does a backslash mean the same in every mode."""
        return "E" * ("\\" in text) + super().string(text).replace("\\", "\\\\")

    def holds_number(self, cell: str) -> str:
        return self._has_type(cell, "bool, int2, int4, int8, float4, float8, numeric")

    def is_encoded(self, cell: str) -> str:
        return self._has_type(cell, "json, jsonb, bytea")

    def _has_type(self, cell: str, types: str) -> str:
        """COALESCE gives a domain the type that it is made from, however many lie between."""
        return f"pg_typeof(COALESCE({cell}, NULL)) = ANY (CAST('{{{types}}}' AS REGTYPE[]))"

    def number(self, cell: str) -> str:
        """A large REAL may print more digits than it needs, so look for the fewest."""
        text = f"CAST({cell} AS TEXT)"
        real, printed = f"CAST({text} AS REAL)", self.double(text)
        return self.nan_as_gap(
            f"CASE WHEN {text} = 'true' THEN 1 WHEN {text} = 'false' THEN 0\n"
            f"  WHEN {self._has_type(cell, 'float4')}\n"
            f"    AND abs({printed}) BETWEEN 1e7 AND 1e38 THEN (\n"
            f"    SELECT {self.double('digits')} FROM generate_series(5, 8) n,\n"
            f"      to_char({real}, '9.' || repeat('9', n) || 'EEEE') digits\n"
            f"    WHERE CAST(digits AS REAL) = {real} ORDER BY n LIMIT 1)\n"
            f"  ELSE {printed} END"
        )

    def text(self, cell: str) -> str:
        return f'CAST({cell} AS TEXT) COLLATE "C"'

    def word(self, cell: str) -> str:
        """JSON spells dates in one way, whatever the connection's DateStyle."""
        return self._trimmed(self.text(self.as_json.format(cell)))

    def stop(self, message: str, cell: str) -> str:
        """RAISE is for procedures alone, but the error about a bad number quotes its text."""
        return f"CAST({self.string(message + ' It holds: ')} || {self.text(cell)} AS INTEGER)"


DATABASES: dict[str, Database] = {
    "duckdb": _DuckDB(),
    "postgres": _PostgreSQL(),
    "mysql": _MySQL(),
    "sqlite": _SQLite(),
}


def find_dialect(name: str | None) -> Database:
    if name is None:
        name = DEFAULT_DIALECT
    if name not in DATABASES:
        raise DataError(f"There is no dialect {name!r}. Choose one of {', '.join(DATABASES)}.")
    return DATABASES[name]


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r}. Remove it from the data.")
    return quote + text.replace(quote, 2 * quote) + quote
