"""Where each agent keeps its transcripts. Only folders are listed; no transcript is opened."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape, iglob

from reflect import agents
from reflect.locations import KILN_FOLDER
from reflect.transcripts.folders import CRUCIBLE_LOGS, has_twin

_SUFFIXES = (".jsonl", ".jsonl.zst", ".jsonl.gz", ".json", ".txt", ".md", ".db")
_EDITORS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf")
_REMOTE_EDITORS = (".vscode-server", ".vscode-server-insiders", ".cursor-server")


def transcripts_of(agent: agents.Agent, projects: Sequence[str] = (), kiln: str = "") -> list[str]:
    """The paths that may hold an agent's transcripts. Of two copies of one, only the better is listed."""
    if agent is agents.CRUCIBLE:
        return list(dict.fromkeys(_crucible(kiln)))
    places = [(agent.home(), pattern) for pattern in agent.in_home]
    places += [(editor, pattern) for pattern in agent.in_editor for editor in _editor_folders()]
    places += [(project, pattern) for pattern in agent.in_project for project in projects]
    return _matching(agent, places)


def transcripts_in_home(agent: agents.Agent, home: str) -> list[str]:
    """Like `transcripts_of`, for an agent's own folder that may lie anywhere."""
    return _matching(agent, [(home, pattern) for pattern in agent.in_home])


def _matching(agent: agents.Agent, places: list[tuple[str, str]]) -> list[str]:
    paths = {path for folder, pattern in places for path in iglob(os.path.join(escape(folder), pattern))}
    return [
        path
        for path in paths
        if path.endswith(_SUFFIXES)
        and not os.path.basename(path).startswith(agent.ignored)
        and not has_twin(path, paths)
    ]


def _editor_folders() -> list[str]:
    """The `User` folders of VS Code and the editors made from it."""
    home = os.path.expanduser("~")
    configs = (_folder("XDG_CONFIG_HOME", "~/.config"), f"{home}/Library/Application Support")
    folders = [f"{config}/{editor}/User" for config in configs for editor in _EDITORS]
    folders += [f"{home}/{server}/data/User" for server in _REMOTE_EDITORS]
    return list(filter(os.path.isdir, folders))


def _folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def _crucible(kiln: str) -> Iterator[str]:
    homes = [_crucible_home(), *([os.path.join(kiln, KILN_FOLDER)] if kiln else [])]
    for session in (
        folder for home in homes for folder in iglob(os.path.join(escape(home), "sessions", "*"))
    ):
        logs = (os.path.join(session, name) for name in CRUCIBLE_LOGS)
        if log := next(filter(os.path.isfile, logs), None):
            yield log


def _crucible_home() -> str:
    configs = [
        "~/Library/Application Support/crucible",
        _folder("XDG_CONFIG_HOME", "~/.config") + "/crucible",
    ]
    existing = [folder for folder in configs if os.path.isdir(os.path.expanduser(folder))] or configs
    config = _folder(
        "CRUCIBLE_CONFIG", os.path.join(_folder("CRUCIBLE_CONFIG_DIR", existing[-1]), "config.toml")
    )
    with suppress(OSError, ValueError), open(config, "rb") as file:
        import tomllib

        home = tomllib.load(file).get("data_home")
        if home and isinstance(home, str):
            return os.path.expanduser(home)
    return agents.CRUCIBLE.home()
