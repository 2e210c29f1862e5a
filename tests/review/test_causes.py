"""A review's record says why it ended, also for the rows that the first release wrote."""

import sqlite3
from contextlib import closing

import pytest

from reflect.ledger import Ledger, reviews
from reflect.ledger.reviews import Cause
from scripts.generate import ROOT

CAP = "Today's cap of 1 model call is reached. Raise `daily_calls` in your config, or wait until tomorrow."
PAUSE = "The usage limit is reached. Calls are paused until 14:00, or until `reflect doctor` gets an answer."


@pytest.mark.parametrize(
    ("agent", "status", "reason", "expected"),
    [
        ("codex", "reviewed", "nothing to save", ("reviewed", Cause.NOTHING_TO_SAVE)),
        ("codex", "skipped", "2 human turns, and `min_turns` is 3", ("skipped", Cause.TOO_SHORT)),
        ("codex", "skipped", "no messages", ("skipped", Cause.EMPTY)),
        ("codex", "skipped", "a subagent's session", ("skipped", Cause.EXCLUDED)),
        ("codex", "skipped", CAP, ("skipped", Cause.DAILY_CAP)),
        ("codex", "failed", CAP, ("skipped", Cause.DAILY_CAP)),
        ("codex", "failed", PAUSE, ("failed", Cause.PAUSED)),
        ("codex", "failed", "The server is down.", ("failed", Cause.ERROR)),
        ("", "failed", "Cannot read it.", ("failed", Cause.UNREADABLE)),
    ],
)
def test_an_old_row_is_classified_when_the_ledger_is_opened(tmp_path, agent, status, reason, expected):
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite")) as old:
        old.executescript((ROOT / "tests/fixtures/format-1/ledger.sql").read_text())
        old.execute("INSERT INTO sessions VALUES ('s', '/s', ?, NULL, ?, ?, 1, 0)", (agent, status, reason))
        old.commit()
    with closing(Ledger(tmp_path / "ledger.sqlite")) as ledger:
        first, added = reviews.records(ledger)
    assert (first.id, first.status, first.cause) == ("first", "reviewed", Cause.NONE)
    assert ((added.status, added.cause), added.reason) == (expected, reason)
