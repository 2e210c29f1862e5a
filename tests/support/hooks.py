"""Playing an agent: its events, its transcripts, and the worker that its hooks leave behind."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from reflect import log, spool
from reflect.hooks.adapters.codex import trust_hash
from tests.support.command import eventually
from tests.support.model_server import ModelServer
from tests.support.transcripts import Reply, write_claude_code

RULE = "No, always run the tests with just test, never pytest directly."
NOTHING = {"proposals": []}
HOUR, DAY = 3600, 86400
# The real hook, with deadlines that a busy machine cannot miss. The deadlines have tests of their own.
PATIENT_HOOK = """\
from reflect.__main__ import main
from reflect.hooks import entry
entry.PROMPT_SECONDS, entry.WATCHER_SECONDS, entry.OTHER_SECONDS = 200, 100, 200
main()
"""


def event(name, **fields):
    return json.dumps(
        {"hook_event_name": name, "session_id": "s1", "cwd": os.getcwd(), **fields}, default=str
    )


def fire(name, *, agent="claude-code", env=None, **fields):
    """The hook's reply, which is JSON or nothing."""
    return json.loads(send(agent, event(name, **fields), env=env) or "{}")


def send(agent, stdin, *options, env=None):
    """What the hook prints."""
    done = subprocess.run(
        [sys.executable, "-P", "-c", PATIENT_HOOK, "hook", agent, *options],
        input=stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def context_of(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def trust_codex_hooks():
    """What Codex's /hooks screen writes. tests/agents checks the hash against Codex itself."""
    path, tables = Path.home() / ".codex/hooks.json", []
    for event, (entry,) in json.loads(path.read_text())["hooks"].items():
        label = re.sub("(?<!^)(?=[A-Z])", "_", event).lower()
        trusted = trust_hash(label, entry.get("matcher"), entry["hooks"][0])
        tables.append(f'[hooks.state."{path}:{label}:0:0"]\ntrusted_hash = "{trusted}"\n')
    path.with_name("config.toml").write_text("".join(tables))
    return path.with_name("config.toml")


def turns(name, said=RULE):
    return [f"Rename {name}.", Reply("I ran pytest."), said, Reply("Understood."), "Thanks."]


def session(name, *, age=5 * HOUR, cwd=None, said=RULE, content=None):
    """A Claude Code transcript in its usual place, last written `age` seconds ago."""
    path = Path.home() / ".claude" / "projects" / "-shop" / f"{name}.jsonl"
    write_claude_code(path, content or turns(name, said), session=name, cwd=cwd or os.getcwd())
    return aged(path, age)


def aged(path, age):
    os.utime(path, (time.time() - age,) * 2)
    return path


def workers():
    """The process ids of the workers that serve this test's home."""
    listed = subprocess.run(["ps", "-axeww", "-o", "pid=,ppid=,args="], capture_output=True, errors="replace")
    rows = [line.split(None, 2) for line in listed.stdout.splitlines()]
    home = f"XDG_STATE_HOME={os.environ['XDG_STATE_HOME']}"
    found = {
        pid: parent
        for pid, parent, *rest in rows
        if "-m reflect.sweep.worker" in str(rest) and home in str(rest)
    }
    return [
        int(pid) for pid, parent in found.items() if parent not in found
    ]  # not a child on its way to exec


def drained():
    eventually(lambda: not spool.jobs() and not workers(), 120)


def logged():
    return Path(log.path()).read_text() if os.path.exists(log.path()) else ""


@pytest.fixture
def model(monkeypatch):
    """The reviewer, which finds nothing unless it is told otherwise."""
    with ModelServer() as server:
        server.respond = lambda request: NOTHING
        for name, value in server.env("openai").items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(autouse=True)
def no_worker_outlives_its_test(home):
    yield
    if (home / ".local/state/reflect/worker.lock").exists():
        for worker in workers():
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
