"""Doubtful drafts, kept until they are said again, and what a model made of pairs of statements.

The rows that share a `rule` are one hint. `moving` marks those on their way into or out of a proposal.
"""

import json
import time
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from reflect.ledger.database import Ledger

KEPT_DAYS = 180
MOST_IN_A_PROJECT = 1000
MOST_IN_ALL = 10_000
_KEPT_SECONDS = KEPT_DAYS * 86400
_GLOBAL = ""
_LISTED = "(SELECT value FROM json_each(?))"


class Row(NamedTuple):
    rule: str
    project: str | None
    confidence: float
    draft: str  # JSON


def add(ledger: Ledger, rows: Iterable[Row], *, moving: bool = False) -> None:
    with ledger.transaction():
        for row in rows:
            values = (row.rule, row.project or _GLOBAL, row.confidence, time.time(), moving, row.draft)
            ledger.execute("INSERT INTO hints VALUES (NULL, ?, ?, ?, ?, ?, ?)", *values)


def remove(ledger: Ledger, rules: Collection[str]) -> None:
    ledger.execute(f"DELETE FROM hints WHERE rule IN {_LISTED}", json.dumps(list(rules)))


def mark_moving(ledger: Ledger, rules: Collection[str]) -> None:
    ledger.execute(f"UPDATE hints SET moving = 1 WHERE rule IN {_LISTED}", json.dumps(list(rules)))


def moving(ledger: Ledger) -> dict[int, str]:
    """The drafts that are marked, by row."""
    return {row["id"]: row["draft"] for row in ledger.execute("SELECT id, draft FROM hints WHERE moving")}


def end_move(ledger: Ledger, gone: Collection[int]) -> None:
    """Delete the marked rows that a proposal now holds, and keep the rest."""
    with ledger.transaction():
        ledger.execute(f"DELETE FROM hints WHERE id IN {_LISTED}", json.dumps(list(gone)))
        ledger.execute("UPDATE hints SET moving = 0 WHERE moving")


def projects(ledger: Ledger) -> list[str | None]:
    return [row[0] or None for row in ledger.execute("SELECT DISTINCT project FROM hints")]


def versions(ledger: Ledger, names: Collection[str | None]) -> dict[str, tuple[int, int]]:
    """The hints of these projects, each with a value that changes when it does."""
    rows = ledger.execute(
        f"SELECT rule, count(*), max(id) FROM hints WHERE project IN {_LISTED} GROUP BY rule",
        json.dumps([name or _GLOBAL for name in names]),
    )
    return {rule: (size, newest) for rule, size, newest in rows}


def drafts(ledger: Ledger, rules: Collection[str] | None = None) -> dict[str, list[str]]:
    """The drafts of these hints, or of all, oldest first."""
    if rules is None:
        rows = ledger.execute("SELECT rule, draft FROM hints ORDER BY id")
    else:
        chosen = f"SELECT rule, draft FROM hints WHERE rule IN {_LISTED} ORDER BY id"
        rows = ledger.execute(chosen, json.dumps(list(rules)))
    by_rule: dict[str, list[str]] = {}
    for rule, draft in rows:
        by_rule.setdefault(rule, []).append(draft)
    return by_rule


def count(ledger: Ledger) -> int:
    live = "SELECT count(DISTINCT rule) FROM hints WHERE kept_at > ?"
    return int(ledger.execute(live, time.time() - _KEPT_SECONDS)[0][0])


def expire(ledger: Ledger) -> None:
    """Time runs from when a hint last grew, since a backlog is old on the day that it is read."""
    ledger.execute("DELETE FROM hints WHERE kept_at <= ?", time.time() - _KEPT_SECONDS)


def trim(ledger: Ledger, project: str | None) -> None:
    """Keep to the bounds. The faint and the old go first."""
    scopes = [("project = ?", project or _GLOBAL, MOST_IN_A_PROJECT), ("?", True, MOST_IN_ALL)]
    for condition, value, most in scopes:
        excess = ledger.execute(f"SELECT count(*) FROM hints WHERE {condition}", value)[0][0] - most
        if excess > 0:
            weakest = f"SELECT id FROM hints WHERE {condition} ORDER BY confidence + kept_at / ? LIMIT ?"
            ledger.execute(f"DELETE FROM hints WHERE id IN ({weakest})", value, _KEPT_SECONDS, excess)


def verdicts(ledger: Ledger, pairs: Collection[str]) -> dict[str, str]:
    """The relation on record for each pair, which goes by a hash of its two statements."""
    rows = ledger.execute(
        f"SELECT pair, relation FROM verdicts WHERE pair IN {_LISTED}", json.dumps(list(pairs))
    )
    return {row["pair"]: row["relation"] for row in rows}


def keep_verdicts(ledger: Ledger, relations: Mapping[str, str]) -> None:
    with ledger.transaction():
        ledger.execute("DELETE FROM verdicts WHERE at <= ?", time.time() - _KEPT_SECONDS)
        for pair, relation in relations.items():
            ledger.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?)", pair, relation, time.time())
