"""What a hook does with an open kiln: in a child process, so that even a hang keeps the deadline."""

import json
import os
import select
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING

from reflect import log
from reflect.errors import ReflectError
from reflect.hooks.adapters.base import Adapter
from reflect.hooks.event import START, Event

if TYPE_CHECKING:
    from reflect.kiln.kiln import Kiln

_LONGEST_START = 10  # on a loaded machine the child outlives the hook, to start the watcher


def for_prompt(roots: list[str], event: Event, deadline: float) -> str:
    """The notes that keywords find in time, or "". This stands in for a watcher that has not answered."""

    def answer() -> Iterator[str]:
        with _opened(roots[:1], event, deadline) as (kiln,):
            from reflect.retrieval import delivery

            yield delivery.for_prompt(
                kiln,
                event.prompt,
                folder=event.folder,
                session=event.listener,
                agent=event.agent,
                also=roots[1:],
                keywords_only=True,
            )

    return "".join(_in_child(answer, deadline))


def for_start(roots: list[str], adapter: Adapter, event: Event, deadline: float) -> tuple[str, str]:
    """The briefing, and the message for the person. If time runs out, the briefing is what was done first."""
    greets = event.moment == START and not event.is_compacted and adapter.shows_messages
    emptied = event.is_cleared or event.is_compacted or bool(event.subagent) or not adapter.keeps_briefing

    def answer() -> Iterator[str]:
        is_briefed = False
        try:
            with _opened(roots, event, deadline) as kilns:
                from reflect.retrieval.briefing import brief

                where, session = event.folder, event.listener
                briefing = brief(kilns, folder=where, agent=event.agent, session=session, emptied=emptied)
                is_briefed = True
                yield briefing.text
                if greets:
                    from reflect.hooks import greeting

                    yield greeting.greeting(kilns[0])
                    yield greeting.upgrade_notice(adapter)
                    yield greeting.news(kilns, briefing.applying, event.folder)
        except ReflectError as error:
            log.failure("hook", error)
            if not is_briefed:
                yield ""
            if greets:
                yield f"reflect is not working: {error}"

    text, *lines = _in_child(answer, deadline) or [""]
    return text, "\n".join(filter(None, lines))


@contextmanager
def _opened(roots: list[str], event: Event, deadline: float) -> Iterator[list["Kiln"]]:
    from reflect.kiln.kiln import open_kiln
    from reflect.watcher.launch import start_background

    with ExitStack() as ledgers:
        kilns = [open_kiln(root).for_folder(event.folder) for root in roots]
        for kiln in kilns:
            ledgers.enter_context(closing(kiln.ledger))
            if kiln.settings.auto_watch:
                start_background(str(kiln.root))
        # Past the deadline nobody would see the notes, and they must not count as given.
        signal.setitimer(signal.ITIMER_REAL, max(deadline - time.time(), 0.001))
        yield kilns


def _in_child(work: Callable[[], Iterator[str]], deadline: float) -> list[str]:
    """The texts that `work` has given by the deadline."""
    reading, writing = os.pipe()
    if os.fork() == 0:
        _serve(work, writing, deadline)
    os.close(writing)
    received = b""
    while select.select([reading], [], [], max(deadline - time.time(), 0))[0]:
        if not (part := os.read(reading, 1 << 16)):
            break
        received += part
    if time.time() >= deadline:
        log.note("hook", "Had not finished at its deadline, and gave what it had.")
    return [json.loads(line) for line in received.split(b"\n")[:-1]]


def _serve(work: Callable[[], Iterator[str]], pipe: int, deadline: float) -> None:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, max(deadline - time.time(), _LONGEST_START))
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in {0, 1, 2} - {pipe}:  # the agent waits until these are closed
            os.dup2(nowhere, stream)
        with suppress(BrokenPipeError), open(pipe, "wb") as file:
            for text in work():
                file.write(json.dumps(text).encode() + b"\n")
                file.flush()
    except Exception as error:
        signal.alarm(_LONGEST_START)
        log.failure("hook", error)
    finally:
        os._exit(0)
