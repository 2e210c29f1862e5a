"""Checks of the installed hooks, made by running them."""

import json
import os
import shutil
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from reflect import __version__, agents, markers, processes, spool
from reflect.doctor.check import FIX, Check, failed
from reflect.errors import HookError
from reflect.guards.guarded_notes import guarded_notes
from reflect.hooks import install, launcher
from reflect.hooks.adapters import adapter_for
from reflect.hooks.adapters.base import Adapter
from reflect.hooks.event import PROBE
from reflect.hooks.target import project_root
from reflect.hooks.timers import Launchd, Systemd
from reflect.kiln.kiln import Kiln
from reflect.redact import redact
from reflect.text import clip, counted, squeeze

_PATIENCE = 20


def installed() -> Iterator[Check]:
    """A check for each installed hook, and for whatever keeps its agent from running it."""
    project = str(project_root())
    rows = [row for row in install.hooks() if row.installed or row.problem]
    with_plugin = [adapter for adapter in map(adapter_for, agents.WITH_HOOKS) if adapter.has_plugin(project)]
    if not rows and not with_plugin:
        remedy = f"Run `reflect hooks install {next(iter(install.detected()), agents.CLAUDE_CODE.name)}`."
        yield Check("hooks", "warning", "None is installed, so nothing happens by itself.", remedy)
    for row in rows:
        name = f"hooks: {row.target}"
        faults = [*filter(None, [_fault(name, row)]), *_obstacles(name, row, project)]
        yield from faults or [Check(name, "ok", f"Runs from {row.path}.")]
    for adapter in with_plugin:
        yield from _plugin(f"plugin: {adapter.agent.name}", adapter, project)


def _fault(name: str, row: install.Hook) -> Check | None:
    if not row.installed:
        return failed(name, row.problem)
    repair = partial(install.repair, row.target, project=row.scope == "project")
    if row.problem:
        detail = f"{row.path}: it starts a reflect that has moved or is gone."
        return Check(name, "failed", detail, FIX, repair)
    if row.target == "git" and not os.access(row.path, os.X_OK):
        return Check(name, "failed", f"{row.path} is not executable.", "Run `chmod +x` on it.")
    if complaint := _probe(row):
        return Check(name, "failed", f"{row.path}: {complaint}", FIX, repair)
    if row.outdated:
        detail = f"{row.path} lacks hooks that this version uses, so some guards or notes do not arrive."
        return Check(name, "warning", detail, FIX, repair)
    return None


def _obstacles(name: str, row: install.Hook, project: str) -> Iterator[Check]:
    """These are the person's own choices, so `--fix` leaves them."""
    if not row.installed:
        return
    if row.target in agents.WITH_HOOKS:
        for cause, remedy in adapter_for(row.target).obstacles(row.path, project):
            yield Check(name, "warning", cause, remedy)
    elif isinstance(timer := install.target_at(row.target, None), Launchd | Systemd):
        remedy = f"Run `reflect hooks install {row.target}`."
        try:
            if not timer.is_running():
                yield Check(name, "warning", f"{row.path} is not scheduled.", remedy)
        except HookError as error:
            yield failed(name, error)


def _plugin(name: str, adapter: Adapter, project: str) -> list[Check]:
    faults = [Check(name, "warning", *found) for found in adapter.obstacles(adapter.settings_file(), project)]
    if not shutil.which("reflect"):
        faults.append(
            Check(name, "failed", "The plugin runs `reflect`, which is not on PATH.", "Add its folder.")
        )
    if not find_spec("mcp"):
        remedy = "Install reflect again with its `mcp` extra."
        faults.append(Check(name, "warning", "The plugin's MCP server cannot start.", remedy))
    return faults or [Check(name, "ok", "Enabled.")]


def _probe(row: install.Hook) -> str:
    """What went wrong on running it, or ""."""
    if row.target in agents.WITH_HOOKS:
        # A project's settings may be a stranger's, so the line there is never run.
        line = (
            row.commands[0] if row.scope == "user" else launcher.command(row.target, kiln=None, tracked=True)
        )
        command, sign = ["/bin/sh", "-c", line], '"probe"'
    else:  # their own commands would start a sweep
        script = str(launcher.path(install.launcher_of(row.target)))
        command, sign = ["/usr/bin/env", "-i", f"HOME={Path.home()}", script, "--version"], "reflect "
    event = json.dumps({"hook_event_name": PROBE})
    done = processes.run(command, stdin=event, timeout=_PATIENCE, env={markers.OWN_RUN_VARIABLE: ""})
    if done.status == 0 and sign in done.stdout:
        # An older one cannot open the ledger that this one has migrated.
        return "" if f"reflect {__version__}" in done.stdout else "it starts another version of reflect."
    said = clip(squeeze(redact("".join(done.stderr.strip().splitlines()[-1:]))), 200)
    return "it timed out." if done.timed_out else f"it did not answer (status {done.status}). {said}".strip()


def guards(kiln: Kiln) -> Iterator[Check]:
    """A guard that is malformed never fires, and the hook has nobody to tell."""
    guarded = guarded_notes(kiln)
    malformed = [each for each in guarded if each.problem]
    for each in malformed:
        yield Check("guards", "warning", f"{each.note.path}: {each.problem}")
    if not malformed:
        yield Check("guards", "ok", f"{counted(len(guarded), 'note')} with a guard.")


def queue() -> Iterator[Check]:
    """Jobs that a killed worker left wait for the next hook."""
    if (jobs := spool.jobs()) and spool.worker() is None:
        detail = f"{counted(len(jobs), 'job')} queued, and no worker is running."
        yield Check("queue", "warning", detail, "The next session's start or end resumes them.")
