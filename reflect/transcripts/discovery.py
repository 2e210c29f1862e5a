"""Finding the agents' transcripts in their usual places. A sweep runs this often, so it must stay cheap."""

import os
import re
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from reflect.errors import SettingError
from reflect.locations import is_within
from reflect.transcripts import places

AGENTS = ("claude-code", "codex", "gemini", "opencode", "cursor", "crucible", "aider", "specstory")
_DAY = 86400
_KEPT_DAYS = 30  # by Claude Code and Gemini CLI, unless configured
_DAYS_PER_UNIT = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


class Found(NamedTuple):
    path: str
    agent: str
    modified: float
    version: str  # changes when the content does


def find_transcripts(
    *, agents: Collection[str] = (), folders: Sequence[Path] = (), kiln: Path | None = None
) -> list[Found]:
    """Newest first. Aider and SpecStory write inside projects, so they are looked for in `folders`."""
    if unknown := [agent for agent in agents if agent not in AGENTS]:
        raise SettingError(f"There is no agent named {unknown[0]!r}. Choose from {', '.join(AGENTS)}.")
    projects = [os.path.abspath(folder) for folder in folders]
    paths = {
        "claude-code": places.claude_code(),
        "codex": places.codex(),
        "gemini": places.gemini(),
        "opencode": places.opencode(),
        "cursor": places.cursor(),
        "crucible": places.crucible(os.path.abspath(kiln) if kiln else ""),
        "aider": (path for project in projects for path in places.aider(project)),
        "specstory": (path for project in projects for path in places.specstory(project)),
    }
    found = (found_at(path, agent) for agent in agents or AGENTS for path in dict.fromkeys(paths[agent]))
    return sorted(filter(None, found), key=lambda found: (found.modified, found.path), reverse=True)


def found_at(path: str, agent: str) -> Found | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    if not status.st_size or not stat.S_ISREG(status.st_mode):
        return None
    modified, version = status.st_mtime, f"{status.st_size}:{status.st_mtime_ns}"
    if agent in ("opencode", "crucible"):
        companion = f"{path}-wal" if agent == "opencode" else os.path.join(os.path.dirname(path), "meta.json")
        with suppress(OSError):
            status = os.stat(companion)
            if status.st_size:  # merely reading a database leaves an empty log
                modified = max(modified, status.st_mtime)
                version += f":{status.st_size}:{status.st_mtime_ns}"
    return Found(path, agent, modified, version)


def peek_folder(found: Found) -> str:
    """The folder that a session worked in, or "" if that is unknown or the file holds many projects."""
    from reflect.transcripts.peeking import peek

    return peek(Path(found.path), found.agent).folder


def latest_for(folder: str | Path) -> Found | None:
    """The newest session in the project that holds `folder`, its subfolders and worktrees included."""
    from reflect.projects import repository_root, worktrees_of
    from reflect.transcripts.peeking import peek

    folder = os.path.realpath(folder)
    repository = repository_root(folder)
    roots = worktrees_of(repository) if repository else [folder]
    for found in find_transcripts(folders=[Path(root) for root in (folder, *roots)]):
        worked_in, is_reviewable = peek(Path(found.path), found.agent, roots)
        if not is_reviewable or not worked_in:
            continue
        worked_in = os.path.realpath(worked_in)
        # A repository that lies below this project's folder is another project.
        above = repository_root(worked_in)
        if any(is_within(worked_in, root) for root in roots) and (above is None or str(above) in roots):
            return found
    return None


def expires_at(found: Found) -> float | None:
    """When the agent will delete a transcript, in seconds since the epoch; None if it never does."""
    days: float | None = None
    if found.agent == "claude-code":
        configured = _settings(places.claude_home()).get("cleanupPeriodDays")
        days = configured if isinstance(configured, int) and 0 <= configured < 10**9 else _KEPT_DAYS
    elif found.agent == "gemini":
        days = _gemini_days(_settings(places.gemini_home()))
    return None if days is None else found.modified + days * _DAY


def _gemini_days(settings: dict[str, Any]) -> float | None:
    from reflect.transcripts.shapes import mapping, string

    retention = mapping(mapping(settings.get("general")).get("sessionRetention"))
    if retention.get("enabled") is False:
        return None
    age = re.fullmatch(r"(\d{1,9})([hdwm])", string(retention.get("maxAge")))
    return int(age[1]) * _DAYS_PER_UNIT[age[2]] if age else _KEPT_DAYS


def _settings(home: str) -> dict[str, Any]:
    found = found_at(os.path.join(home, "settings.json"), "")
    return _parsed(found) if found else {}


@lru_cache(maxsize=4)
def _parsed(settings: Found) -> dict[str, Any]:
    from reflect.transcripts.beside import json_file

    return json_file(Path(settings.path))
