"""Making a folder a kiln, without touching its notes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reflect import config, files, locations, routing, trust
from reflect.config_file import store_setting
from reflect.errors import KilnError
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import walk_notes
from reflect.kiln.own_folder import ignore_proposals, require_no_link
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
# model = "claude-haiku-5-5"

# min_turns = 3
# max_proposals = 5
"""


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
        raise KilnError(
            "The home folder cannot be a kiln.", remedy="Name a folder in it: `reflect init ~/notes`."
        )
    own = root / locations.KILN_FOLDER
    require_no_link(root, own / "proposals", own / ".gitignore", own / "kiln-id", root / config.KILN_CONFIG)
    shared = [_shared_folder(root, name) for name in share]
    with files.writing(own):
        (own / "proposals").mkdir(parents=True, exist_ok=True)
    ignore_proposals(root)
    created = files.create_atomically(root / config.KILN_CONFIG, _CONFIG.encode())
    if created and not shared and next(walk_notes(root), None) is None:
        shared = [EVERYTHING]
    trust.trust(str(root))
    if shared:
        already = open_kiln(root).settings.share
        store_setting(root / config.KILN_CONFIG, "share", list(dict.fromkeys([*already, *shared])))
    if default or routing.default_kiln() is None:
        trust.set_default(str(root))
    return Initialised(open_kiln(root), created, routing.default_kiln() == str(root))


def _shared_folder(root: Path, name: str) -> str:
    if name == EVERYTHING:
        return name
    folder = Path(os.path.realpath(root / os.path.expanduser(name)))
    if not folder.is_relative_to(root) or not folder.exists():
        raise KilnError(
            f"Cannot share {name}: {root} has no such folder.", remedy="Give its path inside the kiln."
        )
    return folder.relative_to(root).as_posix()
