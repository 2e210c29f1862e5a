"""Text that waits for a moment at which its agent can take it. This is on the hook's path."""

import os
import time

from reflect import locations

_KEPT_SECONDS = 7 * 86400


def keep(listener: str, text: str) -> None:
    """Add to what waits for this session or subagent."""
    if text:
        _write(_path(listener), f"{text}\n", os.O_APPEND)


def take(listener: str) -> str:
    """What waits, or "". Of two hooks that run at once, one gets it."""
    taken = _path(listener, f".{os.getpid()}")
    try:
        os.rename(_path(listener), taken)
    except OSError:
        return ""
    with open(taken, encoding="utf-8", errors="replace") as file:
        os.unlink(taken)
        return file.read().strip()


def leave_mark(session: str, mark: str) -> None:
    """Keep a few words for this session's next hook."""
    _write(_path(session, ".mark"), mark, os.O_TRUNC)


def recall_mark(session: str) -> str:
    return locations.read_start(_path(session, ".mark"), locations.PATH_BYTES)


def drop_old() -> None:
    """Not every session's end is reported."""
    from contextlib import suppress

    with suppress(FileNotFoundError), os.scandir(_folder()) as entries:
        for entry in entries:
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(entry)


def _folder() -> str:
    return os.path.join(locations.state_folder(), "held")


def _path(listener: str, ending: str = "") -> str:
    return os.path.join(_folder(), locations.path_key(ascii(listener)) + ending)


def _write(path: str, text: str, mode: int) -> None:
    locations.make_private(_folder())
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | mode, 0o600), "wb") as file:
        file.write(text.encode(errors="replace"))
