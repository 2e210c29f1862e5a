"""How each note was used. Notes go by `Note.key`, which survives a rename."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from reflect.ledger.database import Ledger

# The same correction, given again, counts as "ignored" if that session had recalled the note, else "missed".
Event = Literal["recalled", "applied", "missed", "ignored"]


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
            record(ledger, [key], "ignored" if "recalled" in events else "missed", session, quote)


def in_context(ledger: Ledger, session: str) -> set[str]:
    """The notes that a session was given since its context was last compacted."""
    rows = ledger.execute(
        """SELECT note_key FROM uses WHERE session = ?1 AND event = 'recalled' AND rowid >
           (SELECT coalesce(max(rowid), 0) FROM uses WHERE session = ?1 AND event = 'compacted')""",
        session,
    )
    return {row["note_key"] for row in rows}


def record_compaction(ledger: Ledger, session: str) -> None:
    ledger.execute("INSERT INTO uses VALUES ('', 'compacted', ?, ?, '')", session, time.time())


def counts(ledger: Ledger) -> defaultdict[str, Counter[str]]:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, event, number in ledger.execute("SELECT note_key, event, count(*) FROM uses GROUP BY 1, 2"):
        totals[key][event] = number
    return totals


def rename(ledger: Ledger, old_key: str, new_key: str) -> None:
    """Carry over the history of a note that has no `reflect_id`, and so goes by its path."""
    with ledger.transaction():
        ledger.execute("UPDATE uses SET note_key = ? WHERE note_key = ?", new_key, old_key)
        ledger.execute("UPDATE decisions SET note_key = ? WHERE note_key = ?", new_key, old_key)


def forget(ledger: Ledger, key: str) -> None:
    ledger.execute("DELETE FROM uses WHERE note_key = ?", key)
