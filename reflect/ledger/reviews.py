"""Which sessions and turns were reviewed, and how it went."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from reflect.ledger.database import Ledger

Status = Literal["reviewed", "skipped", "failed"]


@dataclass(frozen=True)
class ReviewRecord:
    id: str
    source: str
    agent: str
    project: str | None
    status: Status
    reason: str
    at: float
    failures: int  # in a row


def record(
    ledger: Ledger,
    session: str,
    source: str,
    status: Status,
    reason: str,
    *,
    agent: str = "",
    project: str | None = None,
    turns: Collection[str] = (),
) -> None:
    """Note a session's outcome, and the fingerprints of the turns that need no further review."""
    with ledger.transaction():
        ledger.execute(
            """INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               agent = excluded.agent, project = excluded.project, status = excluded.status,
               reason = excluded.reason, at = excluded.at, failures = (failures + 1) * excluded.failures""",
            *(session, source, agent, project, status, reason, time.time(), status == "failed"),
        )
        if agent:  # the file could be read this time
            ledger.execute("DELETE FROM sessions WHERE source = ? AND agent = ''", source)
        mark_reviewed(ledger, turns)
        if status == "reviewed":
            ledger.execute("DELETE FROM finished_parts WHERE session = ?", session)


def mark_reviewed(ledger: Ledger, fingerprints: Collection[str]) -> None:
    ledger.execute(
        "INSERT OR IGNORE INTO reviewed_turns SELECT value FROM json_each(?)", json.dumps(list(fingerprints))
    )


def clear_failure(ledger: Ledger, session: str) -> None:
    """Its turns have since been reviewed from another copy of the transcript."""
    ledger.execute("DELETE FROM sessions WHERE id = ? AND status = 'failed'", session)


def reviewed_among(ledger: Ledger, fingerprints: Collection[str]) -> set[str]:
    rows = ledger.execute(
        "SELECT fingerprint FROM reviewed_turns WHERE fingerprint IN (SELECT value FROM json_each(?))",
        json.dumps(list(fingerprints)),
    )
    return {row[0] for row in rows}


def records(ledger: Ledger) -> list[ReviewRecord]:
    """Newest first."""
    return [
        ReviewRecord(**row) for row in map(dict, ledger.execute("SELECT * FROM sessions ORDER BY at DESC"))
    ]


def finished_part(ledger: Ledger, key: str) -> str | None:
    """The reply to a part of a review that failed later on, so that it is not paid for twice."""
    rows = ledger.execute("SELECT reply FROM finished_parts WHERE key = ?", key)
    return rows[0][0] if rows else None


def keep_part(ledger: Ledger, key: str, session: str, reply: str) -> None:
    ledger.execute("INSERT OR REPLACE INTO finished_parts VALUES (?, ?, ?)", key, session, reply)
