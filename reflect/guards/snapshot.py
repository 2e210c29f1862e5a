"""A kiln's guards for one folder, kept as JSON so that a tool event needs no YAML, git or settings.

This is on the hook's path, so it imports little. Nothing has to keep a snapshot current: each use checks
the files that it came from, and the places where a new guard would appear.
"""

import json
import os
import time

from reflect import __version__, locations
from reflect.guards.triggers import COMMAND, FILE, Call, Trigger

LIFETIME_SECONDS = 600  # catches what is not watched, such as an old note in a very large vault
_FRONT_MATTER_BYTES = 32768


class Lesson:
    """What the agent is told, cleared for it."""

    def __init__(self, key: str, title: str, text: str) -> None:
        self.key, self.title, self.text = key, title, text


class Snapshot:
    """Its file has two lines. The second holds the guards, and is parsed only if a call may match one."""

    def __init__(self, data: bytes) -> None:
        first_line, _, self._guards = data.partition(b"\n")
        head = json.loads(first_line)
        self.setting: list[str] = head["setting"]  # see `setting_now`
        self.taken: int = head["taken"]  # in nanoseconds
        self.project_root: str = head["project_root"]
        self.sources: dict[str, int] = head["sources"]  # the stamp of each file that was read
        self.folders: list[str] = head["folders"]
        self.other_notes: list[str] = head["other_notes"]
        self.clues: dict[str, list[str]] = head["clues"]  # for each kind of trigger that there is
        self.reminds_of_finish: bool = head["reminds_of_finish"]

    def may_match(self, call: Call) -> bool:
        clues = self.clues.get(COMMAND, []) if call.line else []
        if call.paths:
            clues = clues + self.clues.get(FILE, [])
        return any(map(call.text.__contains__, clues))

    def guards(self) -> list[tuple[Trigger, Lesson]]:
        return [(Trigger(*trigger), Lesson(*lesson)) for trigger, lesson in json.loads(self._guards)]

    def is_current(self) -> bool:
        age = (time.time_ns() - self.taken) / 1e9
        if self.setting != setting_now() or not 0 <= age < LIFETIME_SECONDS:
            return False
        for path, known in self.sources.items():
            if stamp(path) != known:
                return False
        return not any(map(self._gained_guard, self.other_notes)) and not any(map(self._grew, self.folders))

    def _is_newer(self, path: str) -> bool:
        try:
            return os.lstat(path).st_ctime_ns >= self.taken
        except OSError:
            return False

    def _gained_guard(self, path: str) -> bool:
        return path not in self.sources and self._is_newer(path) and mentions_guard(path)

    def _grew(self, folder: str) -> bool:
        """Whether a folder has a new guard or a new subfolder. A saved diary is no reason to start over."""
        if not self._is_newer(folder):
            return False
        with os.scandir(folder) as listing:
            for entry in listing:
                if entry.name.startswith("."):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if entry.path not in self.folders and self._is_newer(entry.path):
                        return True
                elif entry.name.lower().endswith((".md", ".markdown")) and self._gained_guard(entry.path):
                    return True
        return False


def load(root: str, folder: str) -> Snapshot:
    """The guards of the kiln at `root` that apply to work in `folder`."""
    try:
        with open(file_for(root, folder), "rb") as file:
            snapshot = Snapshot(file.read())
        if snapshot.is_current():
            return snapshot
    except (OSError, ValueError, TypeError, KeyError):
        pass
    from reflect.guards.compiling import take_snapshot

    return take_snapshot(root, folder)


def file_for(root: str, folder: str) -> str:
    return os.path.join(locations.kiln_cache_folder(root), "guards", f"{locations.path_key(folder)}.json")


def setting_now() -> list[str]:
    """The release and the variables that a snapshot depends on. They may hold a key, so are hashed."""
    variables = [f"{name}={os.environ[name]}" for name in sorted(os.environ) if name.startswith("REFLECT_")]
    return [__version__, locations.path_key("\0".join(variables))]


def stamp(path: str) -> int:
    """A number that changes with the file, and is 0 while there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_ctime_ns + status.st_mtime_ns + status.st_size


def mentions_guard(path: str) -> bool:
    """Whether a note is worth parsing. Zero bytes are dropped, so that UTF-16 counts too."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            start = file.read(_FRONT_MATTER_BYTES).replace(b"\0", b"")
    except OSError:
        return False
    return any(key in start for key in (b"guard:", b"guard :", b'guard"', b"guard'"))
