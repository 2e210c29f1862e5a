"""A connection to the catalog and the vector cache. Unlike a vector store, any process may use them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from reflect import files
from reflect.config import Settings
from reflect.errors import BusyError, ReflectError, StoreError, WriteError
from reflect.index import schema
from reflect.kiln.sharing import is_shared_path

Row = tuple[Any, ...]
_LAYOUTS = {schema.CATALOG_FILE: schema.CATALOG, schema.VECTORS_FILE: schema.VECTORS}
_TUNING = ("synchronous = NORMAL", "secure_delete = ON", "journal_size_limit = 0")
_CANNOT_WRITE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_PERM,
)


class DamagedIndexError(StoreError):
    """The catalog or the vector cache cannot be read. `discard` clears the way for a new one."""

    def __init__(self, folder: Path, inodes: list[int | None], cause: object, vectors_too: bool) -> None:
        super().__init__(
            f"The index in {folder} is damaged: {cause}.", remedy="Run `reflect index --rebuild`."
        )
        self._folder, self._inodes, self._vectors_too = folder, inodes, vectors_too

    def discard(self) -> None:
        with _creating(self._folder):
            catalog, _ = _inodes(self._folder)
            if catalog == self._inodes[0]:  # else another process has already replaced it
                _remove(self._folder / schema.CATALOG_FILE)
            if self._vectors_too or not _is_sound(self._folder / schema.VECTORS_FILE):
                _remove(self._folder / schema.VECTORS_FILE)


class Database:
    """For one thread at a time. Its SQL may call `is_shared(path, lesson, private)`; see `share`."""

    def __init__(self, folder: Path, settings: Settings, *, wait: float = 60) -> None:
        self._folder = folder
        self._sharing: object = None
        if None in _inodes(folder):
            _create_missing(folder)
        self._inodes = _inodes(folder)
        with self._explained():
            self._connection = _connect(folder / schema.CATALOG_FILE, wait)
        try:
            self.execute("ATTACH ? AS cache", _address(folder / schema.VECTORS_FILE))
            self.execute("PRAGMA wal_autocheckpoint = 128")
            for setting in _TUNING:
                self.execute(f"PRAGMA main.{setting}")
                self.execute(f"PRAGMA cache.{setting}")
        except BaseException:
            self.close()
            raise
        self.share(settings)

    def share(self, settings: Settings) -> None:
        @lru_cache(maxsize=100_000)
        def shared(path: bytes, lesson: int, private: int) -> bool:
            return not private and is_shared_path(os.fsdecode(path), settings, lesson=bool(lesson))

        if self._sharing != sharing_key(settings):
            self._sharing = sharing_key(settings)
            self._connection.create_function("is_shared", 3, shared)

    def execute(self, statement: str, *values: object) -> list[Row]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self._explanation(error) from error

    def blocks(self, statement: str, *values: object, size: int) -> Iterator[list[Row]]:
        with self._explained(), closing(self._connection.execute(statement, values)) as cursor:
            while rows := cursor.fetchmany(size):
                yield rows

    def value(self, statement: str, *values: object) -> Any:
        rows = self.execute(statement, *values)
        return rows[0][0] if rows else None

    def writing(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """The enclosed statements all see the same notes."""
        return self._transaction("BEGIN")

    def get(self, key: str) -> Any:
        return self.value("SELECT value FROM main.meta WHERE key = ?", key)

    def put(self, key: str, value: str | int) -> None:
        self.execute("INSERT OR REPLACE INTO main.meta VALUES (?, ?)", key, value)

    def state(self) -> str:
        both = "SELECT a.value || b.value FROM main.meta a JOIN cache.meta b USING (key) WHERE key = 'state'"
        return str(self.value(both))

    def advance(self, file: str) -> None:
        """Mark `main`, the catalog, or `cache`, the vectors, as changed."""
        self.execute(f"UPDATE {file}.meta SET value = hex(randomblob(8)) WHERE key = 'state'")

    def check(self) -> None:
        """Read everything, and raise if any of it is damaged."""
        if (verdict := self.value("PRAGMA integrity_check(1)")) != "ok":
            raise self.damaged(verdict)
        self.execute("INSERT INTO words (words) VALUES ('integrity-check')")

    def erase_deleted(self) -> None:
        """Deleted words stay in FTS5's segments until they merge, and old pages in the write-ahead log."""
        self.execute("INSERT INTO words (words) VALUES ('optimize')")
        self.execute("PRAGMA main.wal_checkpoint(TRUNCATE)")
        self.execute("PRAGMA cache.wal_checkpoint(TRUNCATE)")

    def damaged(self, cause: object, *, vectors_too: bool = False) -> DamagedIndexError:
        return DamagedIndexError(self._folder, self._inodes, cause, vectors_too)

    def is_current(self) -> bool:
        """False once its files have been deleted or replaced."""
        return self._inodes == _inodes(self._folder)

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[None]:
        self.execute(opening)
        try:
            yield
            self.execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                with suppress(sqlite3.DatabaseError):
                    self._connection.rollback()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explanation(error) from error

    def _explanation(self, error: Exception) -> ReflectError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return BusyError(
                f"Another process is holding the index in {self._folder}.", remedy="Try again shortly."
            )
        if code in _CANNOT_WRITE and self.is_current():
            return _cannot_write(self._folder, error)
        return self.damaged(error)


