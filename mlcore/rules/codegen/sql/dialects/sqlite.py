"""SQLite's dialect."""

import sys

from mlcore.rules.codegen.sql.dialects.database import BLANK_CODES, Database

_LARGEST_POWER = 62  # Of 2, that a signed 64-bit integer holds.


class SQLite(Database):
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
        return self.name(f"{name} (cell)" if name.lower() in ("true", "false") else name)

    def constant(self, value: float) -> str:
        """SQLite may misread the last bit of a long decimal, but not of a binary fraction."""
        if abs(value) < 1e11 and round(value, 4) == value:
            return repr(value)
        numerator, denominator = value.as_integer_ratio()
        excess_bits = max(numerator.bit_length() - sys.float_info.mant_dig, 0)
        if excess_bits:
            sign, power = "*", excess_bits
        else:
            sign, power = "/", denominator.bit_length() - 1
        steps = "".join(
            f" {sign} {2 ** min(remaining, _LARGEST_POWER)}"
            for remaining in range(power, 0, -_LARGEST_POWER)
        )
        return f"({self.double(str(numerator >> excess_bits))}{steps} /* {value!r} */)"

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
        return f"trim({cell}, char({', '.join(map(str, BLANK_CODES))}))"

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
