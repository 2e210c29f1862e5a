"""Chroma, embedded or as a server."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from reflect.index.local_embedder import Vectors
from reflect.index.stores.importing import unconfigured
from reflect.index.stores.leftovers import erase_unused_slots

with unconfigured("CHROMA_"):
    import chromadb
    from chromadb.config import Settings
    from chromadb.errors import NotFoundError

_TIMEOUT = 20


class ChromaStore:
    def __init__(self, client: Any, folder: Path | None = None) -> None:
        """`folder` is where an embedded one keeps its files."""
        self._client, self._folder = client, folder
        self._collections: dict[str, Any] = {}

    def count(self, collection: str) -> int:
        found = self._existing(collection)
        number = 0 if found is None else int(found.count())
        self._tidy()
        return number

    def upsert(self, collection: str, ids: Sequence[str], vectors: Vectors) -> None:
        if self._existing(collection) is None:
            self._collections[collection] = self._client.create_collection(
                collection, configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
            )
        self._collections[collection].upsert(ids=list(ids), embeddings=vectors)
        self._tidy()

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        if (found := self._existing(collection)) is not None:
            found.delete(ids=list(ids))

    def nearest(self, collection: str, vector: Vectors, limit: int) -> dict[str, float]:
        if (found := self._existing(collection)) is None:
            return {}
        result = found.query(query_embeddings=[vector], n_results=limit, include=["distances"])
        return {key: 1 - far for key, far in zip(result["ids"][0], result["distances"][0], strict=True)}

    def drop(self, collection: str) -> None:
        self._collections.pop(collection, None)
        with suppress(NotFoundError):
            self._client.delete_collection(collection)

    def close(self) -> None:
        self._client.close()
        self._tidy()

    def _tidy(self) -> None:
        """A small collection's files are written anew whenever it is first used."""
        if self._folder:
            erase_unused_slots(self._folder)

    def _existing(self, collection: str) -> Any:
        if collection not in self._collections:
            with suppress(NotFoundError):
                self._collections[collection] = self._client.get_collection(
                    collection, embedding_function=None
                )
        return self._collections.get(collection)


class _Settings(Settings):
    """Only what we pass: neither `.env` nor the CHROMA_ variables of the project that we run in."""

    @classmethod
    def settings_customise_sources(cls, *classes: Any, **sources: Any) -> tuple[Any, ...]:
        return (sources["init_settings"],)


def connect(folder: Path, url: str | None, key: str | None) -> ChromaStore:
    options: dict[str, Any] = {"_env_file": None, "anonymized_telemetry": False}
    if url is None:
        return ChromaStore(chromadb.PersistentClient(str(folder), _Settings(**options)), folder)
    import httpx2

    url, _, query = url.partition("?")
    address = urlsplit(url := url.rstrip("/"))
    place = {name: value for name, value in parse_qsl(query) if name in ("tenant", "database")}
    # A key for Chroma Cloud knows its tenant, and often its database.
    settings = _Settings(**options, chroma_overwrite_singleton_tenant_database_access_from_auth=bool(key))
    headers = {"Authorization": f"Bearer {key}", "X-Chroma-Token": key} if key else {}
    # Chroma's client has no setting for a timeout, and would wait for a silent server for ever.
    httpx2.get(f"{url}/api/v2/heartbeat", headers=headers, timeout=5).raise_for_status()
    secure = address.scheme == "https"
    port = address.port or (443 if secure else 80)
    client: Any = chromadb.HttpClient(url, port, secure, headers, settings, **place)
    with suppress(AttributeError):
        client._server._session.timeout = _TIMEOUT
    return ChromaStore(client)
