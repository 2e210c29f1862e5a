"""Leaving cleanly: every hook goes, our processes stop and, if the person asks, so does our data."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from reflect import agents, files, locations, spool, trust, wire
from reflect.errors import BusyError, ReflectError
from reflect.hooks import install, launcher
from reflect.hooks.adapters import adapter_for
from reflect.hooks.target import project_root
from reflect.retrieval import remote

_PATIENCE = 30


@dataclass
class Left:
    """What `leave` did, or in a dry run would do."""

    hooks: list[install.Installed] = field(default_factory=list)
    stopped: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    kilns: list[str] = field(default_factory=list)  # none of them is touched
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def leave(*, purge: bool = False, dry_run: bool = False) -> Left:
    """One hook that cannot be removed does not keep the others. It does keep the data, for a retry."""
    roots = trust.known_roots()
    left = Left(kilns=[root for root in roots if os.path.isdir(root)], remarks=_plugin_remarks())
    for target, folder in _installed_hooks(left):
        with _noting_problem(left):
            if (done := install.uninstall(target, folder=folder, dry_run=dry_run)).changed:
                left.hooks.append(done)
    if not dry_run:
        # Without these, a hook that we did not find does nothing.
        for name in (launcher.HOOKS, launcher.CRON):
            files.remove(launcher.path(name))
            files.remove(launcher.path(f"{name}.warned"))
    with _noting_problem(left):
        if spool.worker() is not None if dry_run else _stop_worker():
            left.stopped.append("the review worker")
    for root in roots:
        with _noting_problem(left):
            if wire.ask(root, {"op": "ping"}, 1) if dry_run else remote.stop(root):
                left.stopped.append(f"the watcher of {root}")
    if purge and not left.problems:
        for path in own_data():
            if not dry_run:
                _delete(path, roots)
            if dry_run or not os.path.lexists(path):
                left.deleted.append(str(path))
            else:
                left.remarks.append(f"{path} stays, since it holds a kiln.")
        with suppress(OSError):  # it may also hold a key of the person's
            if not dry_run:
                os.rmdir(os.path.dirname(locations.user_config_file()))
    return left


def own_data() -> list[Path]:
    """What `--purge` deletes, as far as it exists."""
    places = (
        locations.data_folder,
        locations.cache_folder,
        locations.state_folder,
        locations.user_config_file,
    )
    return [path for path in dict.fromkeys(Path(place()) for place in places) if os.path.lexists(path)]


def _installed_hooks(left: Left) -> list[tuple[str, Path | None]]:
    places: list[tuple[str, Path | None]] = [(target, None) for target in install.TARGETS if target != "git"]
    for folder in dict.fromkeys([project_root(), *install.projects_with_hooks()]):
        places += [(target, folder) for target in (*agents.WITH_HOOKS, "git") if folder.is_dir()]
    rows = {place: install.hook_at(*place) for place in places}
    left.problems += dict.fromkeys(row.problem for row in rows.values() if row.problem and not row.installed)
    return list({row.path: place for place, row in rows.items() if row.installed}.values())


def _plugin_remarks() -> list[str]:
    return [
        f"Its plugin is enabled in {adapter.agent.title}. Remove that there, with /plugin."
        for adapter in map(adapter_for, agents.WITH_HOOKS)
        if adapter.has_plugin(str(project_root()))
    ]


@contextmanager
def _noting_problem(left: Left) -> Iterator[None]:
    try:
        yield
    except ReflectError as error:
        left.problems.append(str(error))


def _stop_worker() -> bool:
    """A review that is cut short loses nothing, since its session stays due."""
    if (worker := spool.worker()) is None:
        return False
    with suppress(ProcessLookupError, PermissionError):
        if worker and os.getsid(worker) == worker:  # else the lock is some other command's, for a moment
            os.kill(worker, signal.SIGTERM)
    deadline = time.monotonic() + _PATIENCE
    while spool.worker() is not None:
        if time.monotonic() > deadline:
            raise BusyError("A review is still running.", remedy="Run this again when it has finished.")
        time.sleep(0.05)
    return True


def _delete(path: Path, roots: list[str]) -> None:
    """Links are not followed, and a kiln that the person keeps among our files stays."""
    if any(locations.is_within(root, os.path.realpath(path)) for root in roots) and path.is_symlink():
        return
    if path.is_symlink() or not path.is_dir():
        files.remove(path)
    elif os.path.realpath(path) not in roots and not (path / locations.KILN_FOLDER).is_dir():
        for child in path.iterdir():
            _delete(child, roots)
        if not any(path.iterdir()):
            with files.writing(path):
                path.rmdir()
