"""How far sweeps have got with each transcript file, so that an unchanged one is not opened again."""

import json
import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from reflect.ledger.database import Ledger

# ended: its session is over, and it awaits review.
# active: some of it is still going on; look again at `retry_at`.
# skipped: some of it was passed over, under the settings that `settings_hash` stands for.
Status = Literal["ended", "active", "reviewed", "skipped", "failed"]
_BACK_OFF = (5 * 60, 30 * 60, 3 * 3600)  # after one more failure it is left alone


class State(NamedTuple):
    version: str
    status: Status
    failures: int = 0
    retry_at: float | None = None
    reason: str = ""
    # As a hook gave them, since the file may lie anywhere and need not name its folder.
    agent: str = ""
    folder: str = ""
    settings_hash: str = ""


def states(ledger: Ledger) -> dict[str, State]:
    """Every recorded transcript's state, by its path."""
    rows = ledger.execute(f"SELECT path, {', '.join(State._fields)} FROM transcripts")
    return {_path(row["path"]): State._make(row[1:])._replace(folder=_path(row["folder"])) for row in rows}


def record(ledger: Ledger, path: str, state: State) -> None:
    """Replace what is known of the transcript at `path`."""
    ledger.execute(
        f"INSERT OR REPLACE INTO transcripts (path, at, {', '.join(State._fields)}) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(_key(path), time.time(), *state._replace(folder=_key(state.folder))),
    )


def record_failure(ledger: Ledger, path: str, state: State) -> None:
    """Each failure of the same content waits longer for its next try, and the last gets none."""
    with ledger.transaction():
        counts = "SELECT failures FROM transcripts WHERE path = ? AND version = ?"
        before = next((row[0] for row in ledger.execute(counts, _key(path), state.version)), 0)
        retry_at = time.time() + _BACK_OFF[before] if before < len(_BACK_OFF) else None
        record(ledger, path, state._replace(failures=before + 1, retry_at=retry_at))


def to_redo(ledger: Ledger) -> dict[str, float]:
    """The transcripts to review again, each with the time from which a review counts."""
    return {_path(path): since for path, since in ledger.execute("SELECT path, since FROM redo")}


def start_redo(ledger: Ledger, paths: Iterable[str]) -> None:
    """Recorded first, so that a sweep that stops at a cap is finished by the next ones."""
    now = time.time()
    with ledger.transaction():
        for path in paths:
            ledger.execute("INSERT OR REPLACE INTO redo VALUES (?, ?)", _key(path), now)


def finish_redo(ledger: Ledger, path: str) -> None:
    """The transcript needs no further review, until it changes."""
    ledger.execute("DELETE FROM redo WHERE path = ?", _key(path))


def was_reviewed_since(ledger: Ledger, session: str, source: str, since: float) -> bool:
    """Whether a redo has already been through this session."""
    query = "SELECT 1 FROM sessions WHERE id = ? AND source = ? AND status = 'reviewed' AND at >= ?"
    return bool(ledger.execute(query, session, source, since))


def is_news(ledger: Ledger, notice: str) -> bool:
    """True the first time that it is asked about a notice."""
    return bool(ledger.execute("INSERT OR IGNORE INTO logged_notices VALUES (?) RETURNING 1", notice))


def _key(path: str) -> str:
    """A name that is not UTF-8 cannot be stored as text, so an odd one is stored as a JSON string."""
    return path if path.isprintable() and not path.startswith('"') else json.dumps(path)


def _path(key: str) -> str:
    return json.loads(key) if key.startswith('"') else key
