"""Finding the agents' transcripts in their usual places. A sweep runs this often, so it must stay cheap."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from reflect.agents import CLAUDE_CODE, GEMINI, LOCAL, named
from reflect.errors import SettingError
from reflect.locations import is_within
from reflect.transcripts import places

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
    """Newest first. Aider and SpecStory write inside projects, so they are looked for in `folders`.

    Naming an agent includes its prompt history.
    """
    if unknown := [agent for agent in agents if agent not in LOCAL]:
        raise SettingError(
            f"There is no agent named {unknown[0]!r}.", remedy=f"Choose from {', '.join(LOCAL)}."
        )
    projects = [os.path.abspath(folder) for folder in folders]
    own = os.path.abspath(kiln) if kiln else ""
    rows = (row for row in map(named, LOCAL) if not agents or row.name in agents or row.history_of in agents)
    found = (found_at(path, row.name) for row in rows for path in places.transcripts_of(row, projects, own))
    return sorted(filter(None, found), key=lambda found: (found.modified, found.path), reverse=True)


def found_at(path: str, agent: str) -> Found | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    if not status.st_size or not stat.S_ISREG(status.st_mode):
        return None
    modified, version = status.st_mtime, f"{status.st_size}:{status.st_mtime_ns}"
    if companion := named(agent).companion:
        with suppress(OSError):
            status = os.stat(companion.format(path=path, folder=os.path.dirname(path) or os.curdir))
            if status.st_size:  # merely reading a database leaves an empty log
                modified = max(modified, status.st_mtime)
                version += f":{status.st_size}:{status.st_mtime_ns}"
    return Found(path, agent, modified, version)


def peek_folder(found: Found) -> str:
    """The folder that a session worked in, or "" if that is unknown or the file holds many projects."""
    from reflect.transcripts.session_folder import peek

    return peek(Path(found.path), found.agent).folder


def latest_for(folder: str | Path) -> Found | None:
    """The newest session in the project that holds `folder`, its subfolders and worktrees included."""
    return next(in_project(folder), None)


def in_project(folder: str | Path) -> Iterator[Found]:
    """The transcripts of the project that holds `folder`, newest first, without files of many projects."""
    from reflect.projects import repository_root, worktrees_of
    from reflect.transcripts.session_folder import peek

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
            yield found


def expires_at(found: Found) -> float | None:
    """When the agent will delete a transcript, in seconds since the epoch; None if it never does."""
    days: float | None = None
    if found.agent == CLAUDE_CODE.name:
        configured = _settings(CLAUDE_CODE.home()).get("cleanupPeriodDays")
        days = configured if isinstance(configured, int) and 0 <= configured < 10**9 else _KEPT_DAYS
    elif found.agent == GEMINI.name:
        days = _gemini_days(_settings(GEMINI.home()))
    return None if days is None else found.modified + days * _DAY


def _gemini_days(settings: dict[str, Any]) -> float | None:
    from reflect.transcripts.json_values import mapping, string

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
    from reflect.transcripts.sidecars import json_file

    return json_file(Path(settings.path))
