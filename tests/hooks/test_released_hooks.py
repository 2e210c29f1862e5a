"""Hooks as release 7eaf624 installed them keep working, and uninstall cleanly."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from reflect import locations, spool
from reflect.doctor import hooks as hook_checks
from reflect.hooks import install, json_splice, launcher
from reflect.kiln.create import init_kiln
from reflect.ledger import reviews
from tests.support.builders import git, make_repository, write, write_note
from tests.support.command import eventually
from tests.support.hooks import context_of, drained, event, fire, session

RELEASED = Path(__file__).parents[1] / "fixtures/release-1/hooks"
PLACES = {
    "claude-code.json": ".claude/settings.json",
    "codex.json": ".codex/hooks.json",
    "gemini.jsonc": ".gemini/settings.json",
    "post-commit": "shop/.git/hooks/post-commit",
    "launcher": ".local/share/reflect/launcher",
    "cron-launcher": ".local/share/reflect/cron-launcher",
}
SETTINGS = {"claude-code": "claude-code.json", "codex": "codex.json", "gemini": "gemini.jsonc"}
# What each file held before that release added to it.
ORIGINALS = {
    "claude-code.json": '{\n  "model": "opus",\n  "hooks": {\n'
    '    "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]\n  }\n}\n',
    "gemini.jsonc": '// mine\n{"theme": "dark"}\n',
    "post-commit": "#!/bin/sh\necho ran >>ran\n",
}


@pytest.fixture(autouse=True)
def released(kiln, home, crontab, monkeypatch):
    monkeypatch.chdir(make_repository(home / "shop"))
    for name, place in (PLACES | {"crontab": crontab}).items():
        text = (RELEASED / name).read_text().replace("@HOME@", str(home))
        write(home / place, text.replace("@PYTHON@", shlex.quote(sys.executable))).chmod(0o700)
    key = locations.path_key(os.path.realpath(home / PLACES["codex.json"]))
    write(Path(locations.data_folder(), "hooks", f"{key}.json"), '{"file": null}')


def fire_installed(home, agent, name, **fields):
    settings = json_splice.parse((home / PLACES[SETTINGS[agent]]).read_text())
    command = settings["hooks"][name][-1]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=event(name, **fields), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


@pytest.mark.parametrize(
    ("agent", "name"),
    [("claude-code", "UserPromptSubmit"), ("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")],
)
def test_an_agents_hook_still_gives_notes(kiln, home, agent, name):
    write_note(kiln, "pnpm.md", "Use pnpm", "Install packages with pnpm, never with npm.")
    prompt = "install the packages with pnpm"
    reply = eventually(
        lambda: fire_installed(home, agent, name, prompt=prompt, session_id=os.urandom(4).hex())
    )
    assert "Use pnpm" in context_of(reply)


def test_an_ended_session_a_commit_and_cron_each_still_get_a_review(kiln, home, crontab):
    def reviewed():
        return sorted(record.id for record in reviews.records(kiln.ledger))

    fire_installed(home, "claude-code", "SessionEnd", transcript_path=session("ended"))
    drained()
    assert reviewed() == ["ended"]
    session("missed")
    git(home / "shop", "commit", "-q", "--allow-empty", "-m", "Change")
    drained()
    assert reviewed() == ["ended", "missed"] and (home / "shop/ran").exists()
    session("other", cwd=home / "blog")
    line = crontab.read_text().splitlines()[-1].split(None, 5)[5]
    subprocess.run(line, shell=True, env={"HOME": str(home)}, check=True)
    assert reviewed() == ["ended", "missed", "other"]


def test_a_job_that_it_queued_is_done_and_its_worker_would_see_none_of_ours(kiln):
    job = {
        "kind": "session",
        "kiln": str(kiln.root),
        "agent": "claude-code",
        "session": "old",
        "variables": {},
    }
    job |= {"transcript": str(session("old")), "folder": os.getcwd(), "at": time.time() - 60}
    write(Path(spool.folder(), "1-1.json"), json.dumps(job))
    lock = spool.claim()
    fire("SessionEnd", transcript_path=session("new"))
    assert [job.endswith(".json") for job in spool.jobs()] == [True, False]
    os.close(lock)
    fire("SessionEnd", transcript_path=session("new"))
    drained()
    assert sorted(record.id for record in reviews.records(kiln.ledger)) == ["new", "old"]


def test_doctor_finds_and_runs_each_of_them():
    checks = list(hook_checks.installed())
    assert {check.name.removeprefix("hooks: ") for check in checks} == {*SETTINGS, "git", "cron"}
    assert [check.detail for check in checks if check.status == "failed"] == []


def test_uninstalling_restores_every_file(home, crontab):
    for target in (*SETTINGS, "git", "cron"):
        assert install.uninstall(target).changed
    assert {name: (home / PLACES[name]).read_text() for name in ORIGINALS} == ORIGINALS
    assert not (home / PLACES["codex.json"]).exists()
    assert crontab.read_text() == "0 3 * * * backup\n"


@pytest.mark.parametrize("way", ["hooks install", "doctor --fix"])
def test_an_upgrade_adds_the_new_events_and_keeps_the_old_ones_and_their_kiln(kiln, home, tmp_path, way):
    tied = init_kiln(tmp_path / "it's tied").kiln.root
    path = home / PLACES["codex.json"]
    old, new = (json.dumps(launcher.command("codex", kiln=root, tracked=False)) for root in (None, tied))
    path.write_text(path.read_text().replace(old, new).replace('"timeout": 5', '"timeout": 7'))
    before = json.loads(path.read_text())["hooks"]
    assert [row.target for row in install.hooks() if row.outdated] == list(SETTINGS)
    if way == "hooks install":
        assert all(install.install(agent, kiln).message.startswith("Upgraded") for agent in SETTINGS)
    else:
        for check in filter(lambda check: check.fix, list(hook_checks.installed())):
            check.fix()
    after = json.loads(path.read_text())["hooks"]
    assert {name: after[name] for name in before} == before
    assert launcher.kiln_in(after["PreToolUse"][0]["hooks"][0]["command"]) == tied
    assert not any(row.outdated for row in install.hooks())
    for agent in SETTINGS:
        install.uninstall(agent)
    assert (home / PLACES["gemini.jsonc"]).read_text() == ORIGINALS["gemini.jsonc"] and not path.exists()
    assert (home / PLACES["claude-code.json"]).read_text() == ORIGINALS["claude-code.json"]


def test_the_person_is_told_once_that_guards_need_an_upgrade():
    assert "doctor --fix" in fire("SessionStart")["systemMessage"]
    assert fire("SessionStart") == {}


def test_repairing_a_launcher_keeps_its_variables():
    script = launcher.path(launcher.CRON)
    variables = [line for line in script.read_text().splitlines() if "export " in line]
    for _ in ("from its old form", "from its new form"):
        script.write_text(script.read_text().replace(shlex.quote(sys.executable), "/gone/python"))
        assert not launcher.is_working(launcher.CRON)
        install.repair("cron")
        assert launcher.is_working(launcher.CRON)
        assert [line for line in script.read_text().splitlines() if "export " in line] == variables
