"""Installing, upgrading, removing and listing hooks. Each is harmless to repeat."""

import difflib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reflect import agents, files, locations, routing
from reflect.errors import HookError, InputError
from reflect.hooks import cron, launcher
from reflect.hooks.adapters import adapter_for
from reflect.hooks.agent_settings import AgentSettings
from reflect.hooks.git_hook import GitHook
from reflect.hooks.plugin_file import PluginFile
from reflect.hooks.target import Edit, Target, project_root
from reflect.hooks.timers import Launchd, Systemd
from reflect.kiln.kiln import Kiln

SCHEDULERS: dict[str, type[Target]] = {"cron": cron.Crontab, "launchd": Launchd, "systemd": Systemd}
TARGETS = (*agents.WITH_HOOKS, "git", *SCHEDULERS)


@dataclass(frozen=True)
class Installed:
    """What an installation or a removal did, or in a dry run would do."""

    target: str
    path: str
    changed: bool
    message: str
    diff: str


@dataclass(frozen=True)
class Hook:
    """A row of `hooks list`."""

    target: str
    scope: str  # user or project
    path: str
    installed: bool
    commands: list[str]
    problem: str
    outdated: bool = False  # an earlier version installed it, and it lacks what this one would add


def detected() -> list[str]:
    """The agents that seem to be used on this machine."""
    return [agent for agent in agents.WITH_HOOKS if adapter_for(agent).is_present()]


def install(
    target: str, kiln: Kiln | None, *, pinned: bool = False, project: bool = False, dry_run: bool = False
) -> Installed:
    """A hook finds its kiln each time that it runs, unless it is `pinned` to this one."""
    folder = _folder(target, project)
    place = target_at(target, folder)
    root = kiln.root if kiln and pinned and str(kiln.root) != routing.default_kiln() else None
    if (is_upgrade := place.is_outdated()) and not pinned:
        root = launcher.kiln_in(place.commands()[0])
    edit = place.with_ours(root)
    changed = edit.before != edit.after
    if not dry_run:
        with files.locked(_lock_file(), what="your hooks"):
            changed |= _write_launcher(target)
            _apply(place, edit := place.with_ours(root))
            _remember(folder)
    done, planned = ("Upgraded", "Would upgrade") if is_upgrade else ("Installed", "Would install")
    lines = [f"{planned if dry_run else done} the {target} hook in {place.place}.", edit.remark]
    if not changed:
        lines = [f"The {target} hook is already in {place.place}."]
    if root and "--kiln" not in (edit.after or ""):
        lines.append(f"That file may be shared, so it does not name {root}. Give the project a route.")
    lines.append(_advice(target, kiln))
    return Installed(target, place.place, changed, " ".join(filter(None, lines)), _diff(place, edit))


def uninstall(
    target: str, *, project: bool = False, dry_run: bool = False, folder: Path | None = None
) -> Installed:
    """Leaves the hook's file as it was before, but for the person's own edits since.

    `folder` is a project other than the current one.
    """
    place = target_at(target, folder or _folder(target, project))
    edit = place.without_ours()
    if edit.before == edit.after:
        return Installed(target, place.place, False, f"There is no {target} hook in {place.place}.", "")
    if not dry_run:
        with files.locked(_lock_file(), what="your hooks"):
            _apply(place, edit := place.without_ours())
            if target in SCHEDULERS and not any(hook_at(name, None).installed for name in SCHEDULERS):
                files.remove(launcher.path(launcher.CRON))
    message = f"{'Would remove' if dry_run else 'Removed'} the {target} hook from {place.place}."
    return Installed(target, place.place, True, message, _diff(place, edit))


def hooks() -> list[Hook]:
    """A row for each target, and one for each agent that has our hook in this project's settings."""
    rows = [hook_at(target, _folder(target, False)) for target in TARGETS]
    places = {row.path for row in rows}
    in_project = (hook_at(agent, project_root()) for agent in agents.WITH_HOOKS)
    return rows + [row for row in in_project if row.installed and row.path not in places]


