"""Checks of the installed hooks, made by running them."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from reflect import markers, processes
from reflect.redact import redact
from reflect.text import clip, counted, squeeze
from reflect.triggers import install, launcher, spool
from reflect.triggers.doctor.check import FIX, Check, failed
from reflect.triggers.event import AGENTS
from reflect.triggers.hook import PROBE_EVENT

_PATIENCE = 20


def installed() -> Iterator[Check]:
    rows = [row for row in install.hooks() if row.installed or row.problem]
    if not rows:
        remedy = f"Run `reflect hooks install {next(iter(install.detected()), 'claude-code')}`."
        yield Check("hooks", "warning", "None is installed, so nothing happens by itself.", remedy)
    for row in rows:
        yield _check(f"hooks: {row.target}", row)


def _check(name: str, row: install.Hook) -> Check:
    if not row.installed:
        return failed(name, row.problem)
    repair = partial(install.repair, row.target)
    if row.problem:
        return Check(
            name, "failed", f"{row.path}: it starts a reflect that has moved or is gone.", FIX, repair
        )
    if row.target == "git" and not os.access(row.path, os.X_OK):
        return Check(name, "failed", f"{row.path} is not executable.", "Run `chmod +x` on it.")
    if complaint := _probe(row):
        remedy = f"Run `reflect hooks install {row.target}` again."
        return Check(name, "failed", f"{row.path}: {complaint}", remedy, repair)
    return Check(name, "ok", f"Runs from {row.path}.")


def _probe(row: install.Hook) -> str:
    """What went wrong on running it, or ""."""
    if row.target in AGENTS:
        # A project's settings may be a stranger's, so the line there is never run.
        line = (
            row.commands[0] if row.scope == "user" else launcher.command(row.target, kiln=None, tracked=True)
        )
        command, expected = ["/bin/sh", "-c", line], '"probe"'
    else:  # their own commands would start a sweep
        script = str(launcher.path(install.launcher_of(row.target)))
        command, expected = ["/usr/bin/env", "-i", f"HOME={Path.home()}", script, "--version"], "reflect "
    event = json.dumps({"hook_event_name": PROBE_EVENT})
    done = processes.run(command, stdin=event, timeout=_PATIENCE, env={markers.OWN_RUN_VARIABLE: ""})
    if done.status == 0 and expected in done.stdout:
        return ""
    said = clip(squeeze(redact("".join(done.stderr.strip().splitlines()[-1:]))), 200)
    return "it timed out." if done.timed_out else f"it did not answer (status {done.status}). {said}".strip()


def queue() -> Iterator[Check]:
    """Jobs that a killed worker left wait for the next hook."""
    if (jobs := spool.jobs()) and (lock := spool.claim()) is not None:
        os.close(lock)
        detail = f"{counted(len(jobs), 'job')} queued, and no worker is running."
        yield Check("queue", "warning", detail, "The next session's start or end resumes them.")
