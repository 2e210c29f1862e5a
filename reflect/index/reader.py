"""The `Corpus` that ranking reads: one consistent view of the catalog and its vectors."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar, cast

from reflect.config import Settings
from reflect.index import catalog
from reflect.index.corpus import Filter, Passage
from reflect.index.database import Database, sharing_key
from reflect.index.embeddings import Embeddings, matrix
from reflect.index.matching import KeywordMemo, KeywordQuery, from_database
from reflect.index.stores.sync import StoreSync
from reflect.kiln.notes import Note

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors

_Block = tuple[list[bytes], "Vectors"]  # passages: the paths of their notes, and their vectors
_Found = TypeVar("_Found")
_BLOCK = 2048  # a filter that leaves fewer passages is answered exactly, and faster than a store could
_SCOPES_KEPT = 12
_STORE_LIMIT = 4096
_SERVER_LIMIT = 300  # the most results that Chroma Cloud gives
_PATHS_AT_ONCE = 500
_PASSAGES = """SELECT n.path, n.kind, p.text, v.vector FROM notes n CROSS JOIN passages p ON p.note = n.id
    LEFT JOIN passage_vectors v ON v.model = ? AND v.hash = p.hash"""
_NOT_STORED = "NOT EXISTS (SELECT 1 FROM stored s WHERE s.trace = (n.kind = 'reasoning') AND s.hash = p.hash)"


@dataclass
class Memo:
    """What queries have worked out about one state of the index."""

    state: str = ""
    size: int | None = None
    waiting: int | None = None
    folders: set[str] | None = None
    scopes: dict[object, object] = field(default_factory=dict)
    keywords: KeywordMemo = field(default_factory=KeywordMemo)

    def succeeded_by(self, state: str, catalog_state: str) -> "Memo":
        """New vectors change nothing about keywords."""
        same_notes = self.keywords.catalog_state == catalog_state
        return Memo(state, keywords=self.keywords if same_notes else KeywordMemo(catalog_state))


@dataclass
class Reader:
    _db: Database
    _settings: Settings
    _embeddings: Embeddings
    _store: StoreSync | None
    _memo: Memo
    _with_vectors: bool

    @property
    def embedder_name(self) -> str:
        """A server may put any model behind a name, so its models never pass for our own."""
        name = self._embeddings.name
        return f"{name} at a server" if self._embeddings.is_remote else name

    def for_embedder(self, text: str) -> str:
        return self._embeddings.sendable(text)

    def embed(self, texts: Sequence[str]) -> "Vectors | None":
        return self._embeddings.for_texts(self._db, texts) if self._with_vectors else None

    def nearest(self, vector: "Vectors", where: Filter, limit: int) -> dict[str, float]:
        test, values = catalog.condition(where)
        narrow = where != Filter() and self._remembered(self._few_passages, test, values) is not None
        found = None if narrow else self._from_store(vector, where, limit)
        if found is None:
            found = _closest(self._blocks(test, values), vector, limit)
        elif self._settings.store_url:  # a server holds only the shared notes
            local = _closest(self._blocks(f"{test} AND {_NOT_STORED}", values), vector, limit)
            found |= {path: max(cosine, found.get(path, -1.0)) for path, cosine in local.items()}
        best = sorted(found, key=lambda path: (-found[path], path))[:limit]
        return {os.fsdecode(path): found[path] for path in best}

    def matching(self, phrases: Sequence[str], where: Filter, limit: int) -> dict[str, float]:
        test, values = catalog.condition(where)
        few = None if where == Filter() else self._remembered(self._few_notes, test, values)
        query = KeywordQuery(phrases, not where.shared_only, test, values, few, limit)
        # The arrays need numpy, which a hook's fallback has no time to import.
        found = self._memo.keywords.from_arrays if self._with_vectors else from_database
        best = sorted(found(self._db, query), key=lambda row: (-row[1], row[0]))[:limit]
        return {os.fsdecode(path): score for path, score in best}

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        return self._memo.keywords.frequencies(self._db, terms)

    def size(self) -> int:
        if self._memo.size is None:
            self._memo.size = int(self._db.value("SELECT count(*) FROM notes"))
        return self._memo.size

    def notes(self, paths: Collection[str]) -> dict[str, Note]:
        found = {
            note.path: note for test, batch in _among(paths) for note in catalog.read(self._db, test, *batch)
        }
        return {path: found[path] for path in paths if path in found}

    def passages(self, paths: Collection[str]) -> dict[str, list[Passage]]:
        # Without an embedder nothing is compared with these vectors, and numpy need not be imported.
        model = self._embeddings.model if self._with_vectors else ""
        found: dict[str, list[Passage]] = {path: [] for path in paths}
        for test, batch in _among(paths):
            rows = self._db.execute(f"{_PASSAGES} WHERE {test} ORDER BY p.id", model, *batch)
            embedded = [vector for *_, vector in rows if vector]
            vectors = iter(matrix(self._db, embedded) if embedded else ())
            for path, kind, text, vector in rows:
                found[os.fsdecode(path)].append(
                    Passage(text, next(vectors) if vector else None, kind == "lesson")
                )
        return {path: passages for path, passages in found.items() if passages}

    def select(self, where: Filter) -> list[Note]:
        test, values = catalog.condition(where)
        return catalog.read(self._db, test, *values)

    def _from_store(self, vector: "Vectors", where: Filter, limit: int) -> dict[bytes, float] | None:
        """None if the store cannot answer, or if the filter leaves too little of its answer."""
        test, values = catalog.condition(where)
        most = _SERVER_LIMIT if self._settings.store_url else _STORE_LIMIT
        for asked in sorted({min(limit * 2, most), min(limit * 16, most)}):
            near = self._store.nearest(self._memo.state, vector, where.kinds, asked) if self._store else None
            if near is None:
                break
            rows = self._db.execute(
                f"""SELECT n.path, p.hash FROM passages p CROSS JOIN notes n ON n.id = p.note
                    WHERE p.hash IN ({", ".join("?" * len(near))}) AND {test}""",
                *near,
                *values,
            )
            found = {path: near[digest] for path, digest in sorted(rows, key=lambda row: near[row[1]])}
            if len(found) >= limit or len(near) < asked:
                return found
        return None

    def _blocks(self, test: str, values: list[object]) -> Iterable[_Block]:
        whole = self._remembered(self._few_passages, test, values)
        return self._read_blocks(test, values) if whole is None else [whole]

    def _remembered(
        self, find: Callable[[str, list[object]], _Found], test: str, values: list[object]
    ) -> _Found:
        key = (find.__name__, test, *values, sharing_key(self._settings), self._embeddings.model)
        scopes = self._memo.scopes
        if key not in scopes:
            if len(scopes) >= _SCOPES_KEPT:
                scopes = self._memo.scopes = {}
            scopes[key] = find(test, values)
        return cast(_Found, scopes[key])

    def _few_notes(self, test: str, values: list[object]) -> list[int] | None:
        """The ids of the notes that pass `test`, unless they are many."""
        rows = self._db.execute(f"SELECT id FROM notes n WHERE {test} LIMIT {_BLOCK}", *values)
        return [number for (number,) in rows] if len(rows) < _BLOCK else None

    def _few_passages(self, test: str, values: list[object]) -> _Block | None:
        """The passages that pass `test`, unless they fill a block."""
        counting = f"SELECT count(*) FROM (SELECT 1 {_passing(test)} LIMIT {_BLOCK})"
        if self._db.value(counting, self._embeddings.model, *values) == _BLOCK:
            return None
        blocks = list(self._read_blocks(test, values))
        return blocks[0] if blocks else ([], matrix(self._db, []))

    def _read_blocks(self, test: str, values: list[object]) -> Iterator[_Block]:
        statement = f"SELECT n.path, v.vector {_passing(test)}"
        for rows in self._db.blocks(statement, self._embeddings.model, *values, size=_BLOCK):
            yield [path for path, _ in rows], matrix(self._db, [vector for _, vector in rows])


def _among(paths: Collection[str]) -> Iterator[tuple[str, list[bytes]]]:
    """Tests for these paths, in batches that no SQLite finds too long."""
    encoded = [os.fsencode(path) for path in paths]
    for start in range(0, len(encoded), _PATHS_AT_ONCE):
        batch = encoded[start : start + _PATHS_AT_ONCE]
        yield f"n.path IN ({', '.join('?' * len(batch))})", batch


def _passing(test: str) -> str:
    return f"""FROM notes n CROSS JOIN passages p ON p.note = n.id
        CROSS JOIN passage_vectors v ON v.model = ? AND v.hash = p.hash WHERE {test}"""


def _closest(blocks: Iterable[_Block], vector: "Vectors", limit: int) -> dict[bytes, float]:
    """An exact search, a block at a time. The result holds at least the best `limit` notes."""
    found: dict[bytes, float] = {}
    for paths, vectors in blocks:
        if not paths:
            continue
        cosines = vectors @ vector
        seen: set[bytes] = set()
        for row in (-cosines).argsort(kind="stable").tolist():
            found[paths[row]] = max(float(cosines[row]), found.get(paths[row], -1.0))
            seen.add(paths[row])
            if len(seen) >= limit:
                break
    return found
