"""Asking the watcher: one JSON line each way. This is on the hook's path, so it imports little."""

import _socket  # `socket` adds only conveniences, and takes a tenth of the hook's time to import
import json
import os
import time

from reflect import __version__, locations

WATCH_LOCK, LAUNCH_LOCK = "watch.lock", "launch.lock"  # in the kiln's cache folder
# A hook has the agent's environment. If it differs from the watcher's in these, the watcher must not answer.
HOOK_VARIABLES = ("REFLECT_SHARE", "REFLECT_IGNORE", "REFLECT_RECALL_CHARS")


def ask(root: str, request: dict[str, object], seconds: float) -> dict[str, object] | None:
    """The watcher's answer, or None if there is no watcher or it takes longer than `seconds`."""
    deadline = time.monotonic() + seconds
    try:
        connection = send(root, request, seconds)
        try:
            answer = json.loads(_line(connection, deadline))
        finally:
            connection.close()
    except (OSError, ValueError):
        return None
    return answer if isinstance(answer, dict) else None


def send(root: str, request: dict[str, object], seconds: float) -> _socket.socket:
    """A connection on which the answer will come. Raises `OSError` if no watcher of this user listens."""
    path = locations.socket_file(root)
    if os.stat(path).st_uid != os.getuid():
        raise PermissionError(f"{path} belongs to another user")
    heading = {"version": __version__, "root": root, "variables": hook_variables()}
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        connection.connect(path)
        connection.sendall(json.dumps(heading | request).encode() + b"\n")
    except OSError:
        connection.close()
        raise
    return connection


def hook_variables() -> list[str]:
    return [os.environ.get(name, "") for name in HOOK_VARIABLES]


def _line(connection: _socket.socket, deadline: float) -> bytearray:
    received = bytearray()
    while not received.endswith(b"\n"):
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (part := connection.recv(1 << 16)):
            raise ConnectionResetError
        received += part
    return received
