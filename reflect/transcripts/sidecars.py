"""What the place of a transcript, or a small file beside it, says about its session."""

import os
from pathlib import Path

from reflect.errors import InputError
from reflect.files import read_bytes
from reflect.text import decode
from reflect.transcripts.folders import AIDER_HISTORY, CRUCIBLE_LOGS
from reflect.transcripts.json_values import Record, embedded, mappings, path_of

_CURSOR_NAME_PARTS = 40


def _text(path: Path) -> str:
    try:
        return decode(read_bytes(path))
    except (InputError, FileNotFoundError):
        return ""


def json_file(path: Path) -> Record:
    """The object in a small file; empty if it is missing or damaged."""
    return embedded(_text(path))


def crucible_metadata(transcript: Path | None) -> Record:
    if transcript is None or transcript.name not in CRUCIBLE_LOGS:
        return {}
    return json_file(transcript.with_name("meta.json"))


def is_imported_by_codex(rollout: Path | None, thread: str) -> bool:
    """Whether Codex lists this thread among its copies of other agents' sessions."""
    folders = rollout.absolute().parents if rollout and thread else ()
    home = next(
        (folder.parent for folder in folders if folder.name in ("sessions", "archived_sessions")), None
    )
    imports = json_file(home / "external_agent_session_imports.json") if home else {}
    return any(entry.get("imported_thread_id") == thread for entry in mappings(imports.get("records")))


def project_folder(transcript: Path | None) -> str:
    """The project of a transcript whose format has no field for it, or "" if its place does not tell."""
    if transcript is None:
        return ""
    transcript = Path(os.path.abspath(transcript))
    folders = transcript.parent.parts
    if transcript.name == AIDER_HISTORY:
        return str(transcript.parent)
    if folders[-2:] == (".specstory", "history"):
        return str(transcript.parents[2])
    if folders[-1] == "chats":
        return _gemini_root(transcript.parents[1])
    if folders[-1] == "chatSessions":
        return path_of(json_file(transcript.parent.with_name("workspace.json")).get("folder"))
    if "agent-transcripts" in folders[2:]:
        return _cursor_root(folders[folders.index("agent-transcripts", 2) - 1])
    return ""


def _gemini_root(project: Path) -> str:
    if root := _text(project / ".project_root").strip():
        return root
    registry = embedded(json_file(project.parent.parent / "projects.json").get("projects"))
    return next((root for root, name in registry.items() if name == project.name), "")


def _cursor_root(name: str) -> str:
    """Cursor joins a path's words with dashes, so only the folders that exist can tell how to part them."""
    candidates = [(os.sep, name.strip("-") + "-")]
    for _ in range(_CURSOR_NAME_PARTS):
        candidates = [step for folder, rest in candidates for step in _steps(folder, rest)]
        if whole := next((folder for folder, rest in candidates if not rest), None):
            return whole
    return ""


def _steps(folder: str, rest: str) -> list[tuple[str, str]]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    spelled = (
        (name, "-".join("".join(c if c.isalnum() else " " for c in name).split()) + "-") for name in names
    )
    return [
        (os.path.join(folder, name), rest[len(word) :]) for name, word in spelled if rest.startswith(word)
    ]
