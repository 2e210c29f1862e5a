"""Keeping the watcher's index up to date and warm."""

import gc
import os
import threading
import time
from collections.abc import Callable

from reflect.errors import StoreError
from reflect.index.database import DamagedIndexError
from reflect.index.local import Index, store_notice
from reflect.index.progress import Progress
from reflect.kiln.notes import Note
from reflect.retrieval.block import render
from reflect.retrieval.feedback import marks_on
from reflect.retrieval.recall import applying
from reflect.text import counted
from reflect.watcher.live_settings import LiveSettings
from reflect.watcher.repeater import Repeater, SetAsideError
from reflect.watcher.scanner import Scanner

_RETRY_SECONDS = 30
_FRESH_SECONDS = 0.4  # how long after a change a prompt may pause for it


class Indexer:
    def __init__(
        self, index: Index, settings: LiveSettings, stopping: threading.Event, report: Callable[[str], None]
    ) -> None:
        self.store_problem: str | None = None
        self._index, self._settings, self._report = index, settings, report
        self._scanner = Scanner(index, settings, stopping, self._scanned)
        self._embedder = Repeater(index, self._embed_and_store, stopping)
        self._threads = (self._scanner.thread, self._embedder)
        self._news = True  # notes or settings have changed since the backlog was last listed
        self._embedding = False
        self._embedded_state = ""
        self._store_retry_at = 0.0

    @property
    def is_alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    @property
    def is_warm(self) -> bool:
        return self._embedder.tried.is_set()

    @property
    def is_busy(self) -> bool:
        behind = self._scanner.is_behind or self._news or self._embedding
        return behind and not any(thread.problem for thread in self._threads)

    @property
    def problems(self) -> list[str]:
        known = [
            *(thread.problem for thread in self._threads),
            self._index.embeddings.problem,
            self.store_problem,
        ]
        return list(dict.fromkeys(filter(None, known)))

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def finish(self) -> None:
        for thread in self._threads:
            thread.wake()
        for thread in self._threads:
            thread.join(10)  # a download cannot be interrupted
        self._scanner.events.close()

    def disturb(self) -> None:
        """The settings have changed, or the index was damaged."""
        self._embedded_state, self._store_retry_at, self._news = "", 0, True
        self._scanner.disturb()

    def catch_up(self, _: Progress) -> list[str]:
        """Take in what a query must see, which is too little to report progress on. Returns notices."""
        self._scanner.catch_up()
        if self._index.state() != self._embedded_state:
            self._index.embed(only_a_few=True)
        return [store_notice(self.store_problem)] if self.store_problem else []

    def pause_for_fresh_change(self, seconds: float) -> None:
        """A note saved a moment ago is worth a moment's wait. Longer work is never waited for."""
        if not self.is_busy and not self._index.is_settled():
            self._scanner.disturb()
        end = min(time.monotonic() + seconds, self._scanner.disturbed_at + _FRESH_SECONDS)
        while time.monotonic() < end and self.is_busy:
            time.sleep(0.005)

    def _scanned(self, changed: int) -> None:
        if changed:
            self._report(f"Took in changes to {counted(changed, 'note')}.")
        self._news |= changed > 0
        self._embedder.wake()

    def _embed_and_store(self) -> None:
        scanned = self._scanner.thread.tried.is_set()
        self._embed()
        if not scanned:  # against half a catalog, the store would lose what it holds
            self._embedder.wake()
            raise SetAsideError
        self._refresh_store()
        if not self.is_warm:
            self._warm_up()
        self._index.save_queries()
        self._index.read_common_terms(self._between_batches)

    def _embed(self) -> None:
        index = self._index
        self._embedding, self._news = self._news, False
        try:
            if index.embeddings.load() and (state := index.state()) != self._embedded_state:
                self._embedding = True
                self._settings.refresh()  # before any text can go to a server
                owner = index.own()
                index.embed(self._between_batches, only_a_few=not owner)
                self._embedded_state = state if owner and not index.embeddings.problem else ""
        finally:
            self._embedding = False

    def _refresh_store(self) -> None:
        if time.monotonic() < self._store_retry_at or not self._index.own():
            return
        try:
            self._index.store(self._between_batches, opened=True)
            self.store_problem = None
        except DamagedIndexError:
            raise
        except StoreError as error:
            self.store_problem, self._store_retry_at = str(error), time.monotonic() + _RETRY_SECONDS

    def _warm_up(self) -> None:
        """Pay for imports, patterns, caches and opening the ledger before the first prompt."""
        sample, place = "Run the tests before a commit.", self._settings.place(os.sep)
        with self._index.corpus(patient=False) as corpus:
            applying(corpus, place, sample)
        render([Note("sample.md", "Run the tests", sample, "")], place.kiln.settings.recall_chars)
        marks_on(place.kiln, "")
        gc.freeze()  # a full collection over the store's modules would take as long as ten prompts

    def _between_batches(self, done: int, total: int) -> None:
        """A note that was just saved goes ahead of the backlog."""
        self._embedder.unless_stopping(done, total)
        self._settings.refresh()
        if self._news and done < total:
            self._embedder.wake()
            raise SetAsideError
