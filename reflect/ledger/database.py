"""Opening, migrating and querying the ledger's SQLite file."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from reflect import files
from reflect.errors import BusyError, LedgerError, ReflectError, WriteError
from reflect.ledger.migrations import MIGRATIONS, statements
from reflect.text import well_formed

UNFINISHED = "state IN ('applying', 'undoing')"
_WAIT_SECONDS = 30


class Ledger:
    """Opened on first use, and safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._closer: Callable[[], object] | None = None
        self._guard = threading.RLock()

    def execute(self, statement: str, *values: object) -> list[sqlite3.Row]:
        storable = [well_formed(value) if isinstance(value, str) else value for value in values]
        with self._guard:
            try:
                return self._connected().execute(statement, storable).fetchall()
            except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
                raise
            except sqlite3.DatabaseError as error:
                if self._connection and error.sqlite_errorcode == sqlite3.SQLITE_ERROR:
                    self._version(self._connection)  # a newer release may have migrated it meanwhile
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

    def has_unfinished_decisions(self) -> bool:
        """Every command asks this first, so it loads none of the code that deals with decisions."""
        return self.path.exists() and bool(self.execute(f"SELECT 1 FROM decisions WHERE {UNFINISHED}"))

    def wipe_log(self) -> None:
        """Empty the write-ahead log, which would still hold text that was just erased."""
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Closing folds the log into the main file. It also happens when the process ends."""
        with self._guard:
            if self._closer:
                self._closer()
            self._connection = self._closer = None

    def _connected(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = self._open()
            self._closer = weakref.finalize(self, _close, self._connection, self._guard, os.getpid())
        return self._connection

    def _create(self) -> None:
        """A ledger starts with a header, so an empty file is always one that was cut short."""
        with closing(sqlite3.connect(":memory:")) as blank:
            blank.execute("PRAGMA user_version = 0")
            header = blank.serialize()
        with files.locked(self.path.with_name("creating.lock"), what="the ledger"):
            if not self.path.exists():
                for suffix in ("-wal", "-shm"):  # of a ledger that was moved aside
                    files.remove(self.path.with_name(self.path.name + suffix))
                # SQLite gives its side files the mode of the main one.
                files.create_atomically(self.path, header, mode=0o600)

    def _open(self) -> sqlite3.Connection:
        if not self.path.exists():
            self._create()
        if self.path.stat().st_size == 0:
            raise self._damaged("it is empty")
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
                f"The ledger {self.path} has schema {version}, from a newer release; this one "
                f"reads up to {len(MIGRATIONS)}.",
                remedy="Upgrade reflect.",
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        """One transaction, so a kill leaves the old schema whole, and the next opening starts again."""
        use_write_ahead_log(connection)
        connection.execute("BEGIN IMMEDIATE")
        # Read again under the lock: another process may have migrated while this one waited.
        for migration in MIGRATIONS[self._version(connection) :]:
            for statement in statements(migration):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        connection.execute("COMMIT")

    def _explained(self, error: sqlite3.DatabaseError) -> ReflectError:
        code = error.sqlite_errorcode & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return BusyError(
                f"Another process is holding the ledger {self.path}.", remedy="Try again when it is done."
            )
        if code in (
            sqlite3.SQLITE_FULL,
            sqlite3.SQLITE_IOERR,
            sqlite3.SQLITE_READONLY,
            sqlite3.SQLITE_CANTOPEN,
        ):
            return WriteError(
                f"Cannot write the ledger {self.path}: {error}.",
                remedy="Check its permissions and free disk space.",
            )
        return self._damaged(error)

    def _damaged(self, how: object) -> LedgerError:
        return LedgerError(
            f"The ledger {self.path} is damaged: {how}.",
            remedy="Restore a backup, or move it aside to start a new one. "
            "Your notes and proposals are not affected.",
        )


def _close(connection: sqlite3.Connection, guard: "threading.RLock", opener: int) -> None:
    """Not in a forked child, which does not own the connection, nor beneath a thread that is using it."""
    if os.getpid() != opener or not guard.acquire(timeout=1):
        return
    try:
        with suppress(sqlite3.DatabaseError):  # closing alone does this only if nobody else has it open
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        connection.close()
    finally:
        guard.release()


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
