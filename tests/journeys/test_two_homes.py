"""Two people, each with a home and a personal kiln, keep one team kiln in their project's repository."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.builders import git, make_repository, snapshot, write
from tests.support.command import Command
from tests.support.hooks import context_of, drained, fire, no_worker_outlives_its_test, session  # noqa: F401

REMOTE = "git@example.com:acme/shop.git"
RULES = """\
# Rules

- Always install packages with pnpm.
- Never run `git push --force` on a shared branch.
"""
TABS = "From now on, always indent with tabs, never spaces."
SCHEMA = "No, never edit the schema dump by hand, always run the migration task."
DUTCH = "From now on, always answer me in Dutch, never in English."
reflect = Command()


class Person:
    def __init__(self, name, tmp_path, monkeypatch):
        self.name, self.home, self._monkeypatch = name, tmp_path / name, monkeypatch
        self.shop, self.personal = self.home / "shop", self.home / "notes"
        self._remote = tmp_path / "remote.git"
        git(tmp_path, "clone", "-q", self._remote, self.shop)
        git(self.shop, "remote", "set-url", "origin", REMOTE)
        git(self.shop, "config", "user.email", f"{name}@example.com")
        self.sits_down()
        reflect("init", self.personal)
        reflect("init", self.shop)
        reflect("hooks", "install", "claude-code")

    def sits_down(self):
        self._monkeypatch.setenv("HOME", str(self.home))
        folders = {"CONFIG": ".config", "DATA": ".local/share", "CACHE": ".cache", "STATE": ".local/state"}
        for kind, folder in folders.items():
            self._monkeypatch.setenv(f"XDG_{kind}_HOME", str(self.home / folder))
        self._monkeypatch.chdir(self.shop)

    def commits(self):
        git(self.shop, "add", "-A")
        git(self.shop, "commit", "-q", "-m", "Lessons", "--author", f"{self.name} <{self.name}@example.com>")

    def pulls(self):
        git(self.shop, "pull", "-q", "--no-rebase", "--no-edit", self._remote, "main")

    def pushes(self):
        git(self.shop, "push", "-q", self._remote, "main")


@pytest.fixture
def person(tmp_path, monkeypatch):
    project = make_repository(tmp_path / "project")
    write(project / "AGENTS.md", RULES)
    git(project, "add", "-A")
    git(project, "commit", "-q", "-m", "Rules")
    git(tmp_path, "clone", "-q", "--bare", project, "remote.git")
    return lambda name: Person(name, tmp_path, monkeypatch)


def pending(word):
    [row] = [row for row in reflect.json("proposals", "list") if word in row["body"]]
    return row["id"]


def session_start(name):
    reply = fire("SessionStart", source="startup", session_id=name)
    drained()
    return context_of(reply), reply.get("systemMessage", "")


def test_from_import_to_uninstall(person):
    first = person("first")
    assert len(reflect.json("import")) == 2 and reflect.json("import") == []
    reflect("proposals", "accept", "--all")
    source = session("source", said=SCHEMA)
    reflect("run", source, session("tabs", said=TABS))
    [schema] = reflect.json("proposals", "accept", pending("schema dump"))
    reflect("proposals", "reject", pending("tabs"), "--reason", "the formatter does that")
    first.commits()
    first.pushes()
    pushed = git(first.shop, "log", "--patch")
    assert "indent" not in pushed and "formatter" not in pushed
    assert (first.shop / "AGENTS.md").read_text() == RULES

    # The second person gets the lessons, and is told so once.
    second = person("second")
    given, told = session_start("one")
    assert "schema dump" in given and "schema dump" in told and "first" in told
    assert "schema dump" not in session_start("two")[1]
    assert reflect.json("import") == []

    # What the first rejected stays rejected, and the session that taught a lesson is no miss.
    reflect("run", session("more-tabs", said=TABS), shutil.copy(source, second.home))
    assert reflect.json("proposals", "list") == []
    assert [row["folded"] for row in reflect.json("proposals", "list", "--all")] == [True]
    shown = reflect.json("notes", "show", schema["path"])
    assert shown["missed_count"] == shown["ignored_count"] == 0

    # A preference goes to the personal kiln, and is given beside the team's lessons.
    reflect("run", session("dutch", said=DUTCH))
    [dutch] = reflect.json("proposals", "accept", pending("Dutch"), "--into", "personal")
    assert (second.personal / dutch["path"]).exists() and not (second.shop / dutch["path"]).exists()
    given, told = session_start("three")
    assert "Dutch" in given and "schema dump" in given and "Dutch" not in told
    reflect("run", session("dutch-again", said=DUTCH, age=0))
    assert reflect.json("proposals", "list") == []

    # Both decide at once, and the merge has no conflict.
    rule = "Never install packages with pnpm."
    added = reflect.json("proposals", "add", "--title", rule, "--body", rule, "--project", ".")
    [opposite] = reflect.json("proposals", "accept", added["id"])
    second.commits()
    first.sits_down()
    reflect("run", session("emoji", said="From now on, never use emoji in commit messages."))
    reflect("proposals", "reject", pending("emoji"))
    first.commits()
    first.pushes()
    second.pulls()
    second.pushes()
    first.pulls()
    assert snapshot(first.shop / ".crucible/decisions") == snapshot(second.shop / ".crucible/decisions")

    # The audit finds the two opposite rules, and retiring one settles it.
    assert "Never install packages with pnpm" in session_start("four")[1]
    [conflict] = [row for row in reflect.json("notes", "audit") if row["kind"] == "conflict"]
    assert opposite["path"] in conflict["paths"] and len(conflict["paths"]) == 2
    reflect("notes", "retire", opposite["path"])
    assert not [row for row in reflect.json("notes", "audit") if row["kind"] == "conflict"]

    # Leaving takes the hooks and our data, and no note.
    second.sits_down()
    kept = (second.personal / dutch["path"]).read_bytes()
    reflect("uninstall", "--purge", "--yes")
    settings = second.home / ".claude/settings.json"
    assert not settings.exists() or "reflect" not in settings.read_text()
    assert not Path(os.environ["XDG_DATA_HOME"], "reflect").exists()
    assert (second.personal / dutch["path"]).read_bytes() == kept
    assert not git(second.shop, "status", "--porcelain")
