"""Handing whole operations to a kiln's watcher, if it has one."""

import json
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from reflect import errors, files, wire
from reflect.index.fingerprint import fingerprint
from reflect.index.progress import Progress
from reflect.kiln.kiln import Kiln

SUSPENDED = "This kiln's watcher does not answer. If it is suspended in a terminal, resume it there."
_FIRST_LINE_SECONDS = 3  # a watcher acknowledges at once; one that does not is suspended
_NEXT_LINE_SECONDS = 600


def delegate(kiln: Kiln, request: dict[str, Any], progress: Progress) -> dict[str, Any] | None:
    """The watcher's answer. None if there is none, or if its version or index settings are not ours."""
    request = request | {"fingerprint": fingerprint(kiln)}
    try:
        link = socket.socket(fileno=wire.send(str(kiln.root), request, _FIRST_LINE_SECONDS).detach())
        link.settimeout(_FIRST_LINE_SECONDS)
        with link, link.makefile("rb") as lines:
            while "progress" in (answer := json.loads(lines.readline())):
                link.settimeout(_NEXT_LINE_SECONDS)
                progress(*answer["progress"])
    except (OSError, ValueError):
        return None
    if "error" not in answer:
        return dict(answer)
    kind = getattr(errors, answer.get("type", ""), None)
    if isinstance(kind, type) and issubclass(kind, errors.ReflectError):
        raise kind(answer["error"])
    return None


def ping(kiln: Kiln) -> dict[str, Any] | None:
    """`pid`, `background`, `ready` and `problems`, if a watcher answers."""
    return wire.ask(str(kiln.root), {"op": "ping"}, _FIRST_LINE_SECONDS)


def stop(kiln: Kiln) -> bool:
    """End the kiln's watcher and wait until it has let go of the index. False if there was none."""
    deadline, asked = time.monotonic() + 30, False
    while time.monotonic() < deadline:
        asked |= wire.ask(str(kiln.root), {"op": "stop"}, _FIRST_LINE_SECONDS) is not None
        if all(_is_free(kiln.cache_folder / name) for name in (wire.LAUNCH_LOCK, wire.WATCH_LOCK)):
            return asked
    raise errors.BusyError(SUSPENDED)


def _is_free(lock: Path) -> bool:
    if not lock.exists():
        return True
    with suppress(errors.BusyError), files.locked(lock, wait=0.2):
        return True
    return False
