"""The configured embedder behind the vector cache. No text is embedded twice."""

import os
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from reflect import files
from reflect.config import DEFAULT_EMBEDDER, Settings
from reflect.errors import EmbedderError
from reflect.index import catalog
from reflect.index.chunk import chunks
from reflect.index.database import Database
from reflect.index.fingerprint import model_folder, model_key
from reflect.index.progress import Progress
from reflect.kiln import outgoing
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.text import well_formed

if TYPE_CHECKING:
    from reflect.index.local_embedder import Embedder, Vectors

_TEXT_LENGTH = 8000  # far more than an embedder reads
_TEXTS_KEPT = 5000  # queries and proposals
_SPARE_VECTORS = 64  # of deleted passages, so that undoing an edit embeds nothing
_RETRY_SECONDS = 30
_REMOTE_BATCH = 32
_LOCAL_BATCH = 48  # cores idle at the end of each, and a note edited meanwhile waits for it


class Embeddings:
    def __init__(self, kiln: Kiln) -> None:
        self.kiln = kiln  # its settings say what an endpoint may be sent
        self._folder = model_folder(kiln)
        self.name = kiln.settings.embedder
        self.model = model_key(kiln)
        self.is_remote = kiln.settings.embedder_url is not None
        self.problem: str | None = None  # why the embedder last failed
        self._embedder: Embedder | None = None
        self._retry_at = 0.0
        self._unsaved: dict[str, bytes] = {}
        self._loading, self._embedding = threading.Lock(), threading.Lock()

    @property
    def answers_at_once(self) -> bool:
        """It is loaded, and no server has our backlog in its queue."""
        return self._embedder is not None and not (self.is_remote and self._embedding.locked())

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def load(self) -> bool:
        """Whether the embedder can be used. While another thread downloads it, it cannot."""
        if (
            self._embedder is None
            and time.monotonic() >= self._retry_at
            and self._loading.acquire(timeout=10)
        ):
            try:
                self._embedder = self._embedder or _open_embedder(self.kiln.settings, self._folder)
                self.problem = None
            except EmbedderError as error:
                self._failed(error)
            finally:
                self._loading.release()
        return self._embedder is not None and time.monotonic() >= self._retry_at

    def retry(self) -> None:
        """End the pause that follows a failure."""
        self._retry_at = 0

    def sendable(self, text: str) -> str:
        return outgoing.cleared_text(text) if self.is_remote else text

    def for_texts(self, db: Database, texts: Sequence[str]) -> "Vectors | None":
        """Queries and proposals. New vectors wait for `save`, so that answering writes nothing."""
        texts = [self.sendable(text)[:_TEXT_LENGTH] for text in texts]
        by_hash = {files.content_hash(text): text for text in texts}
        cached = "SELECT vector FROM text_vectors WHERE model = ? AND hash = ?"
        found = {key: self._unsaved.get(key) or db.value(cached, self.model, key) for key in by_hash}
        if new := [key for key, vector in found.items() if vector is None]:
            if (vectors := self._embed(db, [by_hash[key] for key in new])) is None:
                return None
            self._unsaved.update(zip(new, vectors, strict=True))
            found.update(zip(new, vectors, strict=True))
        return matrix(db, [found[files.content_hash(text)] for text in texts])

    def save(self, db: Database) -> None:
        unsaved = self._unsaved.copy()
        with db.writing():
            self._insert(db, "text_vectors", unsaved)
            newest = "(SELECT max(rowid) FROM text_vectors)"
            db.execute(f"DELETE FROM text_vectors WHERE rowid <= {newest} - ?", _TEXTS_KEPT)
        for key in unsaved:
            self._unsaved.pop(key, None)

    def backlog(self, db: Database) -> list[str]:
        """The hashes of the passages that are still to be embedded: lessons first, then the newest."""
        order = "max(n.lesson OR n.pinned) DESC, max(p.id) DESC"
        rows = db.execute(f"SELECT p.hash {self._missing} GROUP BY 1 ORDER BY {order}", self.model)
        return [digest for (digest,) in rows]

    def waiting_notes(self, db: Database) -> set[str]:
        rows = db.execute(f"SELECT DISTINCT n.path {self._missing}", self.model)
        return {os.fsdecode(path) for (path,) in rows}

    def embed_passages(self, db: Database, hashes: list[str], progress: Progress) -> int:
        """Returns how many were embedded. Each batch is saved, so an interrupted run resumes."""
        size, embedded = _REMOTE_BATCH if self.is_remote else _LOCAL_BATCH, 0
        for start in range(0, len(hashes), size):
            with self._embedding:
                if texts := self._texts(db, hashes[start : start + size]):
                    if (vectors := self._embed(db, list(texts.values()))) is None:
                        break
                    with db.writing():
                        self._insert(db, "passage_vectors", dict(zip(texts, vectors, strict=True)))
                        db.advance("cache")
            embedded += len(texts)
            progress(min(start + size, len(hashes)), len(hashes))
        return embedded

    def prune(self, db: Database) -> None:
        orphans = "SELECT rowid FROM passage_vectors WHERE hash NOT IN (SELECT hash FROM passages)"
        # While a catalog is being filled, the notes that it has yet to read would look deleted.
        beyond_spares = f"{orphans} AND (SELECT value FROM main.meta WHERE key = 'settled')"
        beyond_spares += f" ORDER BY rowid DESC LIMIT -1 OFFSET {_SPARE_VECTORS}"
        if db.value(beyond_spares):
            db.execute(f"DELETE FROM passage_vectors WHERE rowid IN ({beyond_spares})")

    def purge(self, db: Database) -> None:
        """Keep only the vectors of today's notes. Any query or proposal might have quoted a deleted one."""
        self._unsaved.clear()
        db.execute("DELETE FROM passage_vectors WHERE hash NOT IN (SELECT hash FROM passages)")
        db.execute("DELETE FROM text_vectors")

    @property
    def _missing(self) -> str:
        return f"""FROM passages p JOIN notes n ON n.id = p.note
            WHERE NOT EXISTS (SELECT 1 FROM passage_vectors v WHERE v.model = ? AND v.hash = p.hash)
            AND {catalog.SHARED if self.is_remote else 1}"""

    def _texts(self, db: Database, hashes: list[str]) -> dict[str, str]:
        """What to embed for each of these passages that still lacks a vector."""
        wanted = f"SELECT p.text, n.id {self._missing} AND p.hash = ? LIMIT 1"
        rows = {key: row for key in hashes for row in db.execute(wanted, self.model, key)}
        if not self.is_remote:
            return {key: text for key, (text, _) in rows.items()}
        sendable: dict[str, str] = {}
        for number in {number for _, number in rows.values()}:
            for note in catalog.read(db, "id = ?", number):
                sendable |= _cleared_passages(self.kiln, note)
        return {key: sendable[text] for key, (text, _) in rows.items() if text in sendable}

    def _embed(self, db: Database, texts: list[str]) -> list[bytes] | None:
        if not self.load() or self._embedder is None:
            return None
        try:
            vectors = self._embedder.embed([well_formed(text) for text in texts])
        except EmbedderError as error:
            self._failed(error)
            return None
        self.problem = None
        self._require_same_width(db, vectors[0].nbytes)
        return [vector.tobytes() for vector in vectors]

    def _require_same_width(self, db: Database, width: int) -> None:
        """An endpoint can put another model behind the same name."""
        for table in ("passage_vectors", "text_vectors"):
            known = db.value(f"SELECT length(vector) FROM {table} WHERE model = ? LIMIT 1", self.model)
            if known not in (None, width):
                self._unsaved.clear()
                raise db.damaged(f"its vectors are not those of {self.name}", vectors_too=True)

    def _failed(self, error: EmbedderError) -> None:
        self.problem, self._retry_at = str(error), time.monotonic() + _RETRY_SECONDS

    def _insert(self, db: Database, table: str, vectors: dict[str, bytes]) -> None:
        for key, vector in vectors.items():
            db.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", self.model, key, vector)


