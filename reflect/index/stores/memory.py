"""An exact store that lasts as long as the process."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reflect.index.local_embedder import Vectors


class MemoryStore:
    def __init__(self) -> None:
        self._collections: defaultdict[str, dict[str, Vectors]] = defaultdict(dict)
        self._stacked: dict[str, tuple[list[str], Vectors]] = {}

    def count(self, collection: str) -> int:
        return len(self._collections[collection])

    def upsert(self, collection: str, ids: Sequence[str], vectors: Vectors) -> None:
        self._changing(collection).update(zip(ids, vectors, strict=True))

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        for key in ids:
            self._changing(collection).pop(key, None)

    def nearest(self, collection: str, vector: Vectors, limit: int) -> dict[str, float]:
        if not (held := self._collections[collection]):
            return {}
        if collection not in self._stacked:
            self._stacked[collection] = list(held), np.stack(list(held.values()))
        ids, vectors = self._stacked[collection]
        cosines = vectors @ vector
        return {ids[row]: float(cosines[row]) for row in (-cosines).argsort()[:limit]}

    def drop(self, collection: str) -> None:
        self._changing(collection).clear()

    def close(self) -> None:
        for collection in self._collections:
            self.drop(collection)

    def _changing(self, collection: str) -> dict[str, Vectors]:
        self._stacked.pop(collection, None)
        return self._collections[collection]


def connect(folder: Path, url: str | None, key: str | None) -> MemoryStore:
    return MemoryStore()
