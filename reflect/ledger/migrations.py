"""The ledger's schema. A released migration never changes: add a numbered file to `schema/`.

A watcher or MCP server of an older release may still hold the ledger open. It writes `uses` by position and
reads every column of `decisions`, so those tables gain no columns.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

_LATER = sorted(Path(__file__).with_name("schema").glob("*.sql"))

MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE sessions (
        id TEXT NOT NULL, source TEXT NOT NULL, agent TEXT NOT NULL, project TEXT,
        status TEXT NOT NULL, reason TEXT NOT NULL, at REAL NOT NULL,
        failures INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (id, source)
    );
    CREATE TABLE reviewed_turns (fingerprint TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE finished_parts (key TEXT PRIMARY KEY, session TEXT NOT NULL, reply TEXT NOT NULL);
    CREATE TABLE transcripts (
        path TEXT PRIMARY KEY, version TEXT NOT NULL, status TEXT NOT NULL, reason TEXT NOT NULL,
        at REAL NOT NULL, failures INTEGER NOT NULL, retry_at REAL, agent TEXT NOT NULL, folder TEXT NOT NULL
    );
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, at REAL NOT NULL, provider TEXT NOT NULL, model TEXT NOT NULL,
        purpose TEXT NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
        cost REAL NOT NULL
    );
    CREATE INDEX calls_by_time ON calls (at);
    CREATE TABLE pauses (provider TEXT PRIMARY KEY, until REAL NOT NULL, reason TEXT NOT NULL);
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at REAL NOT NULL, batch TEXT NOT NULL,
        action TEXT NOT NULL, state TEXT NOT NULL,
        proposal TEXT NOT NULL, title TEXT NOT NULL, lesson TEXT NOT NULL, reason TEXT NOT NULL,
        note TEXT NOT NULL, note_key TEXT NOT NULL, session TEXT NOT NULL, sessions TEXT NOT NULL,
        quotes TEXT NOT NULL, agent TEXT NOT NULL, project TEXT
    );
    CREATE INDEX decisions_by_note ON decisions (note_key);
    CREATE INDEX decisions_by_state ON decisions (state);
    CREATE TABLE changes (
        decision INTEGER NOT NULL REFERENCES decisions (id) ON DELETE CASCADE, step INTEGER NOT NULL,
        path TEXT NOT NULL, before BLOB, after BLOB,
        PRIMARY KEY (decision, step)
    );
    CREATE TABLE uses (
        note_key TEXT NOT NULL, event TEXT NOT NULL, session TEXT NOT NULL, at REAL NOT NULL,
        quote TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX uses_by_note ON uses (note_key);
    CREATE INDEX uses_by_session ON uses (session);
    """,
    *(path.read_text(encoding="utf-8") for path in _LATER),
)


def statements(script: str) -> Iterator[str]:
    """A script's statements. Running it whole would commit, and a migration must stay one transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
