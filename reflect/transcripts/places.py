"""Where each agent keeps its transcripts. Only folders are listed; no transcript is opened."""

import os
from collections.abc import Iterator
from contextlib import suppress

from reflect.locations import KILN_FOLDER
from reflect.transcripts.folders import AIDER_HISTORY, CRUCIBLE_LOGS, has_twin

_CODEX_DEPTH = 3  # year, month, day


def _folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def claude_home() -> str:
    return _folder("CLAUDE_CONFIG_DIR", "~/.claude")


def gemini_home() -> str:
    return os.path.join(_folder("GEMINI_CLI_HOME", "~"), ".gemini")


def _entries(*folder: str) -> list["os.DirEntry[str]"]:
    try:
        with os.scandir(os.path.join(*folder)) as entries:
            return list(entries)
    except OSError:
        return []


def _files(folder: str, prefix: str, suffixes: tuple[str, ...]) -> list[str]:
    entries = _entries(folder)
    names = {entry.name for entry in entries}
    return [
        entry.path
        for entry in entries
        if entry.name.startswith(prefix) and entry.name.endswith(suffixes) and not has_twin(entry.name, names)
    ]


def claude_code() -> Iterator[str]:
    for project in _entries(claude_home(), "projects"):
        for entry in _entries(project.path):
            if entry.name.endswith(".jsonl") and not entry.name.startswith("agent-"):
                yield entry.path


def codex() -> Iterator[str]:
    home = _folder("CODEX_HOME", "~/.codex")
    folders = [os.path.join(home, "sessions"), os.path.join(home, "archived_sessions")]
    for _ in range(_CODEX_DEPTH + 1):
        for folder in folders:
            yield from _files(folder, "rollout-", (".jsonl", ".jsonl.zst", ".jsonl.gz", ".json"))
        folders = [entry.path for folder in folders for entry in _entries(folder) if entry.name.isdigit()]


def gemini() -> Iterator[str]:
    for project in _entries(gemini_home(), "tmp"):
        yield from _files(os.path.join(project.path, "chats"), "session-", (".json", ".jsonl"))


def opencode() -> Iterator[str]:
    yield from _files(
        os.path.join(_folder("XDG_DATA_HOME", "~/.local/share"), "opencode"), "opencode", (".db",)
    )


def cursor() -> Iterator[str]:
    for project in _entries(os.path.expanduser("~/.cursor/projects")):
        for entry in _entries(project.path, "agent-transcripts"):
            is_file = entry.name.endswith((".jsonl", ".txt"))
            yield entry.path if is_file else os.path.join(entry.path, f"{entry.name}.jsonl")


def crucible(kiln: str) -> Iterator[str]:
    homes = [_crucible_home(), *([os.path.join(kiln, KILN_FOLDER)] if kiln else [])]
    for session in (entry for home in homes for entry in _entries(home, "sessions")):
        logs = (os.path.join(session.path, name) for name in CRUCIBLE_LOGS)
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
    return _folder("CRUCIBLE_HOME", f"~/{KILN_FOLDER}")


def aider(project: str) -> Iterator[str]:
    yield os.path.join(project, AIDER_HISTORY)


def specstory(project: str) -> Iterator[str]:
    yield from _files(os.path.join(project, ".specstory", "history"), "", (".md",))
