"""The tables of a SQLite file. Views are left out, since opening one would run its query."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mlcore.data.cells import cells_of
from mlcore.data.formats.files import File
from mlcore.data.notices import Notice
from mlcore.data.raw_table import RawTable, column_names
from mlcore.support import limits
from mlcore.support.errors import DataError

SIGNATURE = b"SQLite format 3\0"
_TABLES = """
    SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite!_%' ESCAPE '!'
"""
_CELL_BYTES = 8
# Two bytes of the file's header are 2 if it keeps new rows in a write-ahead log, and 1 if not.
_JOURNAL, _WITH_LOG, _WITHOUT_LOG = slice(18, 20), b"\2\2", b"\1\1"


class DatabaseTable(NamedTuple):
    file: File
    name: str
    size: int
    is_hidden: bool = False

    def read(self) -> RawTable:
        limits.check_size(self.file.name, self.size * _CELL_BYTES)
        with _opened(self.file) as database:
            stored = _columns(database, self.name)
            query = f"SELECT {', '.join(map(_quoted, stored))} FROM {_quoted(self.name)}"
            rows = database.execute(query).fetchall()
        cells = map(cells_of, zip(*rows, strict=True))
        columns = dict(zip(column_names(stored), cells, strict=True))
        notices = []
        if lack := lacking_log(self.file):
            notices.append(Notice.of(lack, is_danger=True))
        return RawTable(
            self.file.name, columns, np.arange(1, len(rows) + 1), "row", notices=notices
        )


def log_of(path: Path) -> Path:
    """Return where a database in use keeps its latest rows."""
    return Path(f"{path.resolve()}-wal")


def with_log(path: Path, content: bytes) -> bytes:
    """Return a database on the disk as one whole file. `content` is what its main file holds."""
    if content[_JOURNAL] != _WITH_LOG:
        return content
    if log_of(path).exists():  # Opening it otherwise would leave new files beside it.
        address = f"{path.resolve().as_uri()}?mode=ro"
        with _refusing(path.name), closing(sqlite3.connect(address, uri=True)) as database:
            limits.check_size(path.name, len(content) + log_of(path).stat().st_size)
            content = database.serialize()
    return _without_log(content)


def lacking_log(file: File) -> str:
    """Say what a database may lack, if it came as bytes alone and keeps a log."""
    if file.content[_JOURNAL] != _WITH_LOG:
        return ""
    return (
        f"While a program has {file.name} open, its latest rows are in {file.name}-wal, which "
        "cannot be read from an upload or an archive. If rows are missing, close that program "
        "and bring the file again."
    )


def _without_log(content: bytes) -> bytes:
    return content[: _JOURNAL.start] + _WITHOUT_LOG + content[_JOURNAL.stop :]


def read_tables(file: File) -> dict[str, DatabaseTable]:
    """Return each table that has any rows."""
    tables = {}
    with _opened(file) as database:
        for (name,) in database.execute(_TABLES).fetchall():
            if n_rows := database.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchone()[0]:
                tables[name] = DatabaseTable(file, name, n_rows * len(_columns(database, name)))
    return tables


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    """Only those that are stored: a generated column would be computed, at any cost."""
    return [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]


@contextmanager
def _opened(file: File) -> Iterator[sqlite3.Connection]:
    with _refusing(file.name), closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(_without_log(file.content))  # A database in memory can have no log.
        database.text_factory = lambda text: text.decode(errors="replace")
        yield database


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeError, TypeError) as error:
        raise DataError(f"{name} cannot be read as SQLite ({error}). Save it again.") from error


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
