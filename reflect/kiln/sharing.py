"""Which notes may reach an agent, a model or an export."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from reflect.config import Settings
from reflect.kiln.notes import Note

EVERYTHING = "*"


def is_shared(note: Note, settings: Settings) -> bool:
    if note.private or is_ignored(note.path, settings.ignore):
        return False
    return note.reflect_id is not None or _is_under(note.path, settings.share)


def is_ignored(path: str, patterns: Iterable[str]) -> bool:
    """A pattern may match the path, a folder above it, or any one name in it. Case does not matter."""
    parts = path.casefold().split("/")
    names = {*parts, *("/".join(parts[:end]) for end in range(1, len(parts) + 1))}
    cleaned = [_tidy(pattern).casefold() for pattern in patterns]
    forms = {form for pattern in cleaned for form in (pattern, pattern.removeprefix("**/"))}
    return any(name == form or fnmatchcase(name, form) for form in forms for name in names)


def _is_under(path: str, folders: Iterable[str]) -> bool:
    return any(
        folder in (EVERYTHING, ".") or f"{path}/".startswith(f"{folder}/") for folder in map(_tidy, folders)
    )


def _tidy(pattern: str) -> str:
    return pattern.removeprefix("./").strip("/")
