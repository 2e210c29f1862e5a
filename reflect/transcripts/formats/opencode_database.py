"""OpenCode's database. It can be many gigabytes, so it is read a message at a time, and never written."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from reflect import limits
from reflect.errors import TranscriptError
from reflect.transcripts.formats.opencode import assemble, from_version_2
from reflect.transcripts.json_values import Record, embedded
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source, too_large


def read_database(source: Source) -> Iterator[Session]:
    if source.path is None:
        raise TranscriptError("A database cannot be read from a pipe.", remedy="Name its file instead.")
    try:
        with closing(_connect(source.path)) as database:
            yield from _sessions(database)
    except sqlite3.DataError:
        raise too_large(f"A message in {source.name}", limits.LINE_BYTES, "Delete that session.") from None
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise TranscriptError(
            f"Cannot read {source.name} as OpenCode's database ({error}).",
            remedy="Save a session with `opencode export` and name that file.",
        ) from None


def _sessions(database: sqlite3.Connection) -> Iterator[Session]:
    """Newest first. An upgrade copies old sessions into new tables, and leaves the old ones in place."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    newer = _rows(database, "session_v2") if "session_v2" in tables else []
    for row in newer:
        yield assemble(_info(row), _messages_of_version_2(database, row["id"]))
    if "session" in tables or "session_v2" not in tables:
        copied = {row["id"] for row in newer}
        for row in _rows(database, "session"):
            if row["id"] not in copied:
                yield assemble(_info(row), _messages(database, row["id"]))


def _rows(database: sqlite3.Connection, table: str) -> list[Record]:
    return list(map(dict, database.execute(f"SELECT * FROM {table} ORDER BY time_updated DESC, id")))


def _connect(path: Path) -> sqlite3.Connection:
    # Even a reader needs a lock file beside a database with a write-ahead log, unless that is immutable.
    frozen = not os.access(path.resolve().parent, os.W_OK) and not os.path.exists(f"{path.resolve()}-wal")
    database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable={frozen:d}", uri=True)
    database.row_factory = sqlite3.Row
    database.text_factory = lambda data: data.decode(errors="replace")
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.LINE_BYTES)
    return database


def _info(row: Record) -> Record:
    return {
        "id": row["id"],
        "parentID": row.get("parent_id"),
        "directory": row.get("directory"),
        "version": row.get("version"),
        "revert": embedded(row.get("revert")),
        "time": {"created": row.get("time_created"), "updated": row.get("time_updated")},
    }


def _messages(database: sqlite3.Connection, session: object) -> Iterator[Record]:
    query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for id, created, data in database.execute(query, [session]):
        parts = database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id])
        info = {"time": {"created": created}, **embedded(data), "id": id}
        yield {"info": info, "parts": [embedded(part) for (part,) in parts]}


def _messages_of_version_2(database: sqlite3.Connection, session: object) -> Iterator[Record]:
    query = "SELECT id, type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for id, kind, created, data in database.execute(query, [session]):
        yield from_version_2({"time": {"created": created}, **embedded(data), "id": id, "type": kind})
