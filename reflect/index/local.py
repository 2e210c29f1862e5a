"""An index that is open in this process. The watcher shares one between its threads."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar

from reflect import files
from reflect.config import Settings
from reflect.errors import BusyError, StoreError, WriteError
from reflect.index import catalog, scan, stores
from reflect.index.corpus import Corpus
from reflect.index.database import DamagedIndexError, Database, remove_other_layouts
from reflect.index.embeddings import Embeddings
from reflect.index.fingerprint import model_key
from reflect.index.progress import Progress, silent
from reflect.index.reader import Memo, Reader
from reflect.index.scan import Changes
from reflect.index.stores.sync import StoreSync
from reflect.kiln.kiln import Kiln
from reflect.text import counted

_Result = TypeVar("_Result")
_FEW_PASSAGES = 48  # as many as a query embeds when somebody else is working through the backlog
_WORTH_OPENING = 50_000  # below this, scanning the cached vectors is quicker than importing a store


class Index:
    """Without `own`, everything works except the vector store: queries scan the cached vectors instead."""

    def __init__(self, kiln: Kiln, *, wait: float = 60) -> None:
        self.kiln = kiln
        self.embeddings = Embeddings(kiln)
        self._wait = wait
        self._store: StoreSync | None = None
        self._memo = Memo()
        self._idle: list[Database] = []
        self._era = object()  # replaced whenever the index's files are
        self._scanning = threading.Lock()
        self._held = ExitStack()

    def __enter__(self) -> "Index":
        return self

    def __exit__(self, *_: object) -> None:
        with self._held:
            with suppress(StoreError, WriteError, BusyError):
                if any(db.is_current() for db in self._idle):  # a deleted cache stays deleted
                    self.save_queries()
            while self._idle:
                self._idle.pop().close()

    def own(self, wait: float = 0) -> bool:
        """Take the lock that makes this the store's one owner, until the index is closed."""
        if self._store is None:
            with suppress(BusyError):
                self._held.enter_context(files.locked(self.kiln.cache_folder / "index.lock", wait=wait))
                self._store = StoreSync(self.kiln, self.embeddings.model)
                self._held.callback(self._store.close)
                remove_other_layouts(self.kiln.cache_folder)
        return self._store is not None

    def configure(self, kiln: Kiln) -> None:
        """Carry on with other settings."""
        changed = _embedder_key(kiln) != (self.embeddings.model, self.kiln.settings.embedder_key_env)
        self.kiln, self._memo = kiln, Memo()
        if changed:
            self.embeddings = Embeddings(kiln)
        self.embeddings.kiln = kiln

    def repairing(self, work: Callable[[], _Result]) -> _Result:
        """Do `work`. If the index turns out to be damaged, start a new one and do it again."""
        for _ in range(2):
            era = self._era
            try:
                result = work()
            except DamagedIndexError as damage:
                self.discard(damage)
            else:
                if self._era is era:  # else part of it may have seen an empty catalog
                    return result
        return work()

    def discard(self, damage: DamagedIndexError) -> None:
        """Delete the damaged files. Work that overlaps any part of this is done again by `repairing`."""
        with self._replacing():
            damage.discard()

    def scan(self, *, again: bool = False, seconds: float = math.inf, progress: Progress = silent) -> Changes:
        """Catch the catalog up, so that keywords answer. `again` also checks it and drops the store."""
        with self._scanning, self._database() as db:
            if again:
                db.check()
                _expire_store(db)
            return scan.scan(db, self.kiln, again=again, seconds=seconds, progress=progress)

    def embed(self, progress: Progress = silent, *, only_a_few: bool = False) -> int:
        """Embed the passages that lack a vector, and return how many that was."""
        with self._database() as db:
            backlog = self.embeddings.backlog(db)
            if only_a_few and len(backlog) > _FEW_PASSAGES:
                return 0
            # The settings are asked again for each batch, since a note may have been hidden meanwhile.
            embedded = self.embeddings.embed_passages(db, backlog, self._resharing(db, progress))
            if self._store:
                self.embeddings.prune(db)
            return embedded

    def store(self, progress: Progress = silent, *, opened: bool = False) -> None:
        """Catch the vector store up, if it is ours. `opened` leaves it ready for queries."""
        if self._store:
            with self._database() as db:
                self._store.refresh(db, self.kiln, self.embeddings.model, opened=opened, progress=progress)

    def catch_up(self, progress: Progress = silent) -> list[str]:
        """Everything that comes before a one-off query. Returns notices."""
        self.scan(progress=progress)
        self.embed(progress, only_a_few=not self.own())
        try:
            with self._database() as db:
                large = db.value("SELECT count(*) FROM stored") > _WORTH_OPENING
            self.store(progress, opened=large)
        except DamagedIndexError:
            raise
        except StoreError as error:
            return [store_notice(error)]
        return []

    def purge(self) -> None:
        """Leave nothing of a deleted note in the catalog, the vector cache or the store."""
        self.scan()
        with self._database() as db:
            self.embeddings.purge(db)
            if not stores.is_remote(self.kiln.settings):
                _expire_store(db)
            db.erase_deleted()
        if self._store and stores.is_remote(self.kiln.settings):
            self.store()
        elif self._store:
            self._store.discard()

    @contextmanager
    def corpus(self, settings: Settings | None = None, *, patient: bool = True) -> Iterator[Corpus]:
        """What is indexed now, shared as `settings` say. Unless `patient`, it waits for no embedder."""
        settings = settings or self.kiln.settings
        with self._database(settings) as db, db.reading():
            with_vectors = patient or self.embeddings.answers_at_once
            yield Reader(db, settings, self.embeddings, self._store, self._memo_for(db), with_vectors)

    def read_common_terms(self, progress: Progress) -> None:
        """Spare later queries the terms that take longest to read. `progress` may raise to put it off."""
        with self._database() as db, db.reading():
            self._memo_for(db).keywords.read_common_terms(db, progress)

    def save_queries(self) -> None:
        if self.embeddings.has_unsaved:
            with self._database() as db:
                self.embeddings.save(db)

    def state(self) -> str:
        """Changes whenever the catalog or the vector cache does, whoever changed it."""
        with self._database() as db:
            return db.state()

    def is_settled(self) -> bool:
        """False for a catalog that is new or half filled."""
        with self._database() as db:
            return bool(db.get("settled"))

    def folders(self) -> set[str]:
        """Every folder that has a note somewhere below it, and `notes_dir`."""
        with self._database() as db:
            memo = self._memo_for(db)
            if memo.folders is None:
                memo.folders = catalog.folders(db)
            return memo.folders | {self.kiln.settings.notes_dir}

    def problems(self) -> list[str]:
        with self._database() as db:
            return catalog.problems(db)

    def waiting_notes(self) -> set[str]:
        """The notes that only keywords can find so far."""
        with self._database() as db:
            return self.embeddings.waiting_notes(db)

    def compare(self) -> tuple[int, set[str], list[str]]:
        with self._database() as db:
            return scan.compare(db, self.kiln.root)

    def notices(self) -> list[str]:
        """Why vectors cannot answer in full, if they cannot."""
        if self.embeddings.problem:
            return [f"{self.embeddings.problem} Until then, notes are found by keywords only."]
        with self._database() as db:
            memo = self._memo_for(db)
            if memo.waiting is None:
                memo.waiting = len(self.embeddings.waiting_notes(db))
        if memo.waiting:
            return [f"Still indexing: only keywords can find {counted(memo.waiting, 'note')} so far."]
        return []

    @contextmanager
    def _replacing(self) -> Iterator[None]:
        """The replacement is an era of its own, so neither earlier work nor work begun in it counts."""
        self._era = object()
        yield
        self._era = object()

    def _memo_for(self, db: Database) -> Memo:
        memo = self._memo
        if memo.state != (state := db.state()):
            memo = self._memo = memo.succeeded_by(state, db.get("state"))
        return memo

    def _resharing(self, db: Database, progress: Progress) -> Progress:
        def report(done: int, total: int) -> None:
            progress(done, total)
            db.share(self.kiln.settings)

        return report

    @contextmanager
    def _database(self, settings: Settings | None = None) -> Iterator[Database]:
        db = self._idle_database() or Database(self.kiln.cache_folder, self.kiln.settings, wait=self._wait)
        db.share(settings or self.kiln.settings)
        try:
            yield db
        except BaseException:
            db.close()
            raise
        self._idle.append(db)

    def _idle_database(self) -> Database | None:
        with suppress(IndexError):
            while not (db := self._idle.pop()).is_current():
                with self._replacing():
                    db.close()
            return db
        return None


def store_notice(problem: object) -> str:
    return f"{problem} The vectors cached on this machine were searched instead."


def _embedder_key(kiln: Kiln) -> tuple[str, str | None]:
    return model_key(kiln), kiln.settings.embedder_key_env


def _expire_store(db: Database) -> None:
    with db.writing():
        db.put("store", "")
        db.put("mirrored", "")
