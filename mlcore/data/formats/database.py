"""The tables of a SQLite file. Views are left out, since opening one would run its query."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np

from mlcore.data.formats.archives import File
from mlcore.data.formats.raw_table import UNNAMED, RawTable, cells_of, check_names, tidy
from mlcore.support import limits
from mlcore.support.errors import DataError

SIGNATURE = b"SQLite format 3\0"
_TABLES = """
    SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
"""
_CELL_BYTES = 8


class Table(NamedTuple):
    file: File
    name: str
    size: int

    def read(self) -> RawTable:
        limits.check_size(self.file.name, self.size * _CELL_BYTES)
        with _opened(self.file) as database:
            stored = _columns(database, self.name)
            query = f"SELECT {', '.join(map(_quoted, stored))} FROM {_quoted(self.name)}"
            rows = database.execute(query).fetchall()
        names = [tidy(name) or UNNAMED.format(place) for place, name in enumerate(stored, 1)]
        check_names(self.file.name, names)
        columns = dict(zip(names, map(cells_of, zip(*rows, strict=True)), strict=True))
        return RawTable(self.file.name, columns, np.arange(1, len(rows) + 1), "row")


def read_tables(file: File) -> dict[str, Table]:
    """Return each table that has any rows."""
    tables = {}
    with _opened(file) as database:
        for (name,) in database.execute(_TABLES).fetchall():
            if n_rows := database.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchone()[0]:
                tables[name] = Table(file, name, n_rows * len(_columns(database, name)))
    return tables


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    """Only those that are stored: a generated column would be computed, at any cost."""
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


@contextmanager
def _opened(file: File) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            # Bytes 18 and 19 may ask for a write-ahead log, which a database in memory cannot have.
            database.deserialize(file.content[:18] + b"\1\1" + file.content[20:])
            database.text_factory = lambda text: text.decode(errors="replace")
            yield database
    except (sqlite3.Error, UnicodeError, TypeError) as error:
        raise DataError(
            f"{file.name} cannot be read as SQLite ({error}). Save it again."
        ) from error


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
