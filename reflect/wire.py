"""Asking the watcher: one JSON line each way. This is on the hook's path, so it imports little."""

import json
import os
import socket
import time

from reflect import __version__, locations


def ask(root: str, request: dict[str, object], seconds: float) -> dict[str, object] | None:
    """The watcher's answer, or None if there is no watcher or it takes longer than `seconds`."""
    path = locations.socket_file(root)
    deadline = time.monotonic() + seconds
    try:
        if os.stat(path).st_uid != os.getuid():
            return None
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(seconds)
            connection.connect(path)
            connection.sendall(json.dumps({"version": __version__, "root": root, **request}).encode() + b"\n")
            received = bytearray()
            while not received.endswith(b"\n"):
                connection.settimeout(max(deadline - time.monotonic(), 0.001))
                if not (part := connection.recv(1 << 16)):
                    return None
                received += part
        answer = json.loads(received)
    except (OSError, ValueError):
        return None
    return answer if isinstance(answer, dict) else None
