"""Where a note may land."""

import os
import re
import unicodedata
from itertools import count
from pathlib import Path, PurePosixPath

from reflect import locations
from reflect.errors import TargetError
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import MARKDOWN, is_excluded
from reflect.text import hidden_characters

SKILL_FILE = "SKILL.md"
_NAME_BYTES = 255
# These would be read as instructions, or are not valid names on Windows.
_RESERVED = re.compile(r"skill|agents|claude|gemini|con|prn|aux|nul|(com|lpt)\d")


def slug(title: str, length: int = 48) -> str:
    """A readable file name in any script."""
    normal = unicodedata.normalize("NFKC", title).lower().replace("'", "").replace("’", "")
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in normal)
    joined = "-".join(word for word in words.split() if not hidden_characters(word))
    if len(joined) > length:
        joined = joined[: length + 1].rpartition("-")[0] or joined[:length]
    joined = joined.encode()[:200].decode(errors="ignore").strip("-")
    return f"{joined}-note".lstrip("-") if not joined or _RESERVED.fullmatch(joined) else joined


def checked_target(root: Path, target: str) -> str:
    """`target` as a path relative to the kiln with its links resolved, or a `TargetError`."""
    if hidden_characters(target) or any(char in target for char in "\n\t"):
        raise _refusal(target, "it holds control characters")
    path = PurePosixPath(target.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or re.match(r"~(/|$)|[A-Za-z]:[/\\]", target):
        raise _refusal(target, "it leaves the kiln")
    if any(len(os.fsencode(part)) > _NAME_BYTES for part in path.parts):
        raise _refusal(target, "its name is too long")
    resolved = Path(os.path.realpath(root / path))
    if not resolved.is_relative_to(root):
        raise _refusal(target, "it leaves the kiln through a symlink")
    if os.path.islink(root / path):
        raise _refusal(target, "it is a symlink")
    relative = resolved.relative_to(root)
    if any(is_excluded(part) for part in (*path.parts, *relative.parts)):
        raise _refusal(target, "it is hidden, or in a hidden or excluded folder")
    if not relative.name.lower().endswith(MARKDOWN):
        raise _refusal(target, "it is not markdown")
    if relative.name.lower() == SKILL_FILE.lower():
        raise _refusal(target, "only a skill proposal may write a SKILL.md")
    return relative.as_posix()


def free_path(kiln: Kiln, title: str, folder: str | None = None) -> str:
    """An unused, readable path for a new note, in `folder` or else in `notes_dir`."""
    folder = inside(kiln.root, kiln.settings.notes_dir) if folder is None else folder
    names = (f"{slug(title)}{'' if number == 1 else f'-{number}'}.md" for number in count(1))
    name = next(name for name in names if not os.path.lexists(kiln.root / folder / name))
    return checked_target(kiln.root, PurePosixPath(folder, name).as_posix())


def inside(root: Path, path: str) -> str:
    """A path that the person typed, made relative if it is an absolute one into the kiln."""
    expanded = os.path.expanduser(path)
    if (
        os.path.isabs(expanded)
        and "\0" not in path
        and locations.is_within(os.path.realpath(expanded), str(root))
    ):
        return Path(os.path.realpath(expanded)).relative_to(root).as_posix()
    return path


def skill_path(kiln: Kiln, name: str) -> str:
    """Where the skill goes. Only an absolute `skills_dir`, which a kiln cannot set, may lie outside."""
    setting = os.path.expanduser(kiln.settings.skills_dir)
    folder = Path(os.path.realpath(kiln.root / setting))
    if not os.path.isabs(setting) and not folder.is_relative_to(kiln.root):
        raise TargetError(
            f"The skills folder {setting} leaves the kiln. To allow that, set `skills_dir` to its "
            "absolute path in your own config."
        )
    if os.path.islink(folder / name) or os.path.lexists(folder / name / SKILL_FILE):
        raise TargetError(f"A skill named {name} already exists in {folder}. Edit the proposal's `name`.")
    path = folder / name / SKILL_FILE
    return path.relative_to(kiln.root).as_posix() if path.is_relative_to(kiln.root) else str(path)


def _refusal(target: str, cause: str) -> TargetError:
    return TargetError(f"Refused the target {target}: {cause}. Give a .md path inside the kiln with --to.")
