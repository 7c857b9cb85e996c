"""The dialects, by the names that users give."""

from mlcore.rules.codegen.sql.dialects.database import Database
from mlcore.rules.codegen.sql.dialects.duckdb import DuckDB
from mlcore.rules.codegen.sql.dialects.mysql import MySQL
from mlcore.rules.codegen.sql.dialects.postgres import PostgreSQL
from mlcore.rules.codegen.sql.dialects.sqlite import SQLite
from mlcore.support.errors import DataError

DEFAULT_DIALECT = "sqlite"

DATABASES: dict[str, Database] = {
    "duckdb": DuckDB(),
    "postgres": PostgreSQL(),
    "mysql": MySQL(),
    "sqlite": SQLite(),
}


def find_dialect(name: str | None) -> Database:
    if name is None:
        name = DEFAULT_DIALECT
    if name not in DATABASES:
        raise DataError(f"There is no dialect {name!r}. Choose one of {', '.join(DATABASES)}.")
    return DATABASES[name]
