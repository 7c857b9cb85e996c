"""How each database spells things, and reads a cell whose type the export does not know.

So each reading must be valid SQL for a column of any type, and mostly goes by way of its text.
"""

import re
import sys
from abc import ABC, abstractmethod

from mlcore.support.errors import DataError

_ENDS_IN_ZONE = ":[0-9.]+ ?(Z|[+-][0-9:]+)$"


class Standard:
    """Standard SQL, which compares the cells as they are."""

    title = "Standard SQL"
    name_quote = '"'
    double_type = "DOUBLE PRECISION"
    most_columns = sys.maxsize
    once = ""
    """Ends a subquery, so that its columns are not worked out again wherever they are used."""

    def name(self, name: str) -> str:
        return _quoted(name, self.name_quote)

    def cell_name(self, name: str) -> str:
        """What the rules' tests call a column."""
        return self.name(name)

    def name_fault(self, name: str, *, is_label: bool) -> str | None:
        return None

    def table(self, table: str) -> str:
        return self.name(table)

    def string(self, text: str) -> str:
        return _quoted(text, "'")

    def constant(self, value: float) -> str:
        return repr(value)

    def double(self, value: str) -> str:
        return f"CAST({value} AS {self.double_type})"

    def nan_as_gap(self, value: str) -> str:
        return value

    def in_utc(self, select: str) -> str:
        return select


class Database(Standard, ABC):
    caveats: tuple[str, ...] = ()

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

    def constant(self, value: float) -> str:
        """Without an exponent it would be a decimal."""
        return repr(value) + "e0" * ("e" not in repr(value))

    @abstractmethod
    def holds_number(self, cell: str) -> str:
        """Whether the cell is a number or a boolean."""

    @abstractmethod
    def number(self, cell: str) -> str:
        """The cell as a double. A 32-bit float is its shortest decimal, and true is 1."""

    @abstractmethod
    def text(self, cell: str) -> str:
        """The cell as text that equals only the very same characters."""

    @abstractmethod
    def moment(self, cell: str) -> str:
        """The cell in UTC, or as it is if it has no zone. It compares with ISO text."""


class Searching(Database):
    """A database with arrays, regular expressions and Unicode's normal forms."""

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
    failure: str
    """An array that stops the query with a message."""

    def nan_as_gap(self, value: str) -> str:
        """These databases take NaN for the greatest number."""
        return f"NULLIF({value}, 'NaN')"

    def matches(self, text: str, pattern: str) -> str:
        return self.is_match.format(text=text, pattern=self.string(pattern))

    def _moment(self, text: str) -> str:
        return (
            f"CASE WHEN {self.matches(text, _ENDS_IN_ZONE)}\n"
            f"  THEN CAST({text} AS TIMESTAMPTZ) AT TIME ZONE 'UTC'\n"
            f"  ELSE CAST({text} AS TIMESTAMP) END"
        )


