"""How each note was used. Notes go by `Note.key`, which survives a rename."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from reflect.ledger.database import Ledger

Event = Literal[
    "recalled",  # given in full
    "briefed",  # given as one line, at the start of a session
    "told",  # briefed, by a line that held the whole note
    "guarded",  # given at the action that it governs
    "applied",
    "said",  # stated in a session from before the note was accepted
    "missed",  # corrected again, in a session that had not been given the note
    "ignored",  # corrected again, in a session that had
]
_GIVEN = {"recalled", "briefed", "told", "guarded"}
_SINCE_COMPACTION = """session = ?1 AND rowid >
    (SELECT coalesce(max(rowid), 0) FROM uses WHERE session = ?1 AND event = 'compacted')"""
_PROMPT_TABLES = ("last_recalls", "wrong_recalls")


def record(ledger: Ledger, keys: Iterable[str], event: Event, session: str = "", quote: str = "") -> None:
    with ledger.transaction():
        for key in keys:
            ledger.execute("INSERT INTO uses VALUES (?, ?, ?, ?, ?)", key, event, session, time.time(), quote)


def record_repeat(ledger: Ledger, key: str, session: str, quote: str) -> None:
    """Count a correction that the person had to give again, once for each session."""
    with ledger.transaction():
        rows = ledger.execute("SELECT event FROM uses WHERE note_key = ? AND session = ?", key, session)
        events = {row["event"] for row in rows}
        if not events & {"missed", "ignored"}:
            record(ledger, [key], "ignored" if events & _GIVEN else "missed", session, quote)


def in_context(ledger: Ledger, session: str, event: Event = "recalled") -> set[str]:
    """The notes that a session was given in this way since its context was last compacted."""
    rows = ledger.execute(
        f"SELECT note_key FROM uses WHERE {_SINCE_COMPACTION} AND event = ?2", session, event
    )
    return {row["note_key"] for row in rows}


def ways_given(ledger: Ledger, session: str, key: str) -> set[str]:
    """The events by which a session was given this note since its context was last compacted."""
    rows = ledger.execute(
        f"SELECT event FROM uses WHERE {_SINCE_COMPACTION} AND +note_key = ?2", session, key
    )
    return {row["event"] for row in rows} & _GIVEN


def record_recall(ledger: Ledger, key: str, session: str, prompt_terms: frozenset[str]) -> None:
    """A note was given for a prompt. Its latest prompt's hashed terms are kept, in case it was wrong."""
    with ledger.transaction():
        record(ledger, [key], "recalled", session)
        ledger.execute("INSERT OR REPLACE INTO last_recalls VALUES (?, ?)", key, _joined(prompt_terms))


def last_prompt(ledger: Ledger, key: str) -> frozenset[str] | None:
    return next(iter(_prompts(ledger, "last_recalls", key)), None)


def record_wrong(ledger: Ledger, key: str, prompt_terms: frozenset[str]) -> None:
    ledger.execute("INSERT OR IGNORE INTO wrong_recalls VALUES (?, ?)", key, _joined(prompt_terms))


def wrong_prompts(ledger: Ledger, key: str) -> list[frozenset[str]]:
    """The hashed terms of each prompt for which the person marked this note as wrong."""
    return _prompts(ledger, "wrong_recalls", key)


def forget_wrong(ledger: Ledger, key: str) -> None:
    ledger.execute("DELETE FROM wrong_recalls WHERE note_key = ?", key)


def record_compaction(ledger: Ledger, session: str) -> None:
    ledger.execute("INSERT INTO uses VALUES ('', 'compacted', ?, ?, '')", session, time.time())


def counts(ledger: Ledger) -> defaultdict[str, Counter[str]]:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, event, number in ledger.execute("SELECT note_key, event, count(*) FROM uses GROUP BY 1, 2"):
        totals[key][event] = number
    return totals


def sayings(ledger: Ledger) -> dict[str, dict[str, str]]:
    """For each note, the sessions in which the person stated its rule, each with its event."""
    found: dict[str, dict[str, str]] = {}
    stated = "SELECT note_key, session, event FROM uses WHERE event IN ('said', 'missed', 'ignored')"
    for key, session, event in ledger.execute(f"{stated} ORDER BY rowid"):
        found.setdefault(key, {})[session] = event
    return found


def last_used(ledger: Ledger) -> dict[str, float]:
    """When anything was last recorded of each note."""
    return {row[0]: row[1] for row in ledger.execute("SELECT note_key, max(at) FROM uses GROUP BY 1")}


def rename(ledger: Ledger, old_key: str, new_key: str) -> None:
    """Carry over the history of a note that has no `reflect_id`, and so goes by its path."""
    with ledger.transaction():
        for table in ("uses", "decisions", *_PROMPT_TABLES):
            ledger.execute(f"UPDATE OR REPLACE {table} SET note_key = ? WHERE note_key = ?", new_key, old_key)


def forget(ledger: Ledger, key: str) -> None:
    for table in ("uses", *_PROMPT_TABLES):
        ledger.execute(f"DELETE FROM {table} WHERE note_key = ?", key)


def _prompts(ledger: Ledger, table: str, key: str) -> list[frozenset[str]]:
    rows = ledger.execute(f"SELECT prompt_terms FROM {table} WHERE note_key = ?", key)
    return [frozenset(row["prompt_terms"].split()) for row in rows]


def _joined(terms: frozenset[str]) -> str:
    return " ".join(sorted(terms))
