"""The `Corpus` that ranking reads: one consistent view of the catalog and its vectors."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar, cast

from reflect.config import Settings
from reflect.index import catalog, keywords
from reflect.index.corpus import Filter, Passage
from reflect.index.database import Database, sharing_key
from reflect.index.embeddings import Embeddings, matrix
from reflect.index.mirror import Mirror
from reflect.kiln.notes import Note
from reflect.text import well_formed

if TYPE_CHECKING:
    from reflect.index.embed import Vectors

_Block = tuple[list[bytes], "Vectors"]  # passages: the paths of their notes, and their vectors
_Found = TypeVar("_Found")
_BLOCK = 2048  # a filter that leaves fewer passages is answered exactly, and faster than a store could
_SCOPES_KEPT = 12
_TERMS_KEPT = 50_000
_STORE_LIMIT = 4096
_BM25 = f"bm25(words, {', '.join(map(str, keywords.WEIGHTS))})"
_NOT_STORED = "NOT EXISTS (SELECT 1 FROM stored s WHERE s.trace = (n.kind = 'reasoning') AND s.hash = p.hash)"


@dataclass
class Memo:
    """What queries have worked out about one state of the index."""

    state: str = ""
    size: int | None = None
    waiting: int | None = None
    folders: set[str] | None = None
    frequencies: dict[str, int] = field(default_factory=dict)
    scopes: dict[object, object] = field(default_factory=dict)


@dataclass
class Reader:
    _db: Database
    _settings: Settings
    _embeddings: Embeddings
    _mirror: Mirror | None
    _memo: Memo
    _with_vectors: bool

    @property
    def embedder_name(self) -> str:
        return self._embeddings.name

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

    def matching(self, expression: str, where: Filter, limit: int) -> dict[str, float]:
        test, values = catalog.condition(where)
        ranked = f"SELECT rowid AS id, -{_BM25} AS score FROM words WHERE words MATCH ?"
        if where != Filter() and (few := self._remembered(self._few_notes, test, values)) is not None:
            ranked, test, values = f"{ranked} AND +rowid IN ({few})", "1", []
        # The inner LIMIT keeps the order, so that only the best matches are put to the test.
        rows = self._db.execute(
            f"""SELECT n.path, score FROM ({ranked} ORDER BY score DESC LIMIT -1)
                CROSS JOIN notes n USING (id) WHERE {test} LIMIT ?""",
            expression,
            *values,
            limit,
        )
        return {os.fsdecode(path): score for path, score in sorted(rows, key=lambda row: (-row[1], row[0]))}

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        if len(self._memo.frequencies) > _TERMS_KEPT:
            self._memo.frequencies = {}
        known = self._memo.frequencies
        for term in terms:
            if term not in known:
                known[term] = self._db.value("SELECT doc FROM terms WHERE term = ?", well_formed(term)) or 0
        return {term: known[term] for term in terms}

    def size(self) -> int:
        if self._memo.size is None:
            self._memo.size = int(self._db.value("SELECT count(*) FROM notes"))
        return self._memo.size

    def notes(self, paths: Collection[str]) -> dict[str, Note]:
        return {
            path: note for path in paths for note in catalog.read(self._db, "path = ?", os.fsencode(path))
        }

    def passages(self, paths: Collection[str]) -> dict[str, list[Passage]]:
        statement = """SELECT p.text, v.vector FROM notes n JOIN passages p ON p.note = n.id
            LEFT JOIN passage_vectors v ON v.model = ? AND v.hash = p.hash WHERE n.path = ? ORDER BY p.id"""
        # Without an embedder nothing is compared with these vectors, and numpy need not be imported.
        model = self._embeddings.model if self._with_vectors else ""
        return {
            path: [Passage(text, matrix(self._db, [vector])[0] if vector else None) for text, vector in rows]
            for path in paths
            if (rows := self._db.execute(statement, model, os.fsencode(path)))
        }

    def select(self, where: Filter) -> list[Note]:
        test, values = catalog.condition(where)
        return catalog.read(self._db, test, *values)

    def _from_store(self, vector: "Vectors", where: Filter, limit: int) -> dict[bytes, float] | None:
        """None if the store cannot answer, or if the filter leaves too little of its answer."""
        test, values = catalog.condition(where)
        for asked in (min(limit * 2, _STORE_LIMIT), min(limit * 16, _STORE_LIMIT)):
            near = (
                self._mirror.nearest(self._memo.state, vector, where.kinds, asked) if self._mirror else None
            )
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

    def _few_notes(self, test: str, values: list[object]) -> str | None:
        """The ids of the notes that pass `test`, as SQL, unless they are many."""
        rows = self._db.execute(f"SELECT id FROM notes n WHERE {test} LIMIT {_BLOCK}", *values)
        return ", ".join(str(number) for (number,) in rows) if len(rows) < _BLOCK else None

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