class _SQLite(Database):
    title = "SQLite"
    double_type = "REAL"
    most_columns = 2000
    once = "\nLIMIT -1 OFFSET 0"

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

    def holds_number(self, cell: str) -> str:
        return f"typeof({cell}) IN ('integer', 'real')"

    def number(self, cell: str) -> str:
        return self.double(f"NULLIF({cell}, '')")

    def text(self, cell: str) -> str:
        return f"CAST({cell} AS TEXT) COLLATE BINARY"

    def moment(self, cell: str) -> str:
        """SQLite's functions round to milliseconds, so the fraction goes around them."""
        rest = f"substr({cell}, 20)"
        return (
            f"CASE WHEN {self.holds_number(cell)}\n"
            f"  THEN strftime('%Y-%m-%d %H:%M:%f000', {cell}, 'auto')\n"
            f"  ELSE datetime(substr({cell}, 1, 19) || ltrim({rest}, '.0123456789'))\n"
            f"    || substr(printf('%.9f', '0' || {rest}), 2, 7) END"
        )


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

    def number(self, cell: str) -> str:
        """A FLOAT prints only 6 digits. Where those are too few, try 7, 8 and 9."""
        exact, size = self.double(cell), f"FLOOR(LOG10(ABS({cell})))"
        printed = self.double(f"CONCAT({cell})")
        longer = (
            self.double(f"CONCAT(ROUND({exact} * POW(10, {n} - {size})), 'e', {size} - {n})")
            for n in (6, 7, 8)
        )
        tries = "".join(
            f"  WHEN CAST({own} AS FLOAT) = {exact}\n    THEN {own}\n" for own in (printed, *longer)
        )
        return f"CASE WHEN {printed} = {exact} THEN {exact}\n{tries}  ELSE {exact} END"

    def text(self, cell: str) -> str:
        return f"CAST(CONVERT({cell} USING utf8mb4) AS BINARY)"

    def moment(self, cell: str) -> str:
        text, zone = f"CONVERT({cell} USING utf8mb4)", "[+-][0-9]{2}:[0-9]{2}$"
        return (
            f"CAST(REGEXP_REPLACE({text}, 'Z$|{zone}', ' ') AS DATETIME(6))\n"
            f"  - INTERVAL IF({text} REGEXP '{zone}', RIGHT({text}, 6), '0') HOUR_MINUTE"
        )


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
    failure = "error({})"

    def holds_number(self, cell: str) -> str:
        types = "^(BOOLEAN|FLOAT|DOUBLE|DECIMAL.*|[A-Z]*INT(EGER)?)$"
        return self.matches(f"typeof({cell})", types)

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

    def moment(self, cell: str) -> str:
        return self._moment(f"CAST({cell} AS VARCHAR)")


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
    failure = "ARRAY[CAST(CAST({} AS INTEGER) AS TEXT)]"

    def name_fault(self, name: str, *, is_label: bool) -> str | None:
        """A column's name is cut short too, but just as it was when its table was made."""
        return "is longer than 63 bytes" if is_label and len(name.encode()) > 63 else None

    def string(self, text: str) -> str:
        """Only after an E does a backslash mean the same in every mode."""
        return "E" * ("\\" in text) + super().string(text).replace("\\", "\\\\")

    def holds_number(self, cell: str) -> str:
        types = "'{bool, int2, int4, int8, float4, float8, numeric}'"
        return f"pg_typeof({cell}) = ANY (CAST({types} AS REGTYPE[]))"

    def number(self, cell: str) -> str:
        """A large REAL may print more digits than it needs, so look for the fewest."""
        text = f"CAST({cell} AS TEXT)"
        real, printed = f"CAST({text} AS REAL)", self.double(text)
        return self.nan_as_gap(
            f"CASE WHEN {text} = 'true' THEN 1 WHEN {text} = 'false' THEN 0\n"
            f"  WHEN CAST(pg_typeof({cell}) AS TEXT) = 'real'\n"
            f"    AND abs({printed}) BETWEEN 1e7 AND 1e38 THEN (\n"
            f"    SELECT {self.double('digits')} FROM generate_series(5, 8) n,\n"
            f"      to_char({real}, '9.' || repeat('9', n) || 'EEEE') digits\n"
            f"    WHERE CAST(digits AS REAL) = {real} ORDER BY n LIMIT 1)\n"
            f"  ELSE {printed} END"
        )

    def text(self, cell: str) -> str:
        return f'CAST({cell} AS TEXT) COLLATE "C"'

    def moment(self, cell: str) -> str:
        """JSON spells dates in one way, whatever the connection's DateStyle."""
        return self._moment(self.as_json.format(cell))


DATABASES: dict[str, Database] = {
    "duckdb": _DuckDB(),
    "postgres": _PostgreSQL(),
    "mysql": _MySQL(),
    "sqlite": _SQLite(),
}


def find_dialect(name: str | None) -> Standard:
    if name is not None and name not in DATABASES:
        raise DataError(f"There is no dialect {name!r}. Choose one of {', '.join(DATABASES)}.")
    return Standard() if name is None else DATABASES[name]


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r}. Remove it from the data.")
    return quote + text.replace(quote, 2 * quote) + quote
