"""Qdrant, as a server or in its client's local mode."""

from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

from qdrant_client import QdrantClient, models

from reflect.index.local_embedder import Vectors

_TIMEOUT = 20


class QdrantStore:
    def __init__(self, client: QdrantClient) -> None:
        self._client = client

    def count(self, collection: str) -> int:
        return self._client.count(collection).count if self._client.collection_exists(collection) else 0

    def upsert(self, collection: str, ids: Sequence[str], vectors: Vectors) -> None:
        if not self._client.collection_exists(collection):
            shape = models.VectorParams(size=vectors.shape[1], distance=models.Distance.COSINE)
            self._client.create_collection(collection, vectors_config=shape)
        points = models.Batch(ids=[str(UUID(key)) for key in ids], vectors=vectors.tolist())
        self._client.upsert(collection, points)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        if self._client.collection_exists(collection):
            self._client.delete(collection, models.PointIdsList(points=[str(UUID(key)) for key in ids]))

    def nearest(self, collection: str, vector: Vectors, limit: int) -> dict[str, float]:
        if not self._client.collection_exists(collection):
            return {}
        found = self._client.query_points(collection, vector.tolist(), limit=limit, with_payload=False)
        return {UUID(str(point.id)).hex: point.score for point in found.points}

    def drop(self, collection: str) -> None:
        if self._client.collection_exists(collection):
            self._client.delete_collection(collection)

    def close(self) -> None:
        self._client.close()


def connect(folder: Path, url: str | None, key: str | None) -> QdrantStore:
    if url is None:
        return QdrantStore(QdrantClient(path=str(folder), force_disable_check_same_thread=True))
    # Left to itself the client adds Qdrant's own port to any address, and so misses a server behind a proxy.
    port = 443 if url.lower().startswith("https://") else 6333
    return QdrantStore(
        QdrantClient(url=url, port=port, api_key=key, timeout=_TIMEOUT, check_compatibility=False)
    )
