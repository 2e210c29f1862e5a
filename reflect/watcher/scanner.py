"""Keeping the watcher's catalog current. It has its own thread, so that no embedder can hold keywords up."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from reflect.index.local import Index
from reflect.watcher.file_events import Events
from reflect.watcher.live_settings import LiveSettings
from reflect.watcher.repeater import Repeater

_RESCAN_SECONDS = 30  # network drives raise no events
_QUICK_TO_WALK = 1000  # notes


class Scanner:
    def __init__(
        self, index: Index, settings: LiveSettings, stopping: threading.Event, scanned: Callable[[int], None]
    ) -> None:
        """`scanned` is told after each scan how many notes changed."""
        self.thread = Repeater(index, self._work, stopping)
        self.events = Events(index.kiln.root, self.disturb)
        self.disturbed_at = 0.0  # when the latest change after a quiet spell was heard of
        self._index, self._settings, self._scanned = index, settings, scanned
        self._due = True
        self._scanning = threading.Lock()
        self._folders: dict[str, int] | None = None  # in a large kiln, each folder's time at the last scan
        self._scanned_at = 0.0

    @property
    def is_behind(self) -> bool:
        return self._due or self._scanning.locked()

    def disturb(self) -> None:
        if not self.is_behind:
            self.disturbed_at = time.monotonic()
        self._due = True
        self.thread.wake()

    def catch_up(self) -> None:
        """For a query, which must see a change even if its event is still on the way."""
        # A new, renamed or deleted note changes its folder's time, and an edit's event comes at once.
        same = self._folders and self.events.are_reliable and self._folder_times() == self._folders
        self._scan(regardless=not same)

    def _work(self) -> None:
        self.events.maintain()
        self._settings.refresh()
        overdue = time.monotonic() > self._scanned_at + _RESCAN_SECONDS
        if self._due or overdue or not self.events.are_reliable or not self._index.is_settled():
            self._scan(regardless=True)

    def _scan(self, *, regardless: bool) -> None:
        with self._scanning:
            if not (regardless or self._due or not self._index.is_settled()):
                return
            self._due = False
            folders = {} if self._folders is None else self._folder_times()
            try:
                changes = self._index.scan(progress=self.thread.unless_stopping)
            except BaseException:
                self._due = True
                raise
            self._folders = folders if changes.notes > _QUICK_TO_WALK else None
            self._scanned_at = time.monotonic()
            self._scanned(changes.added + changes.changed + changes.removed)

    def _folder_times(self) -> dict[str, int]:
        times = {}
        for folder in self._index.folders():
            with suppress(OSError):
                times[folder] = os.stat(os.path.join(self._index.kiln.root, folder)).st_mtime_ns
        return times
