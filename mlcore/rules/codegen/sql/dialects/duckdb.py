"""DuckDB's dialect."""

from mlcore.rules.codegen.sql.dialects.database import Searching


class DuckDB(Searching):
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
