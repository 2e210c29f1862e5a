"""The watcher's socket, which only its user can reach."""

import json
import os
import socket
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflect import files, limits, locations
from reflect.errors import WriteError

_REQUEST_BYTES = 8 * limits.NOTE_BYTES
_PATIENCE = 10  # for a client that stops sending or reading


class Caller:
    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(_PATIENCE)
        self._connection = connection

    def request(self) -> dict[str, Any]:
        """Empty if the caller hung up, or sent something else than a JSON object."""
        with suppress(OSError, ValueError, TypeError), self._connection.makefile("rb") as lines:
            return dict(json.loads(lines.readline(_REQUEST_BYTES)))
        return {}

    def send(self, message: dict[str, Any]) -> bool:
        """False if the caller has gone."""
        try:
            self._connection.sendall(json.dumps(message).encode() + b"\n")
        except OSError:
            return False
        return True

    def close(self) -> None:
        self._connection.close()


class Listener:
    """Only the holder of the watch lock may make one, so a socket that is already there is a dead one."""

    def __init__(self, root: Path) -> None:
        self._path = Path(locations.socket_file(str(root)))
        _require_private(files.private_folder(self._path.parent))
        files.remove(self._path)
        self._socket = socket.socket(socket.AF_UNIX)
        with files.writing(self._path):
            self._socket.bind(str(self._path))
            self._path.chmod(0o600)
            self._socket.listen(128)
            self._inode = self._path.stat().st_ino

    def accept(self, seconds: float) -> Caller | None:
        self._socket.settimeout(seconds)
        try:
            return Caller(self._socket.accept()[0])
        except (TimeoutError, ConnectionError):
            return None

    def is_reachable(self) -> bool:
        with suppress(OSError):
            return self._path.stat().st_ino == self._inode
        return False

    def close(self) -> None:
        if self.is_reachable():
            with suppress(OSError):
                self._path.unlink()
        self._socket.close()


def _require_private(folder: Path) -> None:
    with files.writing(folder):
        status = folder.lstat()
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid():
            raise WriteError(
                f"{folder} is not a folder of yours, so no socket is safe there.", remedy="Remove it."
            )
        if stat.S_IMODE(status.st_mode) & 0o077:
            folder.chmod(0o700)
