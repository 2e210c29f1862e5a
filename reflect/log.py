"""The log of what went wrong while nobody was watching. Private, bounded, and never holding a prompt."""

import os
import time
from contextlib import suppress

from reflect import locations
from reflect.errors import ReflectError

_MOST_BYTES = 256 * 1024  # and as much again in the file before it
_LINE_CHARS = 2000


def path() -> str:
    return os.path.join(locations.state_folder(), "hook.log")


def note(source: str, line: str) -> None:
    """For our own fixed words. Anything else goes through `problem`."""
    with suppress(OSError):
        locations.make_private(locations.state_folder())
        if os.path.exists(path()) and os.path.getsize(path()) > _MOST_BYTES:
            os.replace(path(), f"{path()}.1")
        with open(os.open(path(), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
            stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            file.write(f"{stamp} {source}: {line}\n".encode(errors="replace"))


def problem(source: str, message: str) -> None:
    from reflect.redact import redact
    from reflect.text import clip, squeeze, visible

    note(source, visible(clip(squeeze(redact(message)), _LINE_CHARS)))


def failure(source: str, error: Exception) -> None:
    """A bug's message may quote a prompt, so only its type and its place are kept."""
    if isinstance(error, ReflectError | OSError):
        problem(source, str(error))
    else:
        note(source, describe_bug(error))


def describe_bug(error: Exception) -> str:
    from traceback import extract_tb

    frames = reversed(extract_tb(error.__traceback__)[-4:])
    places = ", from ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames)
    return f"Unexpected {type(error).__name__} at {places}. Please report this bug."
