"""Which sessions and turns were reviewed, and how it went."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from reflect.ledger.database import Ledger

Status = Literal["reviewed", "skipped", "failed"]


class Cause(StrEnum):
    """Why a review ended as it did. Code decides by this, and the `reason` beside it is for people."""

    NONE = ""  # it was reviewed, and there were drafts
    NOTHING_TO_SAVE = "nothing_to_save"
    ALREADY_REVIEWED = "already_reviewed"
    DRY_RUN = "dry_run"
    DISABLED = "disabled"
    ROUTED_ELSEWHERE = "routed_elsewhere"
    NO_FOLDER = "no_folder"  # so the user's routes and `never_read` cannot be applied
    EXCLUDED = "excluded"  # such as a subagent's session
    TOO_SHORT = "too_short"
    PROMPTS_ONLY = "prompts_only"  # from a history of prompts, which is worth no model call
    EMPTY = "empty"
    UNREADABLE = "unreadable"
    DAILY_CAP = "daily_cap"  # the user's own, which is no fault
    PAUSED = "paused"  # by the provider: a usage limit or an expired login
    ERROR = "error"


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
    cause: Cause = Cause.NONE
    said_at: float | None = None  # when the session took place


def record(
    ledger: Ledger,
    session: str,
    source: str,
    status: Status,
    reason: str,
    *,
    cause: Cause = Cause.NONE,
    agent: str = "",
    project: str | None = None,
    said_at: float | None = None,
    turns: Collection[str] = (),
) -> None:
    """Note a session's outcome, and the fingerprints of the turns that need no further review."""
    with ledger.transaction():
        ledger.execute(
            """INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               agent = excluded.agent, project = excluded.project, status = excluded.status,
               reason = excluded.reason, cause = excluded.cause, at = excluded.at,
               said_at = excluded.said_at,
               failures = (failures + 1) * excluded.failures""",
            *(
                session,
                source,
                agent,
                project,
                status,
                reason,
                time.time(),
                status == "failed",
                cause,
                said_at,
            ),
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
    ledger.execute(
        "DELETE FROM sessions WHERE id = ? AND (status = 'failed' OR cause = ?)", session, Cause.DAILY_CAP
    )


def reviewed_among(ledger: Ledger, fingerprints: Collection[str]) -> set[str]:
    rows = ledger.execute(
        "SELECT fingerprint FROM reviewed_turns WHERE fingerprint IN (SELECT value FROM json_each(?))",
        json.dumps(list(fingerprints)),
    )
    return {row[0] for row in rows}


def was_read_in_full(ledger: Ledger, session: str, agent: str) -> bool:
    """Whether this agent's own transcript of the session has been through a review."""
    read = "SELECT 1 FROM sessions WHERE id = ? AND agent = ? AND status != 'failed'"
    return bool(ledger.execute(read, session, agent))


def sent_in_other_sessions(ledger: Ledger, session: str, marks: Collection[str], *, keep: bool) -> set[str]:
    """Those marks of long texts that another session had first. `keep` records the rest for this one."""
    listed = json.dumps(list(marks))
    if keep and marks:
        ledger.execute("INSERT OR IGNORE INTO long_texts SELECT value, ? FROM json_each(?)", session, listed)
    others = "SELECT mark FROM long_texts WHERE session != ? AND mark IN (SELECT value FROM json_each(?))"
    return {row[0] for row in ledger.execute(others, session, listed)}


def records(ledger: Ledger) -> list[ReviewRecord]:
    """Newest first."""
    rows = ledger.execute("SELECT * FROM sessions ORDER BY at DESC")
    return [replace(ReviewRecord(**dict(row)), cause=Cause(row["cause"])) for row in rows]


def finished_part(ledger: Ledger, key: str) -> str | None:
    """The reply to a part of a review that failed later on, so that it is not paid for twice."""
    rows = ledger.execute("SELECT reply FROM finished_parts WHERE key = ?", key)
    return rows[0][0] if rows else None


def keep_part(ledger: Ledger, key: str, session: str, reply: str) -> None:
    ledger.execute("INSERT OR REPLACE INTO finished_parts VALUES (?, ?, ?)", key, session, reply)
