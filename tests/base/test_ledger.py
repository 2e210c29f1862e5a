import sqlite3

import pytest

from reflect.errors import LedgerError
from reflect.ledger import Ledger, database, usage
from reflect.ledger.migrations import MIGRATIONS
from tests.support.builders import write


def test_a_newer_schema_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "ledger.sqlite"
    connection = sqlite3.connect(path)
    connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    connection.close()
    before = path.read_bytes()
    with pytest.raises(LedgerError, match=r"newer release.*Upgrade"):
        usage.counts(Ledger(path))
    assert path.read_bytes() == before


def test_a_later_migration_runs_once_and_keeps_the_rows(kiln, monkeypatch):
    usage.record(kiln.ledger, ["a"], "applied")
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, "ALTER TABLE uses ADD COLUMN extra TEXT"))
    for _ in range(2):
        kiln.ledger.close()
        assert [tuple(row) for row in kiln.ledger.execute("SELECT note_key, extra FROM uses")] == [
            ("a", None)
        ]


def test_a_damaged_ledger_is_named_and_not_replaced(tmp_path):
    path = write(tmp_path / "ledger.sqlite", "not a database" * 100)
    with pytest.raises(LedgerError, match="damaged"):
        usage.counts(Ledger(path))
    assert path.read_text().startswith("not a database")


def test_a_failed_transaction_leaves_nothing(kiln):
    with pytest.raises(KeyboardInterrupt), kiln.ledger.transaction():
        usage.record(kiln.ledger, ["a"], "applied")
        raise KeyboardInterrupt
    assert not usage.counts(kiln.ledger)
