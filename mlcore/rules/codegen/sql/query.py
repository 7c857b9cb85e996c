"""A SELECT that is built from the inside out, one subquery at a time."""

from collections.abc import Sequence

_LONGEST_SUM = 200  # Databases limit how deep an expression may be.


class Query:
    """What the next SELECT reads from, and the values that it must pass on."""

    def __init__(self, source: str, read_columns: Sequence[str]) -> None:
        self._source = source
        self.carried: list[str] = []
        """Values that a later SELECT needs, as the next one would write them."""
        # A rule may read the very column that is carried, so those get names that none has.
        self._prefix = "kept"
        while any(name.lower().startswith(self._prefix) for name in read_columns):
            self._prefix += "_"

    def nest(self, columns: list[str], alias: str, end: str) -> None:
        """Select the carried values and `columns`, and read from that subquery from now on."""
        names = [f"{self._prefix}{place}" for place in range(len(self.carried))]
        carried = [f"{value} AS {name}" for value, name in zip(self.carried, names, strict=True)]
        self._source = f"(\n{self.select(carried + columns)}{end}\n) {alias}"
        self.carried = names

    def select(self, columns: list[str]) -> str:
        return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {self._source}"


def added(terms: list[str]) -> str:
    """Return the sum of terms, each of which ends its line. A long one is split into halves."""
    if len(terms) > _LONGEST_SUM:
        half = len(terms) // 2
        return f"({added(terms[:half])}) + ({added(terms[half:])})"
    return "+ ".join(terms) or "0"
