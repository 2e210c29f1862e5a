"""Playing an agent: its events, its transcripts, and the worker that its hooks leave behind."""

import json
import os
import subprocess
import time
from pathlib import Path

from reflect.triggers import log, spool
from tests.support.command import REFLECT, eventually
from tests.support.transcripts import Reply, write_claude_code

RULE = "No, always run the tests with just test, never pytest directly."
NOTHING = {"proposals": []}
HOUR, DAY = 3600, 86400


def event(name, **fields):
    return json.dumps(
        {"hook_event_name": name, "session_id": "s1", "cwd": os.getcwd(), **fields}, default=str
    )


def fire(name, *, agent="claude-code", env=None, **fields):
    """The hook's reply, which is JSON or nothing."""
    done = subprocess.run(
        [REFLECT, "hook", agent],
        input=event(name, **fields),
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout or "{}")


def context_of(reply):
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def turns(name, said=RULE):
    return [f"Add a test for {name}.", Reply("I ran pytest."), said, Reply("Understood."), "Thanks."]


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
        if "-m reflect.triggers.worker" in str(rest) and home in str(rest)
    }
    return [
        int(pid) for pid, parent in found.items() if parent not in found
    ]  # not a child on its way to exec


def drained():
    eventually(lambda: not spool.jobs() and not workers(), 120)


def logged():
    return Path(log.path()).read_text() if os.path.exists(log.path()) else ""
