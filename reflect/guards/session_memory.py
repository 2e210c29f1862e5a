"""What the guards remember of one session, in a small file. This is on the hook's path."""

import fcntl
import json
import os

from reflect import locations


def folder() -> str:
    return os.path.join(locations.state_folder(), "guards")


def file_for(session: str) -> str:
    return os.path.join(folder(), f"{locations.path_key(session)}.json")


class SessionMemory:
    """Locked while it is open, since an agent makes several calls at once. Changes are saved on leaving."""

    def __init__(self, session: str) -> None:
        locations.make_private(folder())
        self._file = os.open(file_for(session), os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._saved = os.read(self._file, os.fstat(self._file).st_size)
        try:
            stored = dict(json.loads(self._saved))
        except (ValueError, TypeError):
            stored = {}
        self.fired: list[list[str]] = stored.get("fired", [])  # subagent, note and action
        self.has_edited: bool = stored.get("has_edited", False)  # since the agent last stopped
        self.was_sent_back: bool = stored.get("was_sent_back", False)  # at its last stop
        # For each subagent, what it was just stopped at, and the kiln and key of each lesson that stopped it.
        self.stopped_at: dict[str, tuple[str, list[list[str]]]] = stored.get("stopped_at", {})

    def __enter__(self) -> "SessionMemory":
        return self

    def __exit__(self, *_: object) -> None:
        # A failed write must raise: a pause that is not remembered would deny every try.
        with open(self._file, "wb") as file:
            data = json.dumps({name: value for name, value in vars(self).items() if name[0] != "_"}).encode()
            if data != self._saved:
                file.seek(0)
                file.write(data)
                file.truncate()
