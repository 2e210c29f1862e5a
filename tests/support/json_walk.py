"""Every command of release 7eaf624 that prints JSON, run once, and the keys that each one printed."""

import json
import os
import time

from tests.support.builders import make_repository, write, write_chat

TRACE = """\
Goal: Fix the login test that fails at night
Thought: It fails only after 23:00, so I suspect the time zone.
Action: TZ=UTC pytest tests/test_login.py
Observation: 4 passed
Conclusion: The expiry was in local time. With UTC the test passes at any hour.
"""
JUDGE = """\
from reflect import Verdict
def judge(task, output):
    return Verdict(0.9, True, "fine")
"""
RULE = "no, always install packages with pnpm, never npm"


def keys(value, path=""):
    """The path of each key, with the type of its value unless that is null."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if isinstance(value, dict):
        return {
            key for name, item in value.items() for key in {f"{path}.{name}", *keys(item, f"{path}.{name}")}
        }
    kinds = {bool: "boolean", int: "number", float: "number", str: "string"}
    return set() if value is None else {f"{path}: {kinds[type(value)]}"}


def walk(cli, folder):
    printed = {}
    project = make_repository(folder / "shop", remote="git@example.com:acme/shop.git")

    def run(command, *arguments):
        done = json.loads(cli(*command.split(), "--json", *arguments, cwd=project, status=None).stdout)
        printed[command] = sorted({*printed.get(command, ()), *keys(done)})
        return done

    run("init", folder / "kiln")
    chat = write_chat(folder / "chat.json", "add a menu page", RULE, "thanks, that works")
    record = {"type": "user", "sessionId": "old", "uuid": "1", "cwd": str(project)}
    record["message"] = {"role": "user", "content": "rename the menu page"}
    finished = write(folder / "home/.claude/projects/shop/old.jsonl", json.dumps(record) + "\n")
    os.utime(finished, (time.time() - 86400,) * 2)
    run("sessions show", chat)
    run("sessions list")
    run("run", chat, "--dry-run")
    run("run", chat)
    run("sweep")
    (staged,) = run("proposals list")
    run("proposals show", staged["id"])
    (accepted,) = run("proposals accept", staged["id"])
    added = run("proposals add", "--title", "Use UTC", "--body", "Store times in UTC.", "--project", project)
    run("proposals reject", added["id"])
    run("proposals undo")
    run("proposals accept", added["id"])
    run("proposals show", "no-such-proposal")
    run("index")
    run("search", "pnpm")
    run("recall", "install the package with npm")
    run("notes edit", accepted["path"], "--confidence", "0.9")
    for verb in ("applied", "pin", "show"):
        run(f"notes {verb}", accepted["path"])
    run("notes list")
    run("export")
    run("status")
    run("hooks install", "claude-code")
    run("hooks list")
    run("doctor")
    run("hooks uninstall", "claude-code")
    trace = write(folder / "trace.txt", TRACE)
    run("trace extract", trace)
    run("trace evaluate", trace)
    run("critique", trace, "--task", "Explain", "--rubric", f"{write(folder / 'judge.py', JUDGE)}:judge")
    run("retry", "--task", "Nothing", "--check", "true", "--", "cat")
    tasks = write(folder / "tasks/tasks.yaml", "- {task: Write the port, check: 'true'}\n")
    run("trial", accepted["path"], "--tasks", tasks, "--repeats", "2", "--", "cat")
    run("notes delete", accepted["path"], "--yes")
    return printed
