"""The dialect of MySQL and MariaDB."""

from mlcore.rules.codegen.sql.dialects.database import CLOCK, DAY, NUMBER, OFFSET, Database


class MySQL(Database):
    title = "MySQL"
    name_quote = "`"
    double_type = "DOUBLE"
    once = "\nLIMIT 18446744073709551615"  # The largest that it takes.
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
        exact = self.double(cell)
        size = f"FLOOR(LOG10(ABS({cell})))"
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
        return f"{word} REGEXP '{NUMBER}'"

    def moment(self, word: str) -> str:
        # 26 characters reach to the microseconds. MySQL would round the rest, where the model cuts.
        clock = f"LEFT(REGEXP_SUBSTR({word}, '^{DAY}({CLOCK})?'), 26)"
        # The first 16 characters are passed over, since a day ends as an offset does.
        offset = f"REPLACE(REGEXP_SUBSTR(SUBSTR({word}, 17), '{OFFSET}$'), ':', SPACE(0))"
        padded = f"CONCAT(COALESCE({offset}, SPACE(0)), '00000')"
        return (
            f"CASE WHEN {word}\n    REGEXP '^{DAY}({CLOCK}( ?(Z|UTC|{OFFSET}))?)?$'\n"
            f"  THEN CAST({clock} AS DATETIME(6))\n"
            f"    - INTERVAL INSERT(LEFT({padded}, 5), 4, 0, ':') HOUR_MINUTE END"
        )

    def stop(self, message: str, cell: str) -> str:
        """SIGNAL is for stored programs alone, but the error about an overflow quotes the sum."""
        return f"~0 + LENGTH(CONCAT({self.string(message)}, HEX({cell})))"
