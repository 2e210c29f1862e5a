"""Keeping the watcher's index up to date and warm."""

import gc
import threading
import time
from collections.abc import Callable

from reflect.errors import StoreError
from reflect.index.corpus import Filter
from reflect.index.database import DamagedIndexError
from reflect.index.local import Index
from reflect.kiln.notes import Note
from reflect.recall.block import render
from reflect.recall.relevance import applicable
from reflect.serve.chore import Chore, SetAsideError
from reflect.serve.scanner import Scanner
from reflect.serve.settings import LiveSettings
from reflect.text import counted

_RETRY_SECONDS = 30
_FRESH_SECONDS = 0.4  # how long after a change a prompt may pause for it


class Indexer:
    def __init__(
        self, index: Index, settings: LiveSettings, stopping: threading.Event, report: Callable[[str], None]
    ) -> None:
        self.store_problem: str | None = None
        self._index, self._settings, self._report = index, settings, report
        self._scanner = Scanner(index, settings, stopping, self._scanned)
        self._embedder = Chore(index, self._embed_and_store, stopping)
        self._chores = (self._scanner.chore, self._embedder)
        self._news = True  # notes or settings have changed since the backlog was last listed
        self._embedding = False
        self._embedded_state = ""
        self._store_retry_at = 0.0

    @property
    def is_alive(self) -> bool:
        return all(chore.is_alive() for chore in self._chores)

    @property
    def is_warm(self) -> bool:
        return self._embedder.tried.is_set()

    @property
    def is_busy(self) -> bool:
        behind = self._scanner.is_behind or self._news or self._embedding
        return behind and not any(chore.problem for chore in self._chores)

    @property
    def problems(self) -> list[str]:
        known = [
            *(chore.problem for chore in self._chores),
            self._index.embeddings.problem,
            self.store_problem,
        ]
        return list(dict.fromkeys(filter(None, known)))

    def start(self) -> None:
        for chore in self._chores:
            chore.start()

    def finish(self) -> None:
        for chore in self._chores:
            chore.wake()
        for chore in self._chores:
            chore.join(10)  # a download cannot be interrupted
        self._scanner.events.close()

    def disturb(self) -> None:
        """The settings have changed, or the index was damaged."""
        self._embedded_state, self._store_retry_at, self._news = "", 0, True
        self._scanner.disturb()

    def catch_up(self) -> None:
        self._scanner.catch_up()
        if self._index.state() != self._embedded_state:
            self._index.embed(only_a_few=True)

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
        scanned = self._scanner.chore.tried.is_set()
        self._embed()
        if not scanned:  # against half a catalog, the store would lose what it holds
            self._embedder.wake()
            raise SetAsideError
        self._refresh_store()
        if not self.is_warm:
            self._warm_up()
        self._index.save_queries()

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
        """Pay for imports, patterns and caches before the first prompt."""
        sample = Note("sample.md", "Run the tests", "Run the tests before a commit.", "")
        with self._index.corpus(patient=False) as corpus:
            applicable(corpus, sample.body, Filter.for_agent(None))
        render([sample], self._index.kiln.settings.recall_chars)
        gc.freeze()  # a full collection over the store's modules would take as long as ten prompts

    def _between_batches(self, done: int, total: int) -> None:
        """A note that was just saved goes ahead of the backlog."""
        self._embedder.unless_stopping(done, total)
        self._settings.refresh()
        if self._news and done < total:
            self._embedder.wake()
            raise SetAsideError
