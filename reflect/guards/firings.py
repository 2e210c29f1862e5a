"""How often each guard fired, and whether the agent then changed course."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from reflect import locations
from reflect.guards.triggers import REMIND
from reflect.ledger import Ledger, usage

_WAIT_MILLISECONDS = 1000
_ENOUGH_STOPS = 5
_LEAST_HEEDED = 0.2


@dataclass(frozen=True)
class Tally:
    fired: int = 0
    stopped: int = 0  # firings that denied a call or sent the agent back to work
    heeded: int = 0  # stops after which the agent did something else
    retried: int = 0  # stops after which it did the very same again

    @property
    def is_in_the_way(self) -> bool:
        """It keeps stopping the agent, which then carries on as before."""
        known = self.heeded + self.retried
        return known >= _ENOUGH_STOPS and self.heeded < known * _LEAST_HEEDED


@contextmanager
def impatient_ledger(root: str) -> Iterator[Ledger]:
    """The kiln's ledger for a hook, which must not keep the agent waiting on another process."""
    with closing(Ledger(Path(locations.kiln_data_folder(root), "ledger.sqlite"))) as ledger:
        ledger.execute(f"PRAGMA busy_timeout = {_WAIT_MILLISECONDS}")
        yield ledger


def record(ledger: Ledger, key: str, session: str, trigger: str, action: str) -> None:
    with ledger.transaction():
        ledger.execute(
            "INSERT INTO firings VALUES (?, ?, ?, ?, ?, NULL)", key, session, time.time(), trigger, action
        )
        usage.record(ledger, [key], "guarded", session)


def record_sequel(ledger: Ledger, key: str, session: str, *, heeded: bool) -> None:
    """What the agent did after the guard last stopped it."""
    ledger.execute(
        """UPDATE firings SET heeded = ? WHERE rowid =
           (SELECT max(rowid) FROM firings WHERE note_key = ? AND session = ? AND action != ?)""",
        *(heeded, key, session, REMIND),
    )


def tally(ledger: Ledger) -> dict[str, Tally]:
    """By `Note.key`. A guard that never fired is absent."""
    rows = ledger.execute(
        """SELECT note_key, count(*), sum(action != ?), sum(heeded IS 1), sum(heeded IS 0)
           FROM firings GROUP BY note_key""",
        REMIND,
    )
    return {key: Tally(*counts) for key, *counts in rows}
