"""The watcher's life: one for each kiln, from taking the lock to letting go."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from reflect import files, locations, wire
from reflect.errors import BusyError, ReflectError
from reflect.index.local import Index
from reflect.kiln.kiln import Kiln
from reflect.retrieval import remote
from reflect.watcher.listener import Listener
from reflect.watcher.requests import Service

_TICK = 0.3
_CLAIM_SECONDS = 30
_Report = Callable[[str], None]


def watch(kiln: Kiln, *, background: bool, ended: Callable[[], bool], report: _Report) -> None:
    """Run until `ended()` or a request to stop. A `background` watcher also ends when it is not needed."""
    # By default a prompt would wait 5 ms for the indexing thread, many times over.
    sys.setswitchinterval(0.0005)
    while not ended():
        with ExitStack() as held:
            if not _claim(kiln, held, background):
                return
            service = _run(kiln, held, background, ended, report)
        if background or service.dismissed:
            return
        kiln = service.settings.kiln  # its cache folder was deleted under it, so it starts over


def _claim(kiln: Kiln, held: ExitStack, background: bool) -> bool:
    """Take the watch lock, replacing a background watcher if this one has the better right."""
    deadline = time.monotonic() + _CLAIM_SECONDS
    while time.monotonic() < deadline:
        with suppress(BusyError):
            held.enter_context(files.locked(kiln.cache_folder / wire.WATCH_LOCK, wait=0.2))
            return True
        if (other := remote.ping(kiln)) is None:
            continue  # it is starting or stopping
        if background and (remote.suits(other, kiln) or not other.get("background")):
            return False
        if not other.get("background"):
            raise BusyError(
                f"Process {other.get('pid')} is already watching {kiln.root}.",
                remedy="End it with `reflect watch --stop`.",
            )
        wire.ask(str(kiln.root), {"op": "stop"}, 1)
    raise remote.suspended()


def _run(
    kiln: Kiln, held: ExitStack, background: bool, ended: Callable[[], bool], report: _Report
) -> Service:
    stopping = threading.Event()
    service = Service(held.enter_context(Index(kiln)), stopping, report, background=background)
    workers: list[threading.Thread] = []
    problems: list[str] = []
    next_look = time.monotonic() + _TICK
    listener = Listener(kiln.root)
    service.indexer.start()
    report(f"Watching {kiln.root}")
    try:
        with closing(listener):
            while not stopping.is_set() and not ended():
                if caller := listener.accept(_TICK):
                    worker = threading.Thread(target=service.serve, args=[caller], daemon=True)
                    worker.start()
                    workers = [*(other for other in workers if other.is_alive()), worker]
                if time.monotonic() >= next_look:  # also while callers keep coming
                    next_look = time.monotonic() + _TICK
                    if not _goes_on(service, listener, background):
                        break
                problems = _report_new(service.indexer.problems, problems, report)
    finally:
        stopping.set()
        service.indexer.finish()
        deadline = time.monotonic() + 5
        for worker in workers:
            worker.join(max(deadline - time.monotonic(), 0))
    return service


def _report_new(problems: list[str], known: list[str], report: _Report) -> list[str]:
    for problem in problems:
        if problem not in known:
            report(problem)
    return problems


def _goes_on(service: Service, listener: Listener, background: bool) -> bool:
    kiln = service.settings.kiln
    if not listener.is_reachable() or not (kiln.cache_folder / wire.WATCH_LOCK).exists():
        return False
    if not service.indexer.is_alive and not service.dismissed:  # a bug, whose traceback has been printed
        raise ReflectError("The watcher's indexing has failed.", remedy="Start it again.")
    if not os.path.isdir(kiln.root / locations.KILN_FOLDER):
        return not background
    idle = time.monotonic() > service.used_at + kiln.settings.watch_idle and not service.indexer.is_busy
    return not (background and idle)
