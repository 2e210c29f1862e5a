"""Keeping the vector store equal to the catalog. Only the holder of the index's lock has a `StoreSync`."""

import os
import shutil
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from reflect import files
from reflect.errors import ReflectError, StoreError
from reflect.index import catalog, stores
from reflect.index.database import Database, sharing_key
from reflect.index.embeddings import matrix
from reflect.index.fingerprint import store_key
from reflect.index.progress import Progress
from reflect.index.stores import checksum
from reflect.kiln.kiln import Kiln

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors

_BATCH, _SERVER_BATCH = 500, 300  # Chroma Cloud takes no more in one write
# Chroma never reclaims a deleted vector, and many of them can hide live ones. Past this, we start afresh.
_DELETED_FLOOR, _DELETED_SHARE = 64, 0.25
_TRACE = "(n.kind = 'reasoning')"


class StoreSync:
    def __init__(self, kiln: Kiln, model: str) -> None:
        self._kiln, self._model = kiln, model
        self._store: stores.Store | None = None
        self._generation = ""  # of the open store: a digest of its settings, then a random part
        self._collections: dict[bool, str] = {}  # by whether it holds traces; only those with vectors
        self._state: str | None = None  # the state of the index that the open store matches
        self._files = b""  # its files' listing after our last write
        self._guard = threading.Lock()

    def refresh(self, db: Database, kiln: Kiln, model: str, *, opened: bool, progress: Progress) -> None:
        """Bring the store up to date. Unless it is to be left `opened`, a current one is not touched."""
        with self._guard:
            if _digest(kiln, model) != _digest(self._kiln, self._model) or self._is_superseded(db):
                self._abandon()
            self._kiln, self._model = kiln, model
            if self._is_current(db, opened):
                return
            self._state = None
            try:
                self._update(db, progress)
            except StoreError:
                self._abandon()
                if not self._is_embedded:
                    raise
                self._update(db, progress)  # its seal is broken now, so this starts afresh

    def nearest(
        self, state: str, vector: "Vectors", kinds: Collection[str], limit: int
    ) -> dict[str, float] | None:
        """Passage hash to cosine. None if the store is closed, busy, behind or failing."""
        if self._state != state or not self._guard.acquire(timeout=0.005):
            return None
        try:
            if self._state != state or self._store is None:
                return None
            wanted = {kind == "reasoning" for kind in kinds} or {False, True}
            found: dict[str, float] = {}
            with stores.explained(self._kiln.settings, self._folder(self._generation)):
                for trace in wanted & self._collections.keys():
                    found |= self._store.nearest(self._collections[trace], vector, limit)
            return {key: found[key] for key in sorted(found, key=lambda key: -found[key])[:limit]}
        except StoreError:
            self._abandon()
            return None
        finally:
            self._guard.release()

    def discard(self) -> None:
        """Delete an embedded store's files. The next `refresh` fills a new one from the vector cache."""
        with self._guard:
            self._discard()

    def close(self) -> None:
        with self._guard:
            whole = self._state is not None and self._is_embedded and self._is_intact()
            if self._abandon() and whole:
                with suppress(ReflectError, OSError):  # the price is a rebuild
                    checksum.seal(self._folder(self._generation))

    @property
    def _is_embedded(self) -> bool:
        return self._kiln.settings.store != "memory" and not stores.is_remote(self._kiln.settings)

    def _folder(self, generation: str) -> Path:
        return self._kiln.cache_folder / f"{self._kiln.settings.store}-store-{generation}"

    def _is_superseded(self, db: Database) -> bool:
        return db.get("store") != self._generation or not self._is_intact()

    def _is_intact(self) -> bool:
        """Whether nothing else has touched the open store's files."""
        if not self._is_embedded:
            return True
        return self._folder(self._generation).is_dir() and (
            self._state is None or self._files == self._listing()
        )

    def _listing(self) -> bytes:
        with suppress(OSError):
            if self._is_embedded and self._kiln.settings.store == "chroma":  # Milvus writes in the background
                return checksum.listing(self._folder(self._generation))
        return b""

    def _goal(self, state: str) -> str:
        sharing = sharing_key(self._kiln.settings) if stores.is_remote(self._kiln.settings) else ""
        return files.content_hash(repr((state, sharing, _digest(self._kiln, self._model))))

    def _is_current(self, db: Database, opened: bool) -> bool:
        if db.get("mirrored") != self._goal(db.state()):
            return False
        if self._store:
            return self._state is not None
        if self._is_embedded and not db.value("SELECT 1 FROM stored LIMIT 1"):
            return True
        return not opened and self._is_embedded and checksum.holds(self._folder(db.get("store")))

    def _update(self, db: Database, progress: Progress) -> None:
        state = db.state()
        wanted = self._wanted(db)
        if not wanted and not stores.is_remote(self._kiln.settings):
            self._discard()
            self._begin_generation(db)
        else:
            with stores.explained(self._kiln.settings, self._kiln.cache_folder):
                store = self._resume(db, wanted) or self._restart(db)
                self._push(db, store, wanted, progress)
        db.put("mirrored", self._goal(state))
        self._collections = {trace: self._name(trace) for trace in {trace for trace, _ in wanted}}
        self._files, self._state = self._listing(), state

    def _wanted(self, db: Database) -> set[tuple[bool, str]]:
        rows = db.execute(
            f"""SELECT {_TRACE}, p.hash FROM notes n CROSS JOIN passages p ON p.note = n.id
                CROSS JOIN passage_vectors v ON v.model = ? AND v.hash = p.hash
                WHERE {catalog.SHARED if stores.is_remote(self._kiln.settings) else 1}""",
            self._model,
        )
        return {(bool(trace), digest) for trace, digest in rows}

    def _resume(self, db: Database, wanted: set[tuple[bool, str]]) -> stores.Store | None:
        """The store as it was left, if it can be trusted and is worth keeping."""
        generation, held = str(db.get("store")), _held(db)
        deleted = (db.get("deleted") or 0) + len(held - wanted)
        worn = self._is_embedded and deleted > max(_DELETED_FLOOR, _DELETED_SHARE * len(wanted))
        if worn or not generation.startswith(_digest(self._kiln, self._model)):
            return None
        if self._store:
            return self._store
        if self._is_embedded and not checksum.holds(self._folder(generation)):
            return None
        store = self._open(generation)
        counts = {trace: sum(kind == trace for kind, _ in held) for trace in (False, True)}
        return store if all(store.count(self._name(trace)) == counts[trace] for trace in counts) else None

    def _restart(self, db: Database) -> stores.Store:
        self._discard()
        store = self._open(self._begin_generation(db))
        if stores.is_remote(self._kiln.settings):
            store.drop(self._name(False))
            store.drop(self._name(True))
        return store

    def _begin_generation(self, db: Database) -> str:
        generation = _digest(self._kiln, self._model) + os.urandom(4).hex()
        with db.writing():
            db.execute("DELETE FROM stored")
            db.put("store", generation)
            db.put("deleted", 0)
            db.put("mirrored", "")
        return generation

    def _open(self, generation: str) -> stores.Store:
        if self._is_embedded:
            checksum.break_seal(files.private_folder(self._folder(generation)))
        self._store, self._generation = (
            stores.open_store(self._kiln.settings, self._folder(generation)),
            generation,
        )
        return self._store

    def _push(
        self, db: Database, store: stores.Store, wanted: set[tuple[bool, str]], progress: Progress
    ) -> None:
        held, size = _held(db), _SERVER_BATCH if self._kiln.settings.store_url else _BATCH
        for trace, batch in _batches(held - wanted, size):
            store.delete(self._name(trace), batch)
            with db.writing():
                db.put("deleted", (db.get("deleted") or 0) + len(batch))
                for digest in batch:
                    db.execute("DELETE FROM stored WHERE trace = ? AND hash = ?", trace, digest)
        done, total = 0, len(wanted - held)
        for trace, batch in _batches(wanted - held, size):
            cached = f"SELECT hash, vector FROM passage_vectors WHERE model = ? AND hash IN ({_marks(batch)})"
            rows: dict[str, bytes] = dict(db.execute(cached, self._model, *batch))
            if rows:
                store.upsert(self._name(trace), list(rows), matrix(db, list(rows.values())))
            with db.writing():
                for digest in rows:
                    db.execute("INSERT OR IGNORE INTO stored VALUES (?, ?)", trace, digest)
            progress(done := done + len(batch), total)

    def _name(self, trace: bool) -> str:
        settings = self._kiln.settings
        name = settings.trace_collection if trace else settings.collection
        if trace and name == settings.collection:
            name += "_traces"
        return f"{name}_{_own_suffix(self._kiln)}" if stores.is_remote(settings) else name

    def _abandon(self) -> bool:
        """Close the store without sealing it. Returns whether one was open and closed well."""
        store, self._store, self._state = self._store, None, None
        with suppress(StoreError), stores.explained(self._kiln.settings, self._kiln.cache_folder):
            if store:
                store.close()
                return True
        return False

    def _discard(self) -> None:
        self._abandon()
        for folder in self._kiln.cache_folder.glob("*-store-*"):
            shutil.rmtree(folder, ignore_errors=True)


def _digest(kiln: Kiln, model: str) -> str:
    return files.content_hash(repr((store_key(kiln), model)))[:8]


def _own_suffix(kiln: Kiln) -> str:
    """Sets this kiln's collections on this machine apart from all others on a server."""
    path = files.private_folder(kiln.data_folder) / "store-id"
    if not path.exists():
        files.create_atomically(path, os.urandom(6).hex().encode(), mode=0o600)
    return files.content_hash(files.read_bytes(path))[:12]


def _held(db: Database) -> set[tuple[bool, str]]:
    return {(bool(trace), digest) for trace, digest in db.execute("SELECT trace, hash FROM stored")}


def _batches(passages: set[tuple[bool, str]], size: int) -> Iterator[tuple[bool, list[str]]]:
    for trace in (False, True):
        hashes = sorted(digest for kind, digest in passages if kind == trace)
        for start in range(0, len(hashes), size):
            yield trace, hashes[start : start + size]


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))
