"""What the person decided, with the bytes needed to finish or undo it."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from reflect.ledger.database import UNFINISHED, Ledger

# On a proposal; on a note; and two of the journal's own. `gather` is never kept, and `moved` says which
# other kiln holds an acceptance.
Action = Literal[
    "accept", "reject", "forget", "duplicate", "split",
    "delete", "retire", "merge", "scope", "guard",
    "gather", "moved",
]  # fmt: skip
State = Literal["applying", "done", "undoing"]
_LISTS = ("sessions", "quotes")


@dataclass(frozen=True)
class Change:
    """One file's bytes on either side of a decision. None means that there is no file."""

    path: str  # relative to the kiln, unless it lies outside
    before: bytes | None
    after: bytes | None

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before)


@dataclass(frozen=True)
class Decision:
    action: Action
    proposal: str
    batch: str  # shared by the decisions of one command, which are undone together
    title: str = ""
    lesson: str = ""
    reason: str = ""
    note: str = ""
    note_key: str = ""
    session: str = ""
    sessions: list[str] = field(default_factory=list)  # every one in which it came up
    quotes: list[str] = field(default_factory=list)
    agent: str = ""
    project: str | None = None
    at: float = field(default_factory=time.time)
    state: State = "applying"
    id: int = 0


def add(ledger: Ledger, decision: Decision, changes: Sequence[Change]) -> Decision:
    values = vars(decision) | {name: json.dumps(getattr(decision, name)) for name in _LISTS} | {"id": None}
    insert = f"INSERT INTO decisions ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    with ledger.transaction():
        ledger.execute(insert, *values.values())
        number = ledger.execute("SELECT last_insert_rowid()")[0][0]
        for step, change in enumerate(changes):
            ledger.execute(
                "INSERT INTO changes VALUES (?, ?, ?, ?, ?)",
                *(number, step, json.dumps(change.path), change.before, change.after),
            )
    return replace(decision, id=number)


def changes_of(ledger: Ledger, decision: Decision) -> list[Change]:
    # Paths are stored as JSON, which can hold a file name that is not UTF-8.
    rows = ledger.execute("SELECT * FROM changes WHERE decision = ? ORDER BY step", decision.id)
    return [Change(json.loads(row["path"]), row["before"], row["after"]) for row in rows]


def set_state(ledger: Ledger, decision: Decision, state: State) -> None:
    ledger.execute("UPDATE decisions SET state = ? WHERE id = ?", state, decision.id)


def drop(ledger: Ledger, decision: Decision) -> None:
    ledger.execute("DELETE FROM decisions WHERE id = ?", decision.id)


def unfinished(ledger: Ledger) -> list[Decision]:
    return _select(ledger, f"{UNFINISHED} ORDER BY id")


def undoable(ledger: Ledger) -> list[Decision]:
    """Newest first. Those whose note was deleted keep no bytes, and are left out."""
    return _select(
        ledger,
        "state = 'done' AND (action IN ('forget', 'delete', 'moved') "
        "OR id IN (SELECT decision FROM changes)) ORDER BY id DESC",
    )


def rejections(ledger: Ledger, limit: int) -> list[Decision]:
    """Newest first."""
    return _select(ledger, "state = 'done' AND action = 'reject' ORDER BY id DESC LIMIT ?", limit)


def settled(ledger: Ledger) -> list[Decision]:
    """The proposals that were accepted, rejected or dropped as duplicates, oldest first."""
    return _select(ledger, "state = 'done' AND action IN ('accept', 'reject', 'duplicate') ORDER BY id")


def version(ledger: Ledger) -> tuple[object, ...]:
    """Changes whenever a decision is made, undone or erased."""
    summary = "SELECT count(*), max(id), sum(proposal = '') FROM decisions WHERE state = 'done'"
    return tuple(ledger.execute(summary)[0])


def latest_proposals(ledger: Ledger, limit: int) -> list[tuple[Action, bytes]]:
    """The last proposals to be accepted or rejected, each as its file was, oldest first."""
    rows = ledger.execute(
        """SELECT action, before FROM decisions JOIN changes ON decision = id
           WHERE state = 'done' AND action IN ('accept', 'reject') AND after IS NULL
           ORDER BY id DESC LIMIT ?""",
        limit,
    )
    return [(row["action"], row["before"]) for row in reversed(rows)]


def provenance(ledger: Ledger) -> dict[str, list[Decision]]:
    """The acceptances behind each note, oldest first, by `Note.key`."""
    by_note: dict[str, list[Decision]] = {}
    for decision in _select(ledger, "state = 'done' AND action = 'accept' ORDER BY id"):
        by_note.setdefault(decision.note_key, []).append(decision)
    return by_note


def totals(ledger: Ledger) -> Counter[str]:
    rows = ledger.execute("SELECT action, count(*) FROM decisions WHERE state = 'done' GROUP BY action")
    return Counter({row[0]: row[1] for row in rows})


def other_kilns(ledger: Ledger) -> list[str]:
    """The roots of the kilns into which proposals from this one were accepted."""
    return [
        row[0] for row in ledger.execute("SELECT DISTINCT note_key FROM decisions WHERE action = 'moved'")
    ]


def last_written(ledger: Ledger, path: str) -> bytes | None:
    """What the latest decision to change this file left in it."""
    latest = "SELECT after FROM changes WHERE path = ? ORDER BY decision DESC LIMIT 1"
    return next((row["after"] for row in ledger.execute(latest, json.dumps(path))), None)


def unpublished(ledger: Ledger) -> list[Decision]:
    """The acceptances and rejections that have no file in the kiln yet."""
    return _select(
        ledger,
        "state = 'done' AND action IN ('accept', 'reject') AND proposal != '' "
        "AND id NOT IN (SELECT decision FROM published_decisions) ORDER BY id",
    )


def withdrawn(ledger: Ledger) -> dict[int, str]:
    """The files of decisions that were undone, by the decision's number."""
    rows = ledger.execute(
        "SELECT * FROM published_decisions WHERE decision NOT IN (SELECT id FROM decisions)"
    )
    return {row["decision"]: row["file"] for row in rows}


def published_files(ledger: Ledger) -> set[str]:
    """The names of the files that this machine wrote."""
    return {row["file"] for row in ledger.execute("SELECT file FROM published_decisions")}


def set_published(ledger: Ledger, number: int, file: str | None) -> None:
    """Record a decision's file, or with None that it is gone."""
    if file is None:
        ledger.execute("DELETE FROM published_decisions WHERE decision = ?", number)
    else:
        ledger.execute("INSERT OR REPLACE INTO published_decisions VALUES (?, ?)", number, file)


def erase_note(ledger: Ledger, key: str, path: str) -> None:
    """Remove a deleted note's text. Its acceptance still counts in the totals."""
    with ledger.transaction():
        ledger.execute(
            """DELETE FROM changes WHERE decision IN (SELECT id FROM decisions WHERE note_key = ?
               UNION SELECT decision FROM changes WHERE path = ?)""",
            *(key, json.dumps(path)),
        )
        ledger.execute(
            "UPDATE decisions SET proposal = '', title = '', lesson = '', quotes = '[]', "
            "note = '', note_key = '' WHERE note_key = ?",
            key,
        )
    ledger.wipe_log()


def _select(ledger: Ledger, condition: str, *values: object) -> list[Decision]:
    return [_decision(row) for row in ledger.execute(f"SELECT * FROM decisions WHERE {condition}", *values)]


def _decision(row: sqlite3.Row) -> Decision:
    return Decision(**dict(row) | {name: json.loads(row[name]) for name in _LISTS})