def sharing_key(settings: Settings) -> tuple[tuple[str, ...], ...]:
    return tuple(settings.share), tuple(settings.ignore)


def remove_other_layouts(folder: Path) -> None:
    for path in folder.glob("catalog-*"):
        if not path.name.startswith(schema.CATALOG_FILE):
            files.remove(path)


def _cannot_write(folder: Path, error: Exception) -> WriteError:
    return WriteError(
        f"Cannot write the index in {folder}: {error}.",
        remedy="Free some disk space, make that folder writable, or point XDG_CACHE_HOME at another.",
    )


def _address(path: Path) -> str:
    return f"{path.as_uri()}?mode=rw"  # never creates the file, so one that exists is always whole


def _connect(path: Path, wait: float) -> sqlite3.Connection:
    return sqlite3.connect(
        _address(path), uri=True, timeout=wait, isolation_level=None, check_same_thread=False
    )


def _inodes(folder: Path) -> list[int | None]:
    return [_inode(os.path.join(folder, name)) for name in _LAYOUTS]


def _inode(path: str) -> int | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino if status.st_size else None


def _creating(folder: Path) -> AbstractContextManager[None]:
    return files.locked(folder / "create.lock", what="this kiln's index")


def _create_missing(folder: Path) -> None:
    with _creating(folder):
        files.remove_leftovers(folder, older_than=60)
        for name, inode in zip(_LAYOUTS, _inodes(folder), strict=True):
            if inode is None:
                _remove(folder / name)
                files.write_atomically(folder / name, _empty_file(_LAYOUTS[name]), mode=0o600)


def _empty_file(layout: str) -> bytes:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(f"PRAGMA auto_vacuum = FULL; {layout}")
        image = connection.serialize()
    # Bytes 18 and 19 of the header select write-ahead logging, which a database in memory cannot ask for.
    return image[:18] + b"\2\2" + image[20:]


def _remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        files.remove(path.with_name(path.name + suffix))


def _is_sound(vectors: Path) -> bool:
    widths = "SELECT 1 FROM (SELECT * FROM passage_vectors UNION ALL SELECT * FROM text_vectors)"
    uneven = f"{widths} GROUP BY model HAVING min(length(vector)) != max(length(vector))"
    try:
        with closing(_connect(vectors, 5)) as connection:
            verdict = connection.execute("PRAGMA integrity_check(1)").fetchone()
            return verdict == ("ok",) and not connection.execute(uneven).fetchone()
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return False
