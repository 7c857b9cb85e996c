"""Real databases, with settings that would trip careless SQL. Servers listen on loopback."""

import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import duckdb
import pg8000.dbapi
import pymysql
import pytest


class Database:
    def __init__(self, dialect, connection, modes=()):
        self.dialect, self.cursor, self.modes = dialect, connection.cursor(), modes
        self._quote = "`" if dialect == "mysql" else '"'

    def run(self, *statements):
        for statement in statements:
            self.cursor.execute(statement)

    def name(self, name):
        return self._quote + name.replace(self._quote, 2 * self._quote) + self._quote

    def literal(self, cell):
        """Text goes in as bytes, so that the export's own quoting is not what checks it."""
        if cell is None or isinstance(cell, bool):
            return {None: "NULL", True: "TRUE", False: "FALSE"}[cell]
        if re.fullmatch(r"[ -&(-\[\]-~]+", str(cell)):  # ASCII, with no quote or backslash
            return f"'{cell}'"
        return {
            "duckdb": "decode(unhex('{}'))",
            "postgres": "convert_from(decode('{}', 'hex'), 'UTF8')",
            "mysql": "_utf8mb4 X'{}'",
        }[self.dialect].format(cell.encode().hex())

    def load(self, types, rows, table="data"):
        """Make a table whose rows are numbered in a column `row id`."""
        types, rows = {"row id": "INTEGER"} | types, [(n, *row) for n, row in enumerate(rows)]
        columns = ", ".join(f"{self.name(name)} {own}" for name, own in types.items())
        self.run(f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} ({columns})")
        if self.dialect == "sqlite":
            marks = ", ".join("?" * len(types))
            self.cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        else:
            values = ", ".join(f"({', '.join(map(self.literal, row))})" for row in rows)
            self.run(f"INSERT INTO {table} VALUES {values}")

    def select(self, sql):
        self.run(sql)
        rows = [list(row) for row in self.cursor.fetchall()]
        return [column[0] for column in self.cursor.description], rows


@contextmanager
def open_sqlite():
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        (database := Database("sqlite", connection)).run("ATTACH ':memory:' AS sales")
        yield database


@contextmanager
def open_duckdb():
    settings = {"threads": 1, "autoinstall_known_extensions": False}
    with duckdb.connect(config=settings) as connection:
        database = Database("duckdb", connection)
        database.run("CREATE SCHEMA sales", "SET TimeZone = 'Asia/Kolkata'")
        yield database


@contextmanager
def open_postgres():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb, postgres = (_program(name, *folders) for name in ("initdb", "postgres"))
    with _Server(signal.SIGINT) as server:
        server.prepare(initdb, "-D", "data", "-U", "tester", "-E", "UTF8", "--no-locale", "-N")
        connection = server.start(
            [postgres, "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(server.port), "-k", ""],
            lambda: pg8000.dbapi.connect("tester", "127.0.0.1", "postgres", server.port),
        )
        connection.autocommit = True
        modes = [f"SET standard_conforming_strings = {own}" for own in ("on", "off")]
        database = Database("postgres", connection, modes)
        database.run("CREATE SCHEMA sales", "SET TIME ZONE 'Asia/Kolkata'")
        database.run("SET DateStyle = 'SQL, DMY'")
        yield database


@contextmanager
def open_mysql():
    mariadbd = _program("mariadbd", "/usr/sbin")
    with _Server(signal.SIGTERM) as server:
        flags = ["--no-defaults", f"--datadir={server.folder}", f"--tmpdir={server.folder}"]
        flags += ["--bind-address=127.0.0.1", f"--port={server.port}", "--socket=socket"]
        flags += ["--skip-grant-tables", "--skip-innodb", "--default-storage-engine=MyISAM"]
        connection = server.start(
            [mariadbd, *flags, "--pid-file=pid", "--skip-sync-frm"],
            lambda: pymysql.connect(host="127.0.0.1", port=server.port, ssl_disabled=True),
        )
        yield in_mysql(connection)


def in_mysql(connection):
    modes = "DEFAULT", "'ANSI,NO_BACKSLASH_ESCAPES,HIGH_NOT_PRECEDENCE'"
    database = Database("mysql", connection, [f"SET sql_mode = {own}" for own in modes])
    database.run(*(f"CREATE DATABASE {name} CHARSET utf8mb4" for name in ("sales", "tests")))
    database.run("USE tests", "SET time_zone = '+05:30'")
    return database


OPENERS = {
    "sqlite": open_sqlite,
    "duckdb": open_duckdb,
    "postgres": open_postgres,
    "mysql": open_mysql,
}


def _program(name, *folders):
    if found := shutil.which(name, path=os.pathsep.join(map(str, [*os.get_exec_path(), *folders]))):
        return found
    stop = pytest.fail if os.environ.get("RULESCOPE_REQUIRE_DATABASES") else pytest.skip
    return stop(f"This test of SQL needs {name}, from the package postgresql or mariadb-server.")


class _Server(ExitStack):
    def __init__(self, stop_signal):
        super().__init__()
        self._stop_signal = stop_signal
        # Neither server runs as root, and another user cannot enter pytest's own folders.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        if user:
            shutil.chown(self.folder, user)
        log = self.enter_context((self.folder / "log").open("w"))
        self._options = {"cwd": self.folder, "user": user, "stdout": log, "stderr": log}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def prepare(self, *command):
        assert subprocess.call(command, **self._options) == 0, (self.folder / "log").read_text()

    def start(self, command, connect):
        process = self.enter_context(subprocess.Popen(command, **self._options))
        self.callback(process.send_signal, self._stop_signal)
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            try:
                return self.enter_context(closing(connect()))
            except (pg8000.dbapi.Error, pymysql.Error):
                time.sleep(0.05)
        return pytest.fail((self.folder / "log").read_text())
