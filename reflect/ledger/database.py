"""Opening, migrating and querying the ledger's SQLite file."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reflect import files
from reflect.errors import BusyError, LedgerError, ReflectError, WriteError
from reflect.ledger.migrations import MIGRATIONS
from reflect.text import well_formed

_WAIT_SECONDS = 30


class Ledger:
    """Opened on first use, and safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._guard = threading.RLock()

    def execute(self, statement: str, *values: object) -> list[sqlite3.Row]:
        storable = [well_formed(value) if isinstance(value, str) else value for value in values]
        with self._guard:
            try:
                self._connection = self._connection or self._open()
                return self._connection.execute(statement, storable).fetchall()
            except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
                raise
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the enclosed statements or none. A nested transaction joins the outer one."""
        with self._guard:
            if self._connection and self._connection.in_transaction:
                yield
                return
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            finally:
                if self._connection and self._connection.in_transaction:
                    self._connection.rollback()

    def close(self) -> None:
        with self._guard:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _open(self) -> sqlite3.Connection:
        if not self.path.exists():
            files.private_folder(self.path.parent)
            with files.writing(self.path):
                # SQLite gives its side files the mode of the main one.
                os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
        connection = sqlite3.connect(
            self.path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.row_factory = sqlite3.Row
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            if self._version(connection) < len(MIGRATIONS):
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise LedgerError(
                f"The ledger {self.path} has schema {version}, from a newer release; this one reads up to "
                f"{len(MIGRATIONS)}. Upgrade reflect."
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        use_write_ahead_log(connection)
        connection.execute("BEGIN IMMEDIATE")
        for migration in MIGRATIONS[self._version(connection) :]:
            for statement in migration.split(";"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        connection.execute("COMMIT")

    def _explained(self, error: sqlite3.DatabaseError) -> ReflectError:
        code = error.sqlite_errorcode & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return BusyError(f"Another process is holding the ledger {self.path}. Try again when it is done.")
        if code in (
            sqlite3.SQLITE_FULL,
            sqlite3.SQLITE_IOERR,
            sqlite3.SQLITE_READONLY,
            sqlite3.SQLITE_CANTOPEN,
        ):
            return WriteError(
                f"Cannot write the ledger {self.path}: {error}. Check its permissions and free disk space."
            )
        return LedgerError(
            f"The ledger {self.path} is damaged: {error}. Restore a backup, or move it aside to start "
            "a new one. Your notes and proposals are not affected."
        )


def use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Switch to WAL. SQLite's own waiting does not cover two processes that switch at once."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
