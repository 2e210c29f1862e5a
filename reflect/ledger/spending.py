"""Model calls, what they cost, and providers that are paused. A day runs from local midnight."""

import time
from dataclasses import dataclass
from datetime import datetime

from reflect.errors import DailyCapError
from reflect.ledger.database import Ledger
from reflect.text import counted


@dataclass(frozen=True)
class Pause:
    provider: str
    until: float
    reason: str


@dataclass(frozen=True)
class Spending:
    calls_today: int
    cost_today: float
    calls: int
    cost: float
    pauses: list[Pause]


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int
    cost: float


def summary(ledger: Ledger) -> Spending:
    rows = ledger.execute("SELECT * FROM pauses WHERE until > ? ORDER BY until", time.time())
    pauses = [Pause(row["provider"].partition(":")[0], row["until"], row["reason"]) for row in rows]
    return Spending(*_since(ledger, _midnight()), *_since(ledger, 0), pauses)


def reserve(
    ledger: Ledger, provider: str, model: str, purpose: str, expected: Usage, *, calls: int, spend: float
) -> int:
    """Record a call before it is made, so that calls in flight count against the daily caps too."""
    with ledger.transaction():
        made, spent = _since(ledger, _midnight())
        if made >= calls:
            raise DailyCapError(
                f"Today's cap of {counted(calls, 'model call')} is reached.",
                remedy="Raise `daily_calls` in your config, or wait until tomorrow.",
            )
        if expected.cost and spent + expected.cost > spend:
            raise DailyCapError(
                f"The next model call, about ${expected.cost:.3f}, would pass today's cap of ${spend:g} "
                f"(${spent:.3f} spent).",
                remedy="Raise `daily_spend` in your config, or wait until tomorrow.",
            )
        values = (time.time(), provider, model, purpose, expected.input_tokens, expected.output_tokens)
        ledger.execute("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *values, expected.cost)
        return int(ledger.execute("SELECT last_insert_rowid()")[0][0])


def settle(ledger: Ledger, call: int, used: Usage) -> None:
    statement = "UPDATE calls SET input_tokens = ?, output_tokens = ?, cost = ? WHERE id = ?"
    ledger.execute(statement, used.input_tokens, used.output_tokens, used.cost, call)


def release(ledger: Ledger, call: int) -> None:
    """Forget a call that no model worked on."""
    ledger.execute("DELETE FROM calls WHERE id = ?", call)


def pause(ledger: Ledger, account: str, until: float, reason: str) -> None:
    """`account` is `provider:role:fingerprint`, so that a pause binds only the credentials that earned it."""
    with ledger.transaction():
        ledger.execute("DELETE FROM pauses WHERE until <= ?", time.time())
        ledger.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?, ?)", account, until, reason)


def pause_of(ledger: Ledger, account: str) -> Pause | None:
    rows = ledger.execute("SELECT * FROM pauses WHERE provider = ? AND until > ?", account, time.time())
    return Pause(account.partition(":")[0], rows[0]["until"], rows[0]["reason"]) if rows else None


def drop_replaced_pauses(ledger: Ledger, account: str) -> None:
    """`account` works, so the pauses of those that had its role before are no longer news."""
    role = account.split(":")[1]
    ledger.execute("DELETE FROM pauses WHERE provider GLOB ? AND provider != ?", f"*:{role}:*", account)


def resume(ledger: Ledger, provider: str = "*") -> None:
    """End the pauses of one provider, or of all."""
    ledger.execute("DELETE FROM pauses WHERE provider GLOB ?", f"{provider}:*")


def _since(ledger: Ledger, moment: float) -> tuple[int, float]:
    calls, cost = ledger.execute("SELECT count(*), total(cost) FROM calls WHERE at >= ?", moment)[0]
    return calls, cost


def _midnight() -> float:
    return datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
