"""Installing, removing and listing hooks. Each is harmless to repeat."""

import difflib
from dataclasses import dataclass
from pathlib import Path

from reflect import files, locations
from reflect.errors import HookError, InputError
from reflect.kiln.kiln import Kiln
from reflect.triggers import cron, launcher
from reflect.triggers.agent_settings import AgentSettings, home_of
from reflect.triggers.event import AGENTS
from reflect.triggers.git_hook import GitHook
from reflect.triggers.target import Edit, Target

TARGETS = (*AGENTS, "git", "cron")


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
    target: str
    scope: str  # user or project
    path: str
    installed: bool
    commands: list[str]
    problem: str


def detected() -> list[str]:
    """The agents that have a settings folder here."""
    return [agent for agent in AGENTS if home_of(agent).is_dir()]


def install(
    target: str, kiln: Kiln | None, *, pinned: bool = False, project: bool = False, dry_run: bool = False
) -> Installed:
    """A hook finds its kiln each time that it runs, unless it is `pinned` to this one."""
    place = _target(target, project)
    root = kiln.root if kiln and pinned and str(kiln.root) != locations.default_kiln() else None
    edit = place.with_ours(root)
    changed = edit.before != edit.after
    if not dry_run:
        with files.locked(_lock_file(), what="your hooks"):
            changed |= _write_launcher(target)
            _apply(place, edit := place.with_ours(root))
    verb = "Would install" if dry_run else "Installed"
    lines = [f"{verb} the {target} hook in {place.place}.", edit.remark]
    if not changed:
        lines = [f"The {target} hook is already in {place.place}."]
    if root and "--kiln" not in (edit.after or ""):
        lines.append(f"That file may be shared, so it does not name {root}. Give the project a route.")
    lines.append(_advice(target, kiln))
    return Installed(target, place.place, changed, " ".join(filter(None, lines)), _diff(place, edit))


def uninstall(target: str, *, project: bool = False, dry_run: bool = False) -> Installed:
    place = _target(target, project)
    edit = place.without_ours()
    if edit.before == edit.after:
        return Installed(target, place.place, False, f"There is no {target} hook in {place.place}.", "")
    if not dry_run:
        with files.locked(_lock_file(), what="your hooks"):
            _apply(place, edit := place.without_ours())
            if target == "cron":
                files.remove(launcher.path(launcher.CRON))
    message = f"{'Would remove' if dry_run else 'Removed'} the {target} hook from {place.place}."
    return Installed(target, place.place, True, message, _diff(place, edit))


def hooks() -> list[Hook]:
    """A row for each target, and one for each agent that has our hook in this project's settings."""
    rows = [_hook(target, project=False) for target in TARGETS]
    places = {row.path for row in rows}
    in_project = (_hook(agent, project=True) for agent in AGENTS)
    return rows + [row for row in in_project if row.installed and row.path not in places]


def repair(target: str) -> None:
    """Point an installed hook at this installation. The file that holds the hook is not touched."""
    if not launcher.repoint(launcher_of(target)):
        _write_launcher(target)


def _write_launcher(target: str) -> bool:
    return launcher.write(launcher_of(target), cron.variables() if target == "cron" else {})


def launcher_of(target: str) -> str:
    return launcher.CRON if target == "cron" else launcher.HOOKS


def _hook(target: str, *, project: bool) -> Hook:
    scope, path = "project" if project or target == "git" else "user", ""
    try:
        place = _target(target, project)
        path, commands = place.place, place.commands()
    except (HookError, InputError) as error:
        return Hook(target, scope, path, False, [], str(error) if path and target != "cron" else "")
    is_stale = commands and not launcher.is_working(launcher_of(target))
    problem = "It starts a reflect that has moved or is gone. Run `reflect doctor --fix`." if is_stale else ""
    return Hook(target, scope, path, bool(commands), commands, problem)


def _target(name: str, project: bool) -> Target:
    if name in AGENTS:
        return AgentSettings(name, project=project)
    if name not in TARGETS:
        raise HookError(f"There is no hook for {name!r}. Choose from {', '.join(TARGETS)}.")
    return GitHook() if name == "git" else cron.Crontab()


def _apply(place: Target, edit: Edit) -> None:
    if edit.before != edit.after:
        place.apply(edit)


def _lock_file() -> Path:
    return Path(locations.data_folder(), "hooks.lock")


def _advice(target: str, kiln: Kiln | None) -> str:
    if kiln is None or not kiln.trusted:
        return "It does nothing until you have run `reflect init` on a kiln."
    settings = kiln.settings
    is_hosted = settings.reviewer in ("anthropic", "openai") and (
        settings.api_key_env or not settings.base_url
    )
    if target in ("cron", "gemini") and is_hosted and not settings.api_key_file:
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
