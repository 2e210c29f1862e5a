"""What must hold before we write in a kiln's `.crucible` folder."""

import os
from pathlib import Path

from reflect import files, locations, text
from reflect.errors import KilnError

_IGNORED = "proposals/"


def require_no_link(root: Path, *paths: Path) -> None:
    """A stranger's kiln must not be able to send our writes elsewhere."""
    for path in paths:
        if not locations.is_within(os.path.realpath(path), str(root)):
            raise KilnError(
                f"{path} is a link that leaves the kiln.", remedy="Replace the link with the real thing."
            )


def ignore_proposals(root: Path) -> None:
    """Proposals quote conversations, so they stay out of git."""
    path = root / locations.KILN_FOLDER / ".gitignore"
    require_no_link(root, path)
    present = files.read_bytes(path) if path.exists() else b""
    if _IGNORED not in text.decode(present).split():
        separator = b"" if present.endswith(b"\n") or not present else b"\n"
        files.write_atomically(path, present + separator + _IGNORED.encode() + b"\n")
