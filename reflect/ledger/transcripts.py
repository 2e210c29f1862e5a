"""How far sweeps have got with each transcript file, so that an unchanged one is not opened again."""

import json
import time
from typing import Literal, NamedTuple

from reflect.ledger.database import Ledger

# ended: its session is over, and it awaits review.
# active: some of it is still going on; look again at `retry_at`.
# skipped: some of it was passed over, under the settings that `reason` stands for.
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


def states(ledger: Ledger) -> dict[str, State]:
    rows = ledger.execute(f"SELECT path, {', '.join(State._fields)} FROM transcripts")
    return {_path(path): State._make([*fields, _path(folder)]) for path, *fields, folder in rows}


def record(ledger: Ledger, path: str, state: State) -> None:
    ledger.execute(
        f"INSERT OR REPLACE INTO transcripts (path, at, {', '.join(State._fields)}) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(_key(path), time.time(), *state._replace(folder=_key(state.folder))),
    )


def record_failure(ledger: Ledger, path: str, state: State) -> None:
    """Each failure of the same content waits longer for its next try, and the last gets none."""
    with ledger.transaction():
        counts = "SELECT failures FROM transcripts WHERE path = ? AND version = ?"
        before = next((row[0] for row in ledger.execute(counts, _key(path), state.version)), 0)
        retry_at = time.time() + _BACK_OFF[before] if before < len(_BACK_OFF) else None
        record(ledger, path, state._replace(failures=before + 1, retry_at=retry_at))


def _key(path: str) -> str:
    """A name that is not UTF-8 cannot be stored as text, so an odd one is stored as a JSON string."""
    return path if path.isprintable() and not path.startswith('"') else json.dumps(path)


def _path(key: str) -> str:
    return json.loads(key) if key.startswith('"') else key
