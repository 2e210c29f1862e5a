"""The watcher's thread that keeps the index up to date and warm."""

import gc
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from reflect import wire
from reflect.errors import ReflectError, StoreError
from reflect.index.corpus import Filter
from reflect.index.database import DamagedIndexError
from reflect.index.local import Index
from reflect.kiln.notes import Note
from reflect.recall.block import render
from reflect.recall.relevance import applicable
from reflect.serve.events import Events
from reflect.serve.settings import LiveSettings
from reflect.text import counted

_TICK = 0.7
_DEBOUNCE = 0.04  # an editor's save is several events
_RESCAN_SECONDS = 30  # network drives raise no events
_RETRY_SECONDS = 30
_FRESH_SECONDS = 0.4  # how long after a change a prompt may pause for it
_QUICK_TO_WALK = 2000  # notes


class _InterruptedError(ReflectError):
    """Something more urgent came up between two batches."""


class Indexer(threading.Thread):
    def __init__(
        self, index: Index, settings: LiveSettings, stopping: threading.Event, report: Callable[[str], None]
    ) -> None:
        super().__init__(daemon=True)
        self.warm = threading.Event()  # the first pass is over
        self.quiet = threading.Event()  # every change that was heard of has been scanned and embedded
        self.problem: str | None = None
        self.store_problem: str | None = None
        self._index, self._settings, self._stopping, self._report = index, settings, stopping, report
        self._events = Events(index.kiln.root, self.disturb)
        self._wake, self._due = threading.Event(), threading.Event()
        self._scanning = threading.Lock()
        self._folders: dict[str, int] | None = None  # for a large kiln, each folder's time at the last scan
        self._embedded_state = ""
        self._disturbed_at = self._scanned_at = self._store_retry_at = 0.0
        self._reported: set[str] = set()

    def disturb(self) -> None:
        """The notes or the settings may have changed."""
        if self.quiet.is_set():
            self._disturbed_at = time.monotonic()
        self._due.set()
        self.quiet.clear()
        self._wake.set()

    def reconfigured(self) -> None:
        self._embedded_state, self._store_retry_at = "", 0
        self.disturb()

    def catch_up(self) -> None:
        """For a query, which must see a change even if its event is still on the way."""
        self._scan(regardless=self._may_have_changed())
        if self._index.state() != self._embedded_state:
            self._index.embed(only_a_few=True)
            self._wake.set()

    def pause_for_fresh_change(self, seconds: float) -> None:
        """A note saved a moment ago is worth a moment's wait. Longer work is never waited for."""
        if self.quiet.is_set() and not self._index.is_settled():
            self.disturb()
        self.quiet.wait(max(min(seconds, self._disturbed_at + _FRESH_SECONDS - time.monotonic()), 0))

    def finish(self) -> None:
        self._wake.set()
        self.join(10)  # it may be in a download, which cannot be interrupted

    def run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._attempt()
                if self._wake.wait(_TICK):
                    time.sleep(_DEBOUNCE)
                    self._wake.clear()
        finally:
            self._events.close()

    def _attempt(self) -> None:
        try:
            self._events.maintain()
            self._index.repairing(self._pass)
            self.problem = None
        except _InterruptedError:
            return
        except ReflectError as error:
            self.problem = str(error)
            self._due.set()
        problems = {self.problem, self.store_problem, self._index.embeddings.problem}
        for line in filter(None, problems - self._reported):
            self._report(line)
        self._reported = set(filter(None, problems))
        self.warm.set()

    def _pass(self) -> None:
        index = self._index
        if not os.path.exists(index.kiln.cache_folder / wire.WATCH_LOCK):
            raise _InterruptedError  # the cache is being deleted, which ends this watcher
        self._settings.refresh()
        overdue = time.monotonic() > self._scanned_at + _RESCAN_SECONDS
        self._scan(regardless=overdue or not self._events.are_reliable)
        self._settings.refresh()  # before any text can go to a server
        owner = index.own()
        if index.embeddings.load() and (state := index.state()) != self._embedded_state:
            index.embed(self._between_batches, only_a_few=not owner)
            self._embedded_state = state if owner and not index.embeddings.problem else ""
        self.quiet.set()
        if self._due.is_set():
            self.quiet.clear()
        self._refresh_store()
        if not self.warm.is_set():
            self._warm_up()
        index.save_queries()

    def _scan(self, *, regardless: bool) -> None:
        with self._scanning:
            if not (regardless or self._due.is_set() or not self._index.is_settled()):
                return
            self._due.clear()
            folders = None if self._folders is None else self._folder_times()
            try:
                changes = self._index.scan(progress=self._unless_stopping)
            except BaseException:
                self._due.set()
                raise
            self._folders = (folders or {}) if changes.notes > _QUICK_TO_WALK else None
            self._scanned_at = time.monotonic()
        if number := changes.added + changes.changed + changes.removed:
            self._report(f"Took in changes to {counted(number, 'note')}.")

    def _may_have_changed(self) -> bool:
        """A new, renamed or deleted note changes its folder's time, and an edit's event comes at once."""
        return not self._folders or not self._events.are_reliable or self._folder_times() != self._folders

    def _folder_times(self) -> dict[str, int]:
        times = {}
        for folder in self._index.folders():
            with suppress(OSError):
                times[folder] = os.stat(self._index.kiln.root / folder).st_mtime_ns
        return times

    def _refresh_store(self) -> None:
        if time.monotonic() < self._store_retry_at:
            return
        try:
            self._index.store(self._between_batches, opened=True)
            self.store_problem = None
        except DamagedIndexError:
            raise
        except StoreError as error:
            self.store_problem, self._store_retry_at = str(error), time.monotonic() + _RETRY_SECONDS

    def _warm_up(self) -> None:
        """Pay for imports, patterns and caches before the first prompt."""
        sample = Note("sample.md", "Run the tests", "Run the tests before a commit.", "")
        with self._index.corpus(patient=False) as corpus:
            applicable(corpus, sample.body, Filter(shared_only=True, scoped=True))
        render([sample], self._index.kiln.settings.recall_chars)
        gc.freeze()  # a full collection over the store's modules would take as long as ten prompts

    def _between_batches(self, done: int, total: int) -> None:
        self._unless_stopping(done, total)
        self._settings.refresh()
        if self._due.is_set() and done < total:
            raise _InterruptedError

    def _unless_stopping(self, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _InterruptedError("The watcher is stopping. Try again.")
