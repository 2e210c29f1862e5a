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
_STEM_BYTES = 200
_CLAUSE_END = re.compile(r"(?<!\.)[,;:.!?](?=\s)|\s[-–—(]")
_LEADS_ON = frozenset(
    {"a", "an", "the", "this", "that", "your", "our", "my", "its", "any", "each", "every"}
    | {"and", "or", "but", "not", "if", "when", "unless", "because", "so", "than", "instead", "rather"}
    | {"to", "of", "in", "on", "at", "by", "for", "with", "without", "from", "into", "as", "before", "after"}
    | {"is", "are", "be", "i", "we", "you"}
)
# These would be read as instructions, or are not valid names on Windows.
_RESERVED = re.compile(r"skill|agents|claude|gemini|con|prn|aux|nul|(com|lpt)\d")


def slug(title: str, length: int = 72) -> str:
    """A readable file name in any script. One that has to be cut ends on a whole word, or better a clause."""
    normal = unicodedata.normalize("NFKC", title).lower().replace("'", "").replace("’", "")
    words = _words(normal)
    fitting = _fitting(words, length)
    if fitting != words or normal.rstrip().endswith("..."):
        clause_ends = [len(_words(normal[: found.start()])) for found in _CLAUSE_END.finditer(normal[:1000])]
        whole = [end for end in clause_ends if len(fitting) / 2 <= end <= len(fitting)]
        fitting = fitting[: max(whole, default=len(fitting))]
        while len(fitting) > 1 and fitting[-1] in _LEADS_ON:
            fitting.pop()
    # Some scripts put no space between words.
    joined = "-".join(fitting) or "".join(words)[:length].encode()[:_STEM_BYTES].decode(errors="ignore")
    return f"{joined}-note".lstrip("-") if not joined or _RESERVED.fullmatch(joined) else joined


def _words(title: str) -> list[str]:
    spaced = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in title)
    return [word for word in spaced.split() if not hidden_characters(word)]


def _fitting(words: list[str], length: int) -> list[str]:
    for end in range(len(words)):
        joined = "-".join(words[: end + 1])
        if len(joined) > length or len(joined.encode()) > _STEM_BYTES:
            return words[:end]
    return list(words)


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
            f"The skills folder {setting} leaves the kiln.",
            remedy="To allow that, set `skills_dir` to its absolute path in your own config.",
        )
    if os.path.islink(folder / name) or os.path.lexists(folder / name / SKILL_FILE):
        raise TargetError(
            f"A skill named {name} already exists in {folder}.", remedy="Edit the proposal's `name`."
        )
    path = folder / name / SKILL_FILE
    return path.relative_to(kiln.root).as_posix() if path.is_relative_to(kiln.root) else str(path)


def _refusal(target: str, cause: str) -> TargetError:
    return TargetError(
        f"Refused the target {target}: {cause}.", remedy="Give a .md path inside the kiln with --to."
    )
