"""A whole home as release 7eaf624 left it, met by this release. The fixture is never regenerated.

There, four sessions were swept, two lessons accepted (one pinned, one applied), one rejected and one left
pending, and Claude Code's hooks were installed.
"""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from reflect import locations
from reflect.kiln import travelling
from scripts.generate import ROOT
from tests.support.builders import git, make_repository, snapshot, write
from tests.support.hooks import HOUR, aged, context_of, drained, event, no_worker_outlives_its_test, session  # noqa: F401

STORED = ROOT / "tests/fixtures/release-1/home"
PNPM, PINNED = "always-install-packages-with-pnpm-here-never-npm.md", "never-commit-unless-i-ask-you-to.md"


@pytest.fixture
def notes(home, monkeypatch):
    """Puts the stored home in place, under the names that depend on its path. Returns the kiln's root."""

    def placed(path):
        return path.read_text().replace("@HOME@", str(home)).replace("@PYTHON@", sys.executable)

    for name in snapshot(STORED / "files"):
        aged(write(home / name.replace("gitignore", ".gitignore"), placed(STORED / "files" / name)), 5 * HOUR)
    data, root = Path(locations.data_folder()), home / "notes"
    (data / "launcher").chmod(0o700)
    [record] = (data / "hooks").iterdir()
    record.rename(record.with_stem(locations.path_key(str(home / ".claude/settings.json"))))
    folder = Path(locations.kiln_data_folder(str(root)))
    trust = json.loads(placed(STORED / "kiln.json")) | {"inode": (root / ".crucible").stat().st_ino}
    write(folder / "kiln.json", json.dumps(trust))
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as ledger:
        ledger.executescript(f"PRAGMA journal_mode = WAL; {placed(STORED / 'ledger.sql')}")
    data.chmod(0o700)
    monkeypatch.chdir(make_repository(home / "shop", "git@example.com:acme/shop.git"))
    return root


def through_installed_hook(name, **fields):
    """Runs the line that the old release wrote into the agent's settings."""
    [entry] = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"][name]
    line = entry["hooks"][0]["command"]
    done = subprocess.run(line, shell=True, input=event(name, **fields), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def test_notes_history_and_settings_are_all_still_there(notes, cli):
    before = snapshot(notes)
    listed = {row["path"]: row for row in cli.json("notes", "list")}
    assert (listed[PNPM]["applied_count"], listed[PNPM]["session"]) == (1, "pnpm")
    [pending] = cli.json("proposals", "list", "--all")
    assert pending["evidence"] == ["No, never edit the schema dump by hand, always run the migration task."]
    assert [hit["path"] for hit in cli.json("recall", "install the packages with npm")] == [PNPM]
    assert cli.json("config", "get", "daily_spend") == 0.5
    assert snapshot(notes) == before

    swept = cli.json("sweep", "--yes")["sessions"]
    assert not [row for row in swept if row["status"] != "skipped"]
    said_again = session("later", said="From now on, always indent with tabs, never spaces.")
    cli("run", said_again)
    assert [row["id"] for row in cli.json("proposals", "list")] == [pending["id"]]
    assert len(snapshot(notes / travelling.FOLDER)) == 3, "the old decisions travel too"


def test_old_decisions_can_be_undone_and_old_proposals_decided(notes, cli):
    [undone] = cli.json("proposals", "undo")
    assert undone["action"] == "reject"
    assert len(cli.json("proposals", "accept", "--all")) == 2
    cli("proposals", "undo", PNPM)
    assert not (notes / PNPM).exists() and len(cli.json("proposals", "list")) == 1


def test_old_lessons_follow_a_rename_and_the_old_ledger_a_move(notes, cli):
    cli("recall", "install the packages with npm")
    git(os.getcwd(), "remote", "set-url", "origin", "git@example.com:acme/storefront.git")
    moved = notes.rename(notes.with_name("vault"))
    assert [hit["path"] for hit in cli.json("recall", "install the packages with npm", "--kiln", moved)] == [
        PNPM
    ]
    assert cli.json("proposals", "undo")


def test_the_installed_hooks_go_on_working_and_can_be_removed(notes, cli, home):
    cli("index")
    # The hook keeps a deadline, which a busy machine may miss. Each try is a new session.
    starts = (through_installed_hook("SessionStart", source="startup", session_id=f"s{n}") for n in range(20))
    given = next(filter(None, map(context_of, starts)))
    assert "Never commit unless I ask" in given and "walrus" not in given

    ended = session("ended", said="From now on, always write the changelog in Dutch, never in English.")
    through_installed_hook("SessionEnd", session_id="ended", transcript_path=ended)
    drained()
    assert any("Dutch" in row["title"] for row in cli.json("proposals", "list"))

    cli("hooks", "install", "claude-code")
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert len(hooks["SessionStart"]) == 1 and "PreToolUse" in hooks
    cli("hooks", "uninstall", "claude-code")
    assert (home / ".claude/settings.json").read_text() == '{\n  "model": "opus"\n}\n'