def hook_at(target: str, folder: Path | None) -> Hook:
    """The state of one hook: the user's own, or that of the project in `folder`."""
    scope, path = "project" if folder else "user", ""
    try:
        place = target_at(target, folder)
        path = place.place
        commands, outdated = place.commands(), place.is_outdated()
    except (HookError, InputError) as error:
        # A file that cannot be parsed is our business only if it may hold a hook of ours.
        names_us = "$reflect" in locations.read_start(path, -1).replace("\0", "")
        return Hook(target, scope, path, False, [], str(error) if names_us else "")
    is_stale = commands and not launcher.is_working(launcher_of(target))
    problem = "It starts a reflect that has moved or is gone. Run `reflect doctor --fix`." if is_stale else ""
    return Hook(target, scope, path, bool(commands), commands, problem, outdated)


def repair(target: str, *, project: bool = False) -> None:
    """Point an installed hook at this installation, and upgrade it. It keeps the kiln that it is tied to."""
    place = target_at(target, _folder(target, project))
    with files.locked(_lock_file(), what="your hooks"):
        if not launcher.repoint(launcher_of(target)):
            _write_launcher(target)
        if place.is_outdated():
            _apply(place, place.with_ours(launcher.kiln_in(place.commands()[0])))


def launcher_of(target: str) -> str:
    """The name of the script that this target's hook runs."""
    return launcher.CRON if target in SCHEDULERS else launcher.HOOKS


def projects_with_hooks() -> list[Path]:
    """The projects in which a hook was ever installed, so that all of them can be removed."""
    with suppress(OSError, ValueError, TypeError):
        return list(map(Path, json.loads(_projects_file().read_bytes())))
    return []


def target_at(name: str, folder: Path | None) -> Target:
    """Where that hook goes: in the user's own settings, or in those of the project in `folder`."""
    if name in agents.WITH_HOOKS:
        adapter = adapter_for(name)
        return PluginFile(adapter, folder) if adapter.script else AgentSettings(adapter, folder)
    if name not in TARGETS:
        raise HookError(f"There is no hook for {name!r}.", remedy=f"Choose from {', '.join(TARGETS)}.")
    return GitHook(folder or project_root()) if name == "git" else SCHEDULERS[name]()


def _folder(target: str, project: bool) -> Path | None:
    return project_root() if target == "git" or (project and target not in SCHEDULERS) else None


def _write_launcher(target: str) -> bool:
    return launcher.write(launcher_of(target), cron.variables() if target in SCHEDULERS else {})


def _apply(place: Target, edit: Edit) -> None:
    if edit.before != edit.after:
        place.apply(edit)


def _remember(folder: Path | None) -> None:
    if folder and folder not in (known := projects_with_hooks()):
        files.private_folder(_projects_file().parent)
        files.write_atomically(_projects_file(), json.dumps(list(map(str, [*known, folder]))).encode())


def _projects_file() -> Path:
    return Path(locations.data_folder(), "hooks", "projects.json")


def _lock_file() -> Path:
    return Path(locations.data_folder(), "hooks.lock")


def _advice(target: str, kiln: Kiln | None) -> str:
    if kiln is None or not kiln.trusted:
        return "It does nothing until you have run `reflect init` on a kiln."
    settings = kiln.settings
    is_hosted = settings.reviewer in ("anthropic", "openai") and (
        settings.api_key_env or not settings.base_url
    )
    if target in SCHEDULERS and is_hosted and not settings.api_key_file:
        return (
            "It will not see your shell's API key. Put the key in a private file, "
            f"and name that as `api_key_file` in {locations.user_config_file()}."
        )
    return ""


def _diff(place: Target, edit: Edit) -> str:
    """Without context, since the lines around ours may hold the person's keys."""
    from reflect.redact import redact

    before, after = ((side or "").splitlines() for side in (edit.before, edit.after))
    lines = difflib.unified_diff(before, after, place.place, place.place, n=0, lineterm="")
    return "\n".join(line if "reflect" in line else redact(line) for line in lines)