def matrix(db: Database, vectors: Sequence[bytes]) -> "Vectors":
    """Cached vectors, one a row."""
    import numpy as np

    try:
        width = len(vectors[0]) // 4 if vectors else 0
        return np.frombuffer(bytearray().join(vectors), dtype=np.float32).reshape(len(vectors), width)
    except (ValueError, TypeError) as error:
        raise db.damaged(error) from error


def _cleared_passages(kiln: Kiln, note: Note) -> dict[str, str]:
    """For each passage, the one in its place once the whole note is cleared. Half a secret looks harmless."""
    if (cleared := outgoing.cleared(kiln, note, "embedder")) is None:
        return {}
    ours = [well_formed(text) for text in chunks(note)]
    theirs = chunks(replace(cleared, aliases=[outgoing.cleared_text(alias) for alias in note.aliases]))
    unchanged = set(theirs)
    return {
        text: text if text in unchanged else theirs[place * len(theirs) // len(ours)]
        for place, text in enumerate(ours)
    }


def _open_embedder(settings: Settings, folder: Path | None) -> "Embedder":
    if settings.embedder_url:
        from reflect.index.server_embedder import EndpointEmbedder

        return EndpointEmbedder(settings.embedder, settings.embedder_url, settings.embedder_key_env)
    from reflect.index.local_embedder import OnnxEmbedder, local_embedder

    if folder:
        return OnnxEmbedder(str(folder))
    return local_embedder() if settings.embedder == DEFAULT_EMBEDDER else local_embedder(settings.embedder)
