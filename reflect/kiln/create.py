"""Making a folder a kiln, without touching its notes."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reflect import config, files, locations, text
from reflect.errors import KilnError
from reflect.kiln import registry
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import walk_notes
from reflect.kiln.sharing import EVERYTHING

_CONFIG = """\
# Settings for this kiln. Commands, endpoints, keys and spending caps belong in your own config file.
[plugins.reflection]

# Folders whose notes may reach an agent or a model; "*" is all of them. Accepted lessons always may.
share = []

# Paths that never do. `private: true` in a note's front matter has the same effect.
# ignore = ["journal", "*.draft.md"]

# Where accepted notes land.
# notes_dir = "lessons"

# With no model, the built-in reviewer runs and nothing leaves this machine.
# model = "claude-haiku-4-5-20251001"

# min_turns = 3
# max_proposals = 5
"""
_IGNORED = "proposals/"


@dataclass(frozen=True)
class Initialised:
    kiln: Kiln
    created: bool
    is_default: bool


def init_kiln(
    folder: str | os.PathLike[str], *, share: Sequence[str] = (), default: bool = False
) -> Initialised:
    """Make `folder` a kiln, or trust one that somebody else made. Harmless to repeat."""
    root = Path(locations.absolute(os.fspath(folder)))
    if str(root) == locations.absolute("~"):
        raise KilnError("The home folder cannot be a kiln. Name a folder in it: `reflect init ~/notes`.")
    own = root / locations.KILN_FOLDER
    require_no_link(root, own / "proposals", own / ".gitignore", own / "kiln-id", root / config.KILN_CONFIG)
    shared = [_shared_folder(root, name) for name in share]
    with files.writing(own):
        (own / "proposals").mkdir(parents=True, exist_ok=True)
    ignore_proposals(root)
    created = files.create_atomically(root / config.KILN_CONFIG, _CONFIG.encode())
    if created and not shared and next(walk_notes(root), None) is None:
        shared = [EVERYTHING]
    registry.trust(root)
    if shared:
        already = open_kiln(root).settings.share
        store_setting(root / config.KILN_CONFIG, "share", list(dict.fromkeys([*already, *shared])))
    if default or locations.default_kiln() is None:
        registry.set_default(root)
    return Initialised(open_kiln(root), created, locations.default_kiln() == str(root))


def require_no_link(root: Path, *paths: Path) -> None:
    """A stranger's kiln must not be able to send our writes elsewhere."""
    for path in paths:
        if not locations.is_within(os.path.realpath(path), str(root)):
            raise KilnError(f"{path} is a link that leaves the kiln. Replace the link with the real thing.")


def ignore_proposals(root: Path) -> None:
    """Proposals quote conversations, so they stay out of git."""
    path = root / locations.KILN_FOLDER / ".gitignore"
    require_no_link(root, path)
    present = files.read_bytes(path) if path.exists() else b""
    if _IGNORED not in text.decode(present).split():
        separator = b"" if present.endswith(b"\n") or not present else b"\n"
        files.write_atomically(path, present + separator + _IGNORED.encode() + b"\n")


def store_setting(path: Path, key: str, value: object) -> None:
    """Set one key under [plugins.reflection] and keep the file's other lines."""
    content = text.decode(files.read_bytes(path)) if path.exists() else ""
    newline = "\r\n" if "\r\n" in content else "\n"
    line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
    table = re.search(r"(?m)^[ \t]*\[plugins\.reflection\][^\r\n]*", content)
    if table is None:
        content += f"{newline if content else ''}[plugins.reflection]{newline}{line}{newline}"
    else:
        start = table.end()
        following = re.search(r"(?m)^[ \t]*\[", content[start:])
        end = start + following.start() if following else len(content)
        string = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*')"""
        entry = rf"""(?m)^[ \t]*{key}[ \t]*=[ \t]*(?:\[(?:{string}|#.*|[^\]"'#])*\]|{string}|[^\s#]+)"""
        section, replaced = re.subn(entry, lambda _: line, content[start:end], count=1)
        content = content[:start] + (section if replaced else newline + line + section) + content[end:]
    files.write_atomically(path, content.encode())


def _shared_folder(root: Path, name: str) -> str:
    if name == EVERYTHING:
        return name
    folder = Path(os.path.realpath(root / os.path.expanduser(name)))
    if not folder.is_relative_to(root) or not folder.exists():
        raise KilnError(f"Cannot share {name}: {root} has no such folder. Give its path inside the kiln.")
    return folder.relative_to(root).as_posix()
