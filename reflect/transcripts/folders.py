"""The files worth reading under a folder that the user names."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

AIDER_HISTORY = ".aider.chat.history.md"
CRUCIBLE_LOGS = ("session.jsonl", "recording.jsonl", "session.md")  # best first
_CLINE_LOG = "api_conversation_history.json"
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".traj", ".md", ".markdown", ".txt", ".zip")
_SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".obsidian", ".trash", ".venv", "node_modules", "__pycache__", "__MACOSX"}
    | {"tool-results", "tool-outputs"}
)
# The only part of these folders that holds transcripts.
_ONLY_SUBFOLDER = {".crucible": "sessions", ".specstory": "history"}
_NOT_TRANSCRIPTS = re.compile(
    r"(?:users?|export_manifest|message_feedback|model_comparisons|shared_conversations|user_settings"
    r"|sessions-index|package|package-lock|tsconfig|agent-.*\.meta)\.json"
    r"|(?:readme|license|changelog|contributing|agents|claude|gemini|memory|skill)\.(?:md|txt)",
    re.I,
)


def transcript_files(folder: Path) -> Iterator[Path]:
    """Candidates in order of their paths. Symbolic links to folders are not followed."""
    found: list[Path] = []
    for parent, subfolders, files in os.walk(folder):
        names, here = set(files), Path(parent)
        if _is_crucible_session(names):
            subfolders.clear()
            found.append(here / next(name for name in CRUCIBLE_LOGS if name in names))
            continue
        only = _ONLY_SUBFOLDER.get(here.name)
        subfolders[:] = [name for name in subfolders if name not in _SKIPPED_FOLDERS and only in (None, name)]
        found += [here / name for name in files if _is_candidate(name, names) and (here / name).is_file()]
    return iter(sorted(found))


def crucible_transcript(folder: Path) -> Path | None:
    return next((folder / name for name in CRUCIBLE_LOGS if (folder / name).is_file()), None)


def has_twin(name: str, beside: Collection[str]) -> bool:
    """Whether a file is an older, a shortened or a compressed copy of another. Both are names, or paths."""
    if name.endswith(".json"):
        return f"{name}l" in beside
    if name.endswith("transcript.jsonl"):  # Antigravity's
        return f"{name.removesuffix('.jsonl')}_full.jsonl" in beside
    return name.endswith((".zst", ".gz")) and name.rpartition(".")[0] in beside


def _is_crucible_session(names: set[str]) -> bool:
    logs = names.intersection(CRUCIBLE_LOGS)
    return len(logs) + ("meta.json" in names) > 1


def _is_candidate(name: str, beside: set[str]) -> bool:
    if name == AIDER_HISTORY or (name.startswith("opencode") and name.endswith(".db")):
        return True
    if name.startswith(".") or _NOT_TRANSCRIPTS.fullmatch(name):
        return False
    # In a folder of the user's own, chats.json and chats.jsonl need not be related.
    if has_twin(name, beside) and (name.startswith("session-") or not name.endswith(".json")):
        return False
    if _CLINE_LOG in beside:
        return name == _CLINE_LOG
    if name in ("projects.json", "memories.json") and "conversations.json" in beside:
        return False
    return name.lower().removesuffix(".gz").removesuffix(".zst").endswith(_SUFFIXES)
