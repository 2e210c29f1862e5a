"""Hearing that the kiln may have changed. An event only raises a flag; a scan finds out what happened."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from reflect import locations
from reflect.kiln.notes import MARKDOWN, is_excluded

# Not opening or closing, which our own reading would trigger.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirAttribEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Events(events.FileSystemEventHandler):
    def __init__(self, root: Path, changed: Callable[[], None]) -> None:
        self._root, self._changed = str(root), changed
        self._observer: BaseObserver | None = None
        self._observed: tuple[int, ...] | None = None
        self._complaints = _Complaints()
        logging.getLogger("watchdog").addHandler(self._complaints)

    @property
    def are_reliable(self) -> bool:
        """False when the system has run out of watches, so that the kiln must be polled."""
        return self._observer is not None and not self._complaints.heard

    def maintain(self) -> None:
        """Start observing, and again whenever the root was replaced or remounted, which silences events."""
        identity = self._identity()
        died = self._observer and not all(thread.is_alive() for thread in self._observer.emitters)
        if identity == self._observed and not died:
            return
        self._stop_observing()
        self._observed, self._complaints.heard = identity, False
        if identity:
            self._observer = Observer()
            try:
                self._observer.schedule(self, self._root, recursive=True, event_filter=_KINDS)
                self._observer.start()
            except OSError:
                self._stop_observing()
        self._changed()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        if isinstance(event, events.EventsLostEvent) or any(
            self._matters(path, event.is_directory) for path in paths
        ):
            self._changed()

    def close(self) -> None:
        self._stop_observing()
        logging.getLogger("watchdog").removeHandler(self._complaints)

    def _matters(self, path: str, is_folder: bool) -> bool:
        names = path.removeprefix(self._root).split(os.sep)
        return not any(map(is_excluded, names)) and (is_folder or path.lower().endswith(MARKDOWN))

    def _identity(self) -> tuple[int, ...] | None:
        try:
            root, own = os.stat(self._root), os.stat(os.path.join(self._root, locations.KILN_FOLDER))
        except OSError:
            return None
        return root.st_dev, root.st_ino, own.st_ino

    def _stop_observing(self) -> None:
        observer, self._observer = self._observer, None
        if observer:
            observer.stop()


class _Complaints(logging.Handler):
    """Once it is running, watchdog only logs that it could not watch a new folder."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.heard = False

    def emit(self, record: logging.LogRecord) -> None:
        self.heard = True
