"""What the first release left for the sweep: rows in the ledger, and jobs in the spool."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from reflect import locations, spool
from reflect.kiln.create import init_kiln
from reflect.ledger import reviews, transcripts
from reflect.sweep import backlog
from scripts.generate import ROOT
from tests.support.builders import write
from tests.support.hooks import session


def test_the_settings_hash_moves_to_its_own_column(tmp_path):
    kiln = init_kiln(tmp_path / "stored").kiln
    version, settings = "1:1", "0123456789ab"
    rows = [("/skipped", version, "skipped", settings), ("/failed", version, "failed", "It timed out.")]
    with closing(sqlite3.connect(kiln.ledger.path)) as ledger, ledger:
        ledger.executescript((ROOT / "tests/fixtures/format-1/ledger.sql").read_text())
        ledger.executemany("INSERT INTO transcripts VALUES (?, ?, ?, ?, 0, 0, NULL, '', '')", rows)
    assert {
        path: (state.status, state.reason, state.settings_hash)
        for path, state in transcripts.states(kiln.ledger).items()
    } == {
        "/home/dev/first.json": ("reviewed", "", ""),
        "/skipped": ("skipped", "", settings),
        "/failed": ("failed", "It timed out.", ""),
    }


def test_jobs_that_the_first_release_queued_still_run(kiln, model):
    ended, _ = session("ended", age=60), session("idle")
    variables = {name: value for name, value in os.environ.items() if name.startswith("REFLECT_")}
    jobs = [("session", "claude-code", "ended", str(ended)), ("sweep", "git", "", "")]
    for number, (kind, agent, name, path) in enumerate(jobs):
        job = {
            "kind": kind,
            "kiln": str(kiln.root),
            "agent": agent,
            "session": name,
            "transcript": path,
        }
        job |= {"folder": os.getcwd(), "variables": variables, "at": time.time() - 60}
        write(Path(locations.state_folder(), "queue", f"179818804047436666{number}-42.json"), json.dumps(job))
    lock = spool.claim()
    subprocess.run([sys.executable, "-m", "reflect.sweep.worker", str(lock)], pass_fds=[lock], check=True)
    os.close(lock)
    assert sorted(record.id for record in reviews.records(kiln.ledger)) == ["ended", "idle"]
    assert spool.jobs() == [] and backlog.waiting(kiln) == []
