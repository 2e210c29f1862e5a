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
    reason: str
    failures: int
    retry_at: float | None


def states(ledger: Ledger) -> dict[str, State]:
    rows = ledger.execute("SELECT path, version, status, reason, failures, retry_at FROM transcripts")
    return {json.loads(row[0]) if row[0][0] == '"' else row[0]: State(*row[1:]) for row in rows}


def record(
    ledger: Ledger, path: str, version: str, status: Status, reason: str = "", retry_at: float | None = None
) -> None:
    _store(ledger, path, State(version, status, reason, 0, retry_at))


def record_failure(ledger: Ledger, path: str, version: str, reason: str) -> None:
    """Each failure of the same content waits longer for its next try, and the last gets none."""
    with ledger.transaction():
        counts = "SELECT failures FROM transcripts WHERE path = ? AND version = ?"
        before = next((row[0] for row in ledger.execute(counts, _key(path), version)), 0)
        retry_at = time.time() + _BACK_OFF[before] if before < len(_BACK_OFF) else None
        _store(ledger, path, State(version, "failed", reason, before + 1, retry_at))


def _store(ledger: Ledger, path: str, state: State) -> None:
    ledger.execute(
        """INSERT OR REPLACE INTO transcripts (path, at, version, status, reason, failures, retry_at)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        *(_key(path), time.time(), *state),
    )


def _key(path: str) -> str:
    """A name that is not UTF-8 cannot be stored as text, so an odd one is stored as a JSON string."""
    return path if path.isprintable() else json.dumps(path)
