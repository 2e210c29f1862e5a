"""Milvus, as a server or as Milvus Lite."""

from collections.abc import Sequence
from pathlib import Path

from reflect.index.local_embedder import Vectors
from reflect.index.stores.importing import unconfigured

with unconfigured("MILVUS_"):
    from pymilvus import MilvusClient

_TIMEOUT = 20


class MilvusStore:
    def __init__(self, client: MilvusClient, file: str | None) -> None:
        self._client, self._file = client, file
        self._loaded: set[str] = set()

    def count(self, collection: str) -> int:
        if not self._load(collection):
            return 0
        rows = self._client.query(collection, filter="", output_fields=["count(*)"], timeout=_TIMEOUT)
        return int(rows[0]["count(*)"])

    def upsert(self, collection: str, ids: Sequence[str], vectors: Vectors) -> None:
        if not self._load(collection):
            self._client.create_collection(
                collection,
                dimension=vectors.shape[1],
                id_type="string",
                max_length=32,
                metric_type="COSINE",
                consistency_level="Strong",
                timeout=_TIMEOUT,
            )
        rows = [{"id": key, "vector": vector} for key, vector in zip(ids, vectors.tolist(), strict=True)]
        self._client.upsert(collection, rows, timeout=_TIMEOUT)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        if self._load(collection):
            self._client.delete(collection, ids=list(ids), timeout=_TIMEOUT)

    def nearest(self, collection: str, vector: Vectors, limit: int) -> dict[str, float]:
        if not self._load(collection):
            return {}
        hits = self._client.search(collection, [vector.tolist()], limit=limit, timeout=_TIMEOUT)[0]
        return {hit["id"]: hit["distance"] for hit in hits}

    def drop(self, collection: str) -> None:
        self._loaded.discard(collection)
        if self._client.has_collection(collection, timeout=_TIMEOUT):
            self._client.drop_collection(collection, timeout=_TIMEOUT)

    def close(self) -> None:
        self._client.close()
        if self._file:  # Lite's server thread would keep the folder locked
            from milvus_lite.server_manager import server_manager_instance

            server_manager_instance.release_server(self._file)

    def _load(self, collection: str) -> bool:
        if collection not in self._loaded and self._client.has_collection(collection, timeout=_TIMEOUT):
            self._client.load_collection(collection, timeout=_TIMEOUT)
            self._loaded.add(collection)
        return collection in self._loaded


def connect(folder: Path, url: str | None, key: str | None) -> MilvusStore:
    if url:
        return MilvusStore(MilvusClient(url, token=key or "", timeout=_TIMEOUT), None)
    import milvus_lite  # noqa: F401  (so that its absence is reported as a missing extra)

    file = str(folder / "milvus.db")
    return MilvusStore(MilvusClient(file), file)
