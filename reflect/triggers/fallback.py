"""What a hook does without the watcher: in a child process, so that even a hang keeps the deadline."""

import json
import os
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from reflect.errors import ReflectError
from reflect.triggers import log
from reflect.triggers.event import Event

if TYPE_CHECKING:
    from reflect.kiln.kiln import Kiln

_LONGEST_START = 10  # on a loaded machine the child outlives the hook, to start the watcher


def for_prompt(root: str, event: Event, deadline: float) -> str:
    """The notes that keywords find in time, or ""."""

    def answer() -> list[str]:
        kiln = _open(root, event, deadline)
        from reflect.api import context

        where, session = event.folder, event.session
        return [context.for_prompt(kiln, event.prompt, folder=where, session=session, keywords_only=True)]

    return (_in_child(answer, deadline) or [""])[0]


def for_start(root: str, event: Event, pinned: str | None, deadline: float) -> list[str]:
    """The pinned notes, unless the watcher gave them, and the message for the person."""

    def answer() -> list[str]:
        from reflect.triggers.greeting import greeting

        notes, message = pinned, ""
        try:
            kiln = _open(root, event, deadline, start_watcher=pinned is None)
            message = "" if event.compacted else greeting(kiln)
            if notes is None:
                from reflect.api.context import for_start

                notes = for_start(kiln, folder=event.folder, session=event.session, compacted=event.compacted)
        except ReflectError as error:
            log.failure("hook", error)
            message = f"{message}\nreflect is not working: {error}".strip()
        return [notes or "", message]

    return _in_child(answer, deadline) or [pinned or "", ""]


def _open(root: str, event: Event, deadline: float, *, start_watcher: bool = True) -> "Kiln":
    from reflect.kiln.kiln import open_kiln

    kiln = open_kiln(root).for_folder(event.folder)
    if start_watcher and kiln.settings.auto_watch:
        from reflect.serve.launch import start_background

        start_background(root)
    # Past the deadline nobody would see the notes, and they must not count as given.
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.time(), 0.001))
    return kiln


def _in_child(work: Callable[[], list[str]], deadline: float) -> list[str] | None:
    reading, writing = os.pipe()
    if os.fork() == 0:
        _serve(work, writing)
    os.close(writing)
    received = b""
    while not received.endswith(b"\n"):
        if not select.select([reading], [], [], max(deadline - time.time(), 0))[0] or time.time() > deadline:
            log.note("hook", "Found no answer before its deadline, and said nothing.")
            return None
        if not (part := os.read(reading, 1 << 16)):
            return None
        received += part
    return list(json.loads(received))


def _serve(work: Callable[[], list[str]], pipe: int) -> None:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_LONGEST_START)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in {0, 1, 2} - {pipe}:  # the agent waits until these are closed
            os.dup2(nowhere, stream)
        answer = json.dumps(work()).encode() + b"\n"
        with suppress(BrokenPipeError), open(pipe, "wb") as file:
            file.write(answer)
    except Exception as error:
        signal.alarm(_LONGEST_START)
        log.failure("hook", error)
    finally:
        os._exit(0)
