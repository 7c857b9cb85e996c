"""PostgreSQL's dialect."""

from mlcore.rules.codegen.sql.dialects.database import Searching

_LONGEST_NAME = 63  # In bytes. The server cuts a longer one short.


class PostgreSQL(Searching):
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
        if is_label and len(name.encode()) > _LONGEST_NAME:
            return f"is longer than {_LONGEST_NAME} bytes"
        return None

    def name_key(self, name: str) -> bytes:
        return name.encode()[:_LONGEST_NAME].decode(errors="ignore").encode()

    def string(self, text: str) -> str:
        """Only after an E does a backslash mean the same in every mode."""
        quoted = super().string(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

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
        real = f"CAST({text} AS REAL)"
        printed = self.double(text)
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
