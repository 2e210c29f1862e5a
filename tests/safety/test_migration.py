"""Migrating the first release's ledger: under kills, from many processes, and beneath an older release."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from reflect.errors import LedgerError
from reflect.ledger import Ledger, database, usage
from reflect.ledger.migrations import MIGRATIONS, statements
from scripts.generate import ROOT

LATER = "CREATE TABLE later (run); INSERT INTO later VALUES ('once; only') -- a comment; with a semicolon"
OPEN = f"""
import os, pathlib, sys
from reflect.ledger import database

database.MIGRATIONS += ({LATER!r},)
split, left = database.statements, [int(sys.argv[2])]

def until_killed(script):
    for statement in split(script):
        yield statement
        left[0] -= 1
        if left[0] == 0:
            os.kill(os.getpid(), 9)

database.statements = until_killed
print(flush=True)
sys.stdin.read()
database.Ledger(pathlib.Path(sys.argv[1])).execute("SELECT 1")
"""


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "ledger.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((ROOT / "tests/fixtures/format-1/ledger.sql").read_text())
    return path


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.iterdump(), *connection.execute("PRAGMA user_version")]


def opener(path, kill_after=-1):
    command = [sys.executable, "-c", OPEN, str(path), str(kill_after)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_what_the_person_decided_used_and_spent_is_unchanged(old):
    tables = ("decisions", "changes", "uses", "calls", "reviewed_turns")
    columns = {table: [row[1] for row in query(old, f"PRAGMA table_info({table})")] for table in tables}

    def rows():
        return [query(old, f"SELECT {', '.join(columns[table])} FROM {table}") for table in tables]

    before = rows()
    with closing(Ledger(old)) as ledger:
        assert ledger.execute("PRAGMA user_version")[0][0] == len(MIGRATIONS)
    assert all(before) and rows() == before


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_a_kill_leaves_the_old_schema_whole(old, share):
    total = sum(len(list(statements(script))) for script in (*MIGRATIONS[1:], LATER))
    before = dump(old)
    killed = opener(old, max(1, int(total * share)))
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    assert dump(old) == before
    opener(old).communicate()
    assert query(old, "SELECT * FROM later") == [("once; only",)]


def test_processes_that_open_it_together_migrate_it_once(old):
    processes = [opener(old) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
        process.stdout.close()
    assert [process.wait() for process in processes] == [0] * 4
    assert query(old, "SELECT * FROM later") == [("once; only",)]


def test_the_first_releases_watcher_can_go_on_counting(old):
    with closing(sqlite3.connect(old, isolation_level=None)) as watcher, closing(Ledger(old)) as ledger:
        columns = watcher.execute("SELECT * FROM decisions").description
        usage.counts(ledger)
        watcher.execute("INSERT INTO uses VALUES ('late', 'recalled', 's', 1.0, '')")
        assert usage.counts(ledger)["late"]["recalled"] == 1
        assert watcher.execute("SELECT * FROM decisions").description == columns


def test_a_ledger_migrated_beneath_us_is_not_called_damaged(old, monkeypatch):
    with closing(Ledger(old)) as ledger:
        usage.counts(ledger)
        with monkeypatch.context() as newer, closing(Ledger(old)) as other:
            newer.setattr(database, "MIGRATIONS", (*MIGRATIONS, "ALTER TABLE uses RENAME TO used"))
            other.execute("SELECT 1")
        with pytest.raises(LedgerError, match="newer release"):
            usage.counts(ledger)
